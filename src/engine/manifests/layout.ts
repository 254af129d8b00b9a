import type { Controller } from '../../model/controller/controller.ts';
import { ClusterRoleBinding } from '../../model/resource/builtin.ts';
import type { Endpoint } from '../../model/resource/endpoint.ts';
import { SetupError } from '../../model/resource/errors.ts';
import type { BodyOf, Kind } from '../../model/resource/kind.ts';
import { MANAGED_BY } from '../../model/resource/ownership.ts';
import { versionedResources } from '../admission/conversion/resources.ts';
import { type Install, installOf } from '../admission/install.ts';
import { webhooksOf } from '../admission/webhooks.ts';

export interface InstallChoices {
  controllers: readonly Controller[];
  /** What names those controllers on the command line, inside the image. */
  modules: readonly string[];
  /** The install's own namespace. It holds one install, so the names inside it are fixed. */
  home: string;
  /** What the install is limited to, if it is. */
  namespaces?: readonly string[] | undefined;
  image: string;
  valkeyImage: string;
  workers: number;
  env?: Readonly<Record<string, string>> | undefined;
  /** Names of Secrets in `home`. */
  envSecret?: string | undefined;
  redisSecret?: string | undefined;
  redisCaSecret?: string | undefined;
}

export interface Layout extends InstallChoices {
  /** `undefined` when no controller has a webhook. */
  webhooks: Install | undefined;
}

export type Part = 'gateway' | 'worker' | 'valkey';

export interface InstallObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string | undefined; labels: Record<string, string> };
  [field: string]: unknown;
}

/** The control plane of a private GKE cluster reaches pods only on 443, which needs privileges, and on 10250. */
export const PORTS = { http: 8080, webhooks: 10_250, valkey: 6379 };

export function layoutOf(choices: InstallChoices): Layout {
  const { controllers, home, namespaces, redisSecret, redisCaSecret } = choices;
  if (home === 'default' || home.startsWith('kube-')) {
    throw new SetupError(
      `An install restricts its namespace and is deleted with it, so it cannot use "${home}". Choose another with --install-namespace.`,
    );
  }
  if (redisCaSecret && !redisSecret)
    throw new SetupError('--redis-ca-secret is for an outside Redis. Add --redis-secret.');
  // An account can grant only what it holds, and a limited one holds nothing across the cluster.
  const granter = namespaces && controllers.find(({ owns }) => owns.some(({ id }) => id === ClusterRoleBinding.id));
  if (granter) {
    throw new SetupError(
      `${granter.name} grants rights across the cluster, so it cannot be limited to namespaces. Leave out --namespace.`,
    );
  }
  const hasWebhooks = webhooksOf(controllers).length + versionedResources(controllers).length > 0;
  const webhooks = hasWebhooks ? installOf(controllers, { endpoint: endpointOf(home), namespaces }) : undefined;
  return { ...choices, webhooks };
}

export function endpointOf(home: string): Endpoint {
  return { service: { namespace: home, name: nameOf('gateway') } };
}

export function nameOf(part: Part): string {
  return `evenkeel-${part}`;
}

export function selectorOf(part: Part): Record<string, string> {
  return { 'app.kubernetes.io/name': 'evenkeel', 'app.kubernetes.io/component': part };
}

export function labelsOf({ home }: Layout, part?: Part): Record<string, string> {
  return { ...(part && selectorOf(part)), 'app.kubernetes.io/instance': home, ...MANAGED_BY };
}

/** One part's object of this kind. It has the part's name and lies in the install's namespace, unless `place` differs. */
export function objectOf<K extends Kind>(
  layout: Layout,
  part: Part,
  { apiVersion, kind }: K,
  body: BodyOf<K> & object,
  place: { name: string; namespace?: string | undefined } = { name: nameOf(part), namespace: layout.home },
): InstallObject {
  return { apiVersion, kind, metadata: { ...place, labels: labelsOf(layout, part) }, ...body };
}
