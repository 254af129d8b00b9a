import { ClusterRole, ClusterRoleBinding, type Controller, type Kind } from 'evenkeel';
import type { TestCluster } from 'evenkeel/testing';

const READ = ['get', 'list', 'watch'];

/** A user with the rights that the controllers declare, and no more. */
export async function accountFor(cluster: TestCluster, controllers: Controller[]) {
  const on = (kinds: readonly Kind[], verbs: string[], subresource = '') =>
    kinds.map(({ group, plural }) => ({ apiGroups: [group], resources: [plural + subresource], verbs }));
  const rules: any[] = controllers.flatMap(({ resource, owns, edits, reads, peeks, permissions = [] }) => [
    ...on([resource, ...edits], [...READ, 'patch']),
    ...on([resource], ['patch'], '/status'),
    ...on([resource], ['update'], '/finalizers'),
    ...on(owns, [...READ, 'create', 'patch', 'delete']),
    ...on(reads, READ),
    ...on(peeks, ['get', 'list']),
    { apiGroups: [''], resources: ['events'], verbs: ['create'] },
    ...permissions,
  ]);
  const name = 'controller';
  await cluster.create(ClusterRole, { metadata: { name }, rules });
  await cluster.create(ClusterRoleBinding, {
    metadata: { name },
    roleRef: { apiGroup: ClusterRole.group, kind: ClusterRole.kind, name },
    subjects: [{ kind: 'User', name }],
  });
  return name;
}
