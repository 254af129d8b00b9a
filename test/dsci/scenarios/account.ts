import { ClusterRole, ClusterRoleBinding, type Controller, Role, RoleBinding } from 'evenkeel';
import type { TestCluster } from 'evenkeel/testing';
import type { Layout } from '../../../src/manifests/layout.ts';
import { gatewayRights, workerRights } from '../../../src/manifests/rights.ts';

/** A user with the rights that an install without webhooks gives its gateway and its worker. */
export async function accountFor(cluster: TestCluster, controllers: readonly Controller[]) {
  const layout = { controllers, home: 'default' } as Layout;
  const rights = [...gatewayRights(layout), ...workerRights(layout)];
  const name = 'controller';
  for (const [namespace, held] of Map.groupBy(rights, (right) => right.namespace)) {
    const [role, binding] = namespace ? [Role, RoleBinding] : [ClusterRole, ClusterRoleBinding];
    const metadata = { name, namespace };
    await cluster.create(role, { metadata, rules: held.map(({ rule }) => rule as any) });
    const roleRef = { apiGroup: role.group, kind: role.kind, name };
    await cluster.create(binding, { metadata, roleRef, subjects: [{ kind: 'User', name }] });
  }
  return name;
}
