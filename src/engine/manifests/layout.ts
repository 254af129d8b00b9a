import { ClusterRoleBinding } from '../../model/resource/builtin.ts';
import type { Endpoint } from '../../model/resource/endpoint.ts';
import { SetupError } from '../../model/resource/errors.ts';
import type { BodyOf, Kind } from '../../model/resource/kind.ts';
import { MANAGED_BY } from '../../model/resource/ownership.ts';
import { versionedResources } from '../admission/conversion/resources.ts';
import { type Install, installOf } from '../admission/install.ts';
import { webhooksOf } from '../admission/webhooks.ts';
import { checkSettings, type InstallChoices, valuesOf } from './choices.ts';
import { CREDENTIALS_SECRET } from './credentials.ts';
import { all, is, not } from './deferred.ts';
import type { Values } from './values.ts';

export type { InstallChoices };

/** What tells one install's objects from another's. */
export interface Identity {
  /** The install's own namespace. */
  home: string;
  /** Starts the names of the objects in it. */
  name: string;
  /** The labels that all its selectors have. */
  selector: Record<string, string>;
  labels: Record<string, string>;
  credentialsSecret: string;
  redisPrefix: string;
  /** Other installs have roles in the same places. `watched` is set for the role of a watched namespace. */
  roleName(part: Part, place: { namespace: string | undefined; watched: boolean }): string;
}

/** In a chart, most of the identity and all the values are deferred: see `deferred.ts`. */
export interface Layout extends Identity, Pick<InstallChoices, 'controllers' | 'modules'> {
  values: Values;
  /** `undefined` when no controller has a webhook. */
  webhooks: Install | undefined;
}

export type Part = 'gateway' | 'worker' | 'valkey' | 'sentinel' | 'crds';

export interface InstallObject {
  apiVersion: string;
  kind: string;
  metadata: Place & { labels: Record<string, string> };
  [field: string]: unknown;
}

interface Place {
  name: string;
  namespace?: string | undefined;
  annotations?: Record<string, string> | undefined;
}

/** The control plane of a private GKE cluster reaches pods only on 443, which needs privileges, and on 10250. */
export const PORTS = { http: 8080, webhooks: 10_250, valkey: 6379, sentinel: 26_379 };

/** The YAML's names are fixed, so a namespace holds one such install. */
export const YAML_NAME = 'evenkeel';

/** The layout of the YAML, in which every value is known. */
export function layoutOf(choices: InstallChoices): Layout {
  const { home } = choices;
  const values = valuesOf(choices);
  checkSettings(choices.controllers, values);
  const layout = layoutWith(choices, values, {
    home,
    name: YAML_NAME,
    selector: { 'app.kubernetes.io/name': YAML_NAME },
    labels: { 'app.kubernetes.io/instance': home, ...MANAGED_BY },
    credentialsSecret: CREDENTIALS_SECRET,
    // Installs may share an outside Redis. The kubelet fills this in, as kustomize may have changed the namespace.
    redisPrefix: '$(EVENKEEL_NAMESPACE)',
    roleName: (part) => `${home}:${part}`,
  });
  refuseMistakes(layout);
  return layout;
}

export function layoutWith({ controllers, modules }: InstallChoices, values: Values, identity: Identity): Layout {
  const hasWebhooks = webhooksOf(controllers).length + versionedResources(controllers).length > 0;
  const webhooks = hasWebhooks ? installOf(controllers, { endpoint: endpointOf(identity) }) : undefined;
  return { ...identity, controllers, modules, values, webhooks };
}

export function refuseMistakes(layout: Layout): void {
  const mistake = mistakesOf(layout).find(({ made }) => made);
  if (mistake) throw new SetupError(`${mistake.problem} ${mistake.flags}`);
}

/** Choices that cannot work, each with its remedy in flags and in a chart's values. */
export function mistakesOf(layout: Layout): { made: boolean; problem: string; flags: string; values: string }[] {
  const { controllers, home, values } = layout;
  // An account can grant only what it holds, and a limited one holds nothing across the cluster.
  const granter = controllers.find(({ owns }) => owns.some(({ id }) => id === ClusterRoleBinding.id));
  return [
    {
      made: is(home, 'kube-system'),
      problem: 'An install cannot be in kube-system, which its webhooks must treat apart from their own namespace.',
      flags: 'Choose another with --install-namespace.',
      values: 'Choose another with --namespace.',
    },
    {
      made: all(values.redis.caSecret, not(values.redis.secret)),
      problem: 'A CA is for an outside Redis.',
      flags: 'Add --redis-secret.',
      values: 'Set redis.secret.',
    },
    {
      made: all(granter, values.watchNamespaces),
      problem: `${granter?.name} grants rights across the cluster, so it cannot be limited to namespaces.`,
      flags: 'Leave out --namespace.',
      values: 'Leave watchNamespaces empty.',
    },
    {
      made: all(isSmall(layout), values.redis.secret),
      problem: 'The small layout has its own Valkey.',
      flags: 'Leave out --redis-secret, or choose another --layout.',
      values: 'Leave redis.secret empty, or choose another layout.',
    },
    {
      made: all(isSmall(layout), values.keda.enabled),
      problem: 'The small layout has no workers for KEDA to scale.',
      flags: 'Choose another --layout.',
      values: 'Choose another layout.',
    },
  ];
}

export function isSmall({ values }: Layout): boolean {
  return is(values.layout, 'small');
}

/** Whether the install has a Valkey of this layout's kind. */
export function hasValkey({ values }: Layout, layout: 'standard' | 'ha'): boolean {
  return all(is(values.layout, layout), not(values.redis.secret));
}

export function endpointOf(install: Pick<Identity, 'home' | 'name'>): Endpoint {
  return { service: { namespace: install.home, name: nameOf('gateway', install) } };
}

export function nameOf(part: string, { name }: Pick<Identity, 'name'> = { name: YAML_NAME }): string {
  return `${name}-${part}`;
}

export function selectorOf({ selector }: Layout, part: Part): Record<string, string> {
  return { ...selector, 'app.kubernetes.io/component': part };
}

export function labelsOf(layout: Layout, part?: Part): Record<string, string> {
  return { ...(part && selectorOf(layout, part)), ...layout.labels };
}

/** One part's object of this kind. It has the part's name and lies in the install's namespace, unless `place` differs. */
export function objectOf<K extends Kind>(
  layout: Layout,
  part: Part,
  { apiVersion, kind }: K,
  body: BodyOf<K> & object,
  place: Partial<Place> = {},
): InstallObject {
  const metadata = { name: nameOf(part, layout), namespace: layout.home, ...place, labels: labelsOf(layout, part) };
  return { apiVersion, kind, metadata, ...body };
}
