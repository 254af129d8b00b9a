// What each role asks of the API server, worked out from the controllers' definitions.
import {
  type Controller,
  declaredKinds,
  isQueued,
  needsWitness,
  watchedKinds,
} from '../../model/controller/controller.ts';
import { routeOf, ruleFor } from '../../model/controller/calls.ts';
import { allow, type PolicyRule } from '../../model/controller/permissions.ts';
import * as builtIn from '../../model/resource/builtin.ts';
import type { Kind } from '../../model/resource/kind.ts';
import { PAUSES_CONFIG_MAP, WITNESS_KIND } from '../../model/resource/ownership.ts';
import { ReplicaSet } from '../release-order.ts';
import { anchorRules, conversionRules } from '../admission/conversion/rights.ts';
import { webhookRules } from '../admission/install.ts';
import { credentialRules } from './credentials.ts';
import type { Layout } from './layout.ts';

export interface Right {
  rule: PolicyRule;
  /** Without one, it holds across the cluster. */
  namespace?: string;
}

/** The part of a layout that rights depend on. */
interface Reach extends Pick<Layout, 'controllers'> {
  /** What the install is limited to, if it is. */
  namespaces?: readonly string[] | undefined;
}

const READ = ['get', 'list'];
/** Ties the queue to this cluster. */
const CLUSTER_ID: Right = { rule: { ...on(builtIn.Namespace, ['get']), resourceNames: ['kube-system'] } };

/** What a gateway needs in its own namespace to pause controllers. An apply names what it creates, so `create` can be limited too. */
export const pauseRules: readonly PolicyRule[] = [
  {
    apiGroups: [''],
    resources: ['configmaps'],
    resourceNames: [PAUSES_CONFIG_MAP],
    verbs: ['list', 'watch', 'create', 'patch'],
  },
];

/** What a gateway needs on the reconciled kind to show an object's conditions and to pause it. */
export function objectActionRules({ resource }: Pick<Controller, 'resource'>): PolicyRule[] {
  return [on(resource, ['get', 'patch'])];
}

export function gatewayRights(
  layout: Reach & Pick<Layout, 'home' | 'webhooks'> & Partial<Pick<Layout, 'credentialsSecret'>>,
): Right[] {
  const { controllers, home, webhooks, credentialsSecret } = layout;
  const forWebhooks = webhooks && webhookRules(webhooks);
  const atHome = [
    ...credentialRules(credentialsSecret),
    ...pauseRules,
    ...(forWebhooks?.secretNamespace ?? []),
    ...(webhooks ? anchorRules(controllers, webhooks) : []),
  ];
  return [
    CLUSTER_ID,
    ...placed(layout, controllers.flatMap(gatewayRules)),
    // The dashboard shows an object's Events.
    ...controllers.filter(isQueued).flatMap((each) => besideObjects(layout, each, [on(builtIn.Event, ['list'])])),
    ...placed(layout, conversionRules(controllers, home)),
    ...(forWebhooks?.cluster ?? []).map((rule) => ({ rule })),
    ...atHome.map((rule) => ({ rule, namespace: home })),
  ];
}

export function workerRights(layout: Reach & Partial<Pick<Layout, 'home'>>): Right[] {
  const queued = layout.controllers.filter(isQueued);
  return [
    CLUSTER_ID,
    // A worker finds the revision of its own pod's ReplicaSet, which orders releases.
    ...(layout.home ? [builtIn.Pod, ReplicaSet] : []).map((kind) => ({
      rule: on(kind, ['get']),
      namespace: layout.home!,
    })),
    ...placed(layout, queued.flatMap(workerRules)),
    ...queued.flatMap((controller) =>
      besideObjects(layout, controller, [
        on(builtIn.Event, ['create']),
        ...(needsWitness(controller) ? [on(WITNESS_KIND, ['get', 'create', 'patch', 'delete'])] : []),
      ]),
    ),
  ];
}

/**
 * The Events and the witness of a cluster-scoped object are kept in `default`. Only a limited install gets a Role there,
 * because kustomize's `namespace` would move it.
 */
