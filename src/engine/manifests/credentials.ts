import { randomBytes } from 'node:crypto';
import type { PolicyRule } from '../../model/controller/permissions.ts';
import { applyOver } from '../../kube/apply-over.ts';
import type { KubeClient } from '../../kube/client.ts';
import { Secret } from '../../model/resource/builtin.ts';
import { hasStatus } from '../../model/resource/errors.ts';
import type { ObjectOf } from '../../model/resource/kind.ts';
import { MANAGED_BY } from '../../model/resource/ownership.ts';

export const CREDENTIALS_SECRET = 'evenkeel';
export const CREDENTIALS = ['EVENKEEL_TOKEN', 'EVENKEEL_READ_TOKEN', 'REDIS_PASSWORD'] as const;

/** It is created by server-side apply, so even that right can be limited to one name. */
export function credentialRules(secret = CREDENTIALS_SECRET): PolicyRule[] {
  return [
    {
      apiGroups: [Secret.group],
      resources: [Secret.plural],
      resourceNames: [secret],
      verbs: ['get', 'create', 'patch'],
    },
  ];
}

/** Gives each missing credential a random value, and returns their names. Of replicas that race, the first wins. */
export async function ensureCredentials(
  kube: KubeClient,
  namespace: string,
  secret = CREDENTIALS_SECRET,
): Promise<string[]> {
  const name = { name: secret, namespace };
  const stored: ObjectOf<typeof Secret> | undefined = await kube.get(Secret, name);
  const missing = CREDENTIALS.filter((key) => !stored?.data?.[key]);
  if (missing.length === 0) return [];
  // Hex needs no escaping in a URL or on a command line.
  const data = Object.fromEntries(missing.map((key) => [key, btoa(randomBytes(24).toString('hex'))]));
  try {
    await (stored
      ? kube.patch(Secret, name, { metadata: { resourceVersion: stored.metadata.resourceVersion }, data })
      : applyOver(kube, Secret, undefined, { metadata: { ...name, labels: MANAGED_BY }, data }));
    return missing;
  } catch (error) {
    if (!hasStatus(error, 409)) throw error;
    return ensureCredentials(kube, namespace, secret);
  }
}
