import type { PolicyRule } from '../../model/controller/permissions.ts';
import { ClusterRole, ClusterRoleBinding, Role, RoleBinding, ServiceAccount } from '../../model/resource/builtin.ts';
import type { Kind } from '../../model/resource/kind.ts';
import { type InstallObject, type Layout, nameOf, objectOf, type Part } from './layout.ts';
import { gatewayRights, type Right, singleRules, workerRights } from './rights.ts';

/** A ServiceAccount for each role, with its roles and their bindings. */
export function accounts(layout: Layout): InstallObject[] {
  return [...account(layout, 'gateway', gatewayRights(layout)), ...account(layout, 'worker', workerRights(layout))];
}

function account(layout: Layout, part: Part, rights: readonly Right[]): InstallObject[] {
  // Other installs have roles in the same places.
  const name = `${layout.home}:${part}`;
  const subject = { kind: ServiceAccount.kind, name: nameOf(part), namespace: layout.home };
  const roles = rolesOf(name, subject, rights).flatMap(({ namespace, role, rules, binding, bound }) => [
    objectOf(layout, part, role, { rules }, { name, namespace }),
    objectOf(layout, part, binding, bound, { name, namespace }),
  ]);
  return [objectOf(layout, part, ServiceAccount, {}), ...roles];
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