function besideObjects(layout: Reach, { resource }: Controller, rules: PolicyRule[]): Right[] {
  return resource.scope === 'Cluster' && layout.namespaces
    ? rules.map((rule) => ({ rule, namespace: 'default' }))
    : placed(layout, rules);
}

function gatewayRules(controller: Controller): PolicyRule[] {
  if (controller.resource.inMemory) return [];
  const { resource, mutate, validate, validateDelete, events } = controller;
  const watched = [resource, ...watchedKinds(controller)].map((kind) => on(kind, ['list', 'watch']));
  // Hooks and event mappers run in the gateway, and may read any declared kind.
  const read = (mutate ?? validate ?? validateDelete ?? events) ? declaredKinds(controller) : [];
  return [
    ...(isQueued(controller) ? [...watched, ...objectActionRules(controller)] : []),
    ...read.map((kind) => on(kind, READ)),
  ];
}

function workerRules(controller: Controller): PolicyRule[] {
  const { resource, owns, edits, anyKind, permissions = [] } = controller;
  const stored = (kinds: Kind[]): Kind[] => kinds.filter(({ inMemory }) => !inMemory);
  return [
    ...stored(declaredKinds(controller)).map((kind) => on(kind, READ)),
    ...stored([resource, ...edits]).map((kind) => on(kind, ['patch'])),
    ...stored([resource, ...edits]).map((kind) => on(kind, ['patch'], 'status')),
    // To find the final state of an object whose delete overtook its finalizer.
    ...(controller.finalize ? [on(resource, ['watch'])] : []),
    // An owner reference with `blockOwnerDeletion` needs it. With `under`, the owner is a child.
    ...(owns.length > 0 || anyKind ? [resource, ...owns] : []).map((kind) => on(kind, ['update'], 'finalizers')),
    // An apply is a patch, which also needs `create` while the object is absent.
    ...owns.map((kind) => on(kind, ['create', 'patch', 'delete'])),
    ...controller.calls.map(ruleFor),
    ...permissions,
  ];
}

export function on({ group, plural }: Kind, verbs: string[], subresource?: string): PolicyRule {
  return allow(group, [subresource ? `${plural}/${subresource}` : plural], verbs);
}

/** In a limited install, a rule stays within the namespaces unless its resource is known to be cluster-scoped. */
function placed({ controllers, namespaces }: Reach, rules: readonly PolicyRule[]): Right[] {
  if (!namespaces) return rules.map((rule) => ({ rule }));
  const called = controllers.flatMap(({ calls }) => calls.map((call) => routeOf(call).kind));
  const unscoped = [...Object.values(builtIn), ...controllers.flatMap(declaredKinds), ...called].filter(
    ({ scope }) => scope === 'Cluster',
  );
  return rules.flatMap(singleRules).flatMap((rule) => {
    const { apiGroups, resources, verbs, nonResourceURLs } = rule;
    const isUnscoped = ({ group, plural }: Kind): boolean =>
      group === apiGroups?.[0] && plural === resources?.[0]?.split('/')[0];
    // Held in a namespace, `bind` allows a ClusterRole to be bound there and nowhere else.
    const wide = nonResourceURLs ?? (unscoped.some(isUnscoped) && verbs[0] !== 'bind');
    return wide ? [{ rule }] : namespaces.map((namespace) => ({ rule, namespace }));
  });
}

/** The same rights, as rules of one verb on one resource. */
export function singleRules({ apiGroups = [], resources = [], verbs, ...rest }: PolicyRule): PolicyRule[] {
  return verbs.flatMap((verb): PolicyRule[] => [
    ...(rest.nonResourceURLs ?? []).map((url) => ({ nonResourceURLs: [url], verbs: [verb] })),
    ...apiGroups.flatMap((group) =>
      resources.map((resource) => ({
        apiGroups: [group],
        resources: [resource],
        resourceNames: rest.resourceNames,
        verbs: [verb],
      })),
    ),
  ]);
}
