import { randomUUID } from 'node:crypto';
import { ClusterRole, ClusterRoleBinding, Role, RoleBinding, ServiceAccount } from 'evenkeel';
import type { TestCluster } from 'evenkeel/testing';
import type { Right } from '../../src/engine/manifests/rights.ts';
import { untilAllowed } from '../../src/testing/rights.ts';
import { writeKubeconfig } from './kubeconfig.ts';

export interface Account {
  name: string;
  namespace: string;
}

/** A new service account that holds these rights and no others. */
export async function createAccount(cluster: TestCluster, rights: readonly Right[]): Promise<Account> {
  const account = { name: `user-${randomUUID()}`, namespace: 'default' };
  await cluster.create(ServiceAccount, { metadata: account });
  await grant(cluster, account, rights);
  return account;
}

/** Makes a role called `name`, and its binding, in each place that the rights name. Waits until they are in force. */
export async function grant(cluster: TestCluster, account: Account, rights: readonly Right[], name = account.name) {
  for (const [namespace, held] of Map.groupBy(rights, (right) => right.namespace)) {
    const [role, binding] = namespace ? [Role, RoleBinding] : [ClusterRole, ClusterRoleBinding];
    const metadata = { name, namespace };
    await cluster.create(role, { metadata, rules: held.map(({ rule }) => rule as any) });
    const roleRef = { apiGroup: role.group, kind: role.kind, name };
    await cluster.create(binding, { metadata, roleRef, subjects: [{ kind: ServiceAccount.kind, ...account }] });
    const { apiGroups, resources, resourceNames, verbs } = held.find(({ rule }) => rule.resources)!.rule;
    await untilAllowed(cluster.kube, `system:serviceaccount:${account.namespace}:${account.name}`, {
      namespace,
      group: apiGroups?.[0],
      resource: resources?.[0],
      name: resourceNames?.[0],
      verb: verbs[0],
    });
  }
}

export async function tokenOf({ controlPlane }: TestCluster, { name, namespace }: Account) {
  return (await controlPlane.kubectl(['create', 'token', name, '--namespace', namespace])).stdout.trim();
}

/** `server` is a proxy to go through. */
export async function kubeconfigOf(cluster: TestCluster, account: Account, server?: string) {
  return writeKubeconfig(cluster, { server, user: { token: await tokenOf(cluster, account) } });
}
