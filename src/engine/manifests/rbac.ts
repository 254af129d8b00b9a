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
  const subjects = [{ kind: ServiceAccount.kind, name: nameOf(part), namespace: layout.home }];
  const roles = [...Map.groupBy(rights, ({ namespace }) => namespace)].flatMap(([namespace, held]) => {
    const [role, binding]: [Kind, Kind] = namespace ? [Role, RoleBinding] : [ClusterRole, ClusterRoleBinding];
    const roleRef = { apiGroup: role.group, kind: role.kind, name };
    return [
      objectOf(layout, part, role, { rules: merged(held.map(({ rule }) => rule)) }, { name, namespace }),
      objectOf(layout, part, binding, { roleRef, subjects }, { name, namespace }),
    ];
  });
  return [objectOf(layout, part, ServiceAccount, {}), ...roles];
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
