import type { PolicyRule } from '../../model/controller/permissions.ts';
import { ClusterRole, ClusterRoleBinding, Role, RoleBinding, ServiceAccount } from '../../model/resource/builtin.ts';
import type { Kind } from '../../model/resource/kind.ts';
import { anchorOf } from '../admission/conversion/removal.ts';
import { versionedResources } from '../admission/conversion/resources.ts';
import { flatMapItems, isDeferred, itemsIf, not, textIf, when } from './deferred.ts';
import { type InstallObject, isSmall, type Layout, nameOf, objectOf, type Part } from './layout.ts';
import { gatewayRights, type Right, singleRules, workerRights } from './rights.ts';

/** Stands for each watched namespace, while they are not known. No namespace can have this name. */
const WATCHED = '*';

/** A ServiceAccount for each role, with its roles and their bindings. In the small layout, one account has both roles. */
export function accounts(layout: Layout): InstallObject[] {
  const { controllers, webhooks } = layout;
  const small = isSmall(layout);
  const [forGateway, forWorker] = [layout.values.gateway, layout.values.worker].map(({ serviceAccount }) =>
    when(serviceAccount.annotations, serviceAccount.annotations),
  );
  const [gateway, worker] = [nameOf('gateway', layout), nameOf('worker', layout)];
  const anchor = webhooks && versionedResources(controllers).length > 0 && anchorOf(webhooks);
  return [
    ...(anchor ? [objectOf(layout, 'gateway', ServiceAccount, {}, anchor)] : []),
    objectOf(layout, 'gateway', ServiceAccount, {}, { annotations: when(small, forWorker, forGateway) }),
    ...roles(layout, 'gateway', gateway, (namespaces) => gatewayRights({ ...layout, namespaces })),
    ...itemsIf(not(small), [objectOf(layout, 'worker', ServiceAccount, {}, { annotations: forWorker })]),
    ...roles(layout, 'worker', textIf(small, gateway, worker), (namespaces) => workerRights({ ...layout, namespaces })),
  ];
}

function roles(
  layout: Layout,
  part: Part,
  account: string,
  rightsWithin: (namespaces: readonly string[] | undefined) => Right[],
): InstallObject[] {
  const watched = layout.values.watchNamespaces;
  const granted = (rights: readonly Right[]): InstallObject[] =>
    [...Map.groupBy(rights, ({ namespace }) => namespace)].flatMap(([namespace, held]) => {
      const name = layout.roleName(part, { namespace, watched: namespace === WATCHED });
      if (namespace !== WATCHED) return grant(layout, part, name, account, held);
      return flatMapItems(watched, (each) =>
        grant(
          layout,
          part,
          name,
          account,
          held.map(({ rule }) => ({ rule, namespace: each })),
        ),
      );
    });
  const limited = rightsWithin(isDeferred(watched) ? [WATCHED] : watched);
  return itemsIf(watched, granted(limited), granted(rightsWithin(undefined)));
}

/** The roles and bindings that give an account of the install these rights. */
export function grant(
  layout: Layout,
  part: Part,
  name: string,
  account: string,
  rights: readonly Right[],
): InstallObject[] {
  const subject = { kind: ServiceAccount.kind, name: account, namespace: layout.home };
  return rolesOf(name, subject, rights).flatMap(({ namespace, role, rules, binding, bound }) => [
    objectOf(layout, part, role, { rules }, { name, namespace }),
    objectOf(layout, part, binding, bound, { name, namespace }),
  ]);
}

/** The role of one namespace, or of the cluster, and the body of its binding. */
interface BoundRole {
  namespace: string | undefined;
  role: Kind;
  rules: PolicyRule[];
  binding: Kind;
  bound: object;
}

/** What gives a subject these rights: a role called `name` in each place that they name. */
export function rolesOf(name: string, subject: object, rights: readonly Right[]): BoundRole[] {
  return [...Map.groupBy(rights, ({ namespace }) => namespace)].map(([namespace, held]) => {
    const [role, binding]: [Kind, Kind] = namespace ? [Role, RoleBinding] : [ClusterRole, ClusterRoleBinding];
    const bound = { roleRef: { apiGroup: role.group, kind: role.kind, name }, subjects: [subject] };
    return { namespace, role, rules: merged(held.map(({ rule }) => rule)), binding, bound };
  });
}

/** The same rights in few rules and a fixed order, for those who review them. */
function merged(rules: readonly PolicyRule[]): PolicyRule[] {
  return joined(joined(rules.flatMap(singleRules), 'verbs'), 'resources');
}

/** Makes one rule of those that differ only in this field. */
function joined(rules: readonly PolicyRule[], field: 'verbs' | 'resources'): PolicyRule[] {
  const groups = Map.groupBy(rules, (rule) => JSON.stringify({ ...rule, [field]: undefined }));
  return [...groups.keys()].toSorted().map((key) => {
    const alike = groups.get(key)!;
    const values = [...new Set(alike.flatMap((rule) => rule[field] ?? []))].toSorted();
    return { ...alike[0]!, ...(values.length > 0 && { [field]: values }) };
  });
}
