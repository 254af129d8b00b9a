import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { installOf, webhookRules } from '../engine/admission/install.ts';
import { removalRules } from '../engine/admission/conversion/rights.ts';
import { webhooksOf } from '../engine/config.ts';
import { homeNamespace } from '../engine/home-namespace.ts';
import { rolesOf } from '../engine/manifests/rbac.ts';
import { gatewayRights, type Right, workerRights } from '../engine/manifests/rights.ts';
import type { EngineOptions } from '../engine/public-types.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Controller } from '../model/controller/controller.ts';
import { Namespace } from '../model/resource/builtin.ts';
import { defineKind } from '../model/resource/kind.ts';
import type { KubeObject } from '../model/resource/object.ts';
import { issueCertificate } from '../toolkit/pki/issue.ts';
import type { ControlPlane } from './sandbox/control-plane.ts';
import { kubeconfigText } from './sandbox/credentials.ts';
import { until } from './wait.ts';

type Install = Omit<EngineOptions, 'controllers'> & { controllers: readonly Controller[] };

const Review = defineKind({ apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview', scope: 'Cluster' });

/** Makes a user who has what `evenkeel manifests` would grant this engine, and returns the path of its kubeconfig. */
export async function limitedKubeconfig(
  controlPlane: ControlPlane,
  kube: KubeClient,
  install: Install,
): Promise<string> {
  const user = `evenkeel-${randomBytes(4).toString('hex')}`;
  await grant(kube, user, rightsOf(install, controlPlane.kubeconfig));
  const { server, clientCa, directory } = controlPlane;
  const { cert, key } = await issueCertificate(clientCa, { commonName: user, usages: ['client'], lifetime: '300d' });
  const path = join(directory, `${user}.kubeconfig`);
  const credentials = { 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) };
  await writeFile(path, kubeconfigText(server, clientCa, credentials), { mode: 0o600 });
  return path;
}

function rightsOf(
  { controllers, roles = ['gateway', 'worker'], namespaces, webhooks, env = {}, host }: Install,
  kubeconfig: string,
): Right[] {
  const layout = { controllers, namespaces, home: homeNamespace(env, kubeconfig), webhooks: undefined };
  const rights = roles.flatMap((role) => (role === 'gateway' ? gatewayRights(layout) : workerRights(layout)));
  if (!webhooks || !roles.includes('gateway')) return rights;
  // Outside a generated install, the webhooks' Secret need not be in the install's own namespace.
  const install = installOf(controllers, { ...webhooksOf(webhooks, host), namespaces });
  const { cluster, secretNamespace } = webhookRules(install);
  return [
    ...rights,
    ...[...cluster, ...removalRules(controllers, install.home)].map((rule) => ({ rule })),
    ...secretNamespace.map((rule) => ({ rule, namespace: install.secretNamespace })),
  ];
}

/** Returns once the API server acts on the new roles, which it learns of through a watch. */
async function grant(kube: KubeClient, user: string, rights: readonly Right[]): Promise<void> {
  const places = [...new Set(rights.flatMap(({ namespace }) => namespace ?? []))];
  const found = await Promise.all(places.map((name) => kube.get(Namespace, { name })));
  // A namespace that the test has yet to create can hold no role.
  const placed = rights.map((right) => (found[places.indexOf(right.namespace!)] ? right : { rule: right.rule }));
  const subject = { apiGroup: 'rbac.authorization.k8s.io', kind: 'User', name: user };
  const granted = rolesOf(user, subject, placed).map(async ({ namespace, role, rules, binding, bound }) => {
    // Only this role gives this right, so it shows that both the role and its binding are in force.
    const marker = { group: 'test.evenkeel.dev', resource: namespace ?? 'cluster.wide', verb: 'get' };
    const markerRule = { apiGroups: [marker.group], resources: [marker.resource], verbs: [marker.verb] };
    const metadata = { name: user, namespace };
    const objects = { role: { metadata, rules: [...rules, markerRule] }, binding: { metadata, ...bound } };
    await Promise.all([kube.create(role, objects.role), kube.create(binding, objects.binding)]);
    await untilAllowed(kube, user, { ...marker, namespace });
  });
  await Promise.all(granted);
}

export async function untilAllowed(kube: KubeClient, user: string, resourceAttributes: object): Promise<void> {
  const review = { metadata: { name: '' }, spec: { user, resourceAttributes } };
  await until(
    async () => ((await kube.create(Review, review)) as KubeObject<{ status: { allowed: boolean } }>).status.allowed,
    () => `The API server takes no notice of the new role of ${user}`,
  );
}
