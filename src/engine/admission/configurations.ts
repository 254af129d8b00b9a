import { hasOwnBody, reviewedLabels } from '../../model/controller/admission.ts';
import type { Controller } from '../../model/controller/controller.ts';
import { MutatingWebhookConfiguration, ValidatingWebhookConfiguration } from '../../model/resource/builtin.ts';
import { digest } from '../../model/resource/digest.ts';
import { clientConfigOf } from '../../model/resource/endpoint.ts';
import type { BodyOf, Kind } from '../../model/resource/kind.ts';
import type { Manifest } from '../../model/resource/object.ts';
import { MANAGED_BY } from '../../model/resource/ownership.ts';
import { isVersioned } from '../../model/resource/versions/versions.ts';
import { CHANGES_MORE_THAN_FINALIZERS } from './changes.ts';
import { entriesByVersion } from './conversion/entries.ts';
import { removalEntries } from './conversion/removal.ts';
import { versionedResources } from './conversion/resources.ts';
import type { Install } from './install.ts';
import { type Webhook, webhooksOf } from './webhooks.ts';

export type Entry = NonNullable<BodyOf<typeof MutatingWebhookConfiguration>['webhooks']>[number];
export type Configuration = { apiVersion: string; kind: string } & Manifest<{ webhooks: Entry[] }>;

export const configurationKinds = {
  mutate: MutatingWebhookConfiguration,
  validate: ValidatingWebhookConfiguration,
};

/** Tells a gateway that the rules are another version's, whether a gateway or the install's YAML wrote them. */
export const DEFINITION = 'evenkeel.dev/rules';
/**
 * Without this, AKS adds to every `namespaceSelector`, and it and the gateways undo each other's writes for ever.
 * Its aim is to spare `kube-system`, which these selectors already do.
 */
const NO_AKS_ENFORCER = { 'admissions.enforcer/disabled': 'true' };
export const NAMESPACE_NAME = 'kubernetes.io/metadata.name';

/** The mutating and the validating configuration, without `caBundle`. Either may have no webhooks. */
export function webhookConfigurations(controllers: readonly Controller[], install: Install): Configuration[] {
  return Object.entries(configurationKinds).map(([stage, { apiVersion, kind }]) => {
    const annotations = { ...NO_AKS_ENFORCER, [DEFINITION]: definitionOf(controllers, install, stage) };
    const webhooks = entriesAt(stage, controllers, install);
    return { apiVersion, kind, metadata: { name: install.name, labels: MANAGED_BY, annotations }, webhooks };
  });
}

/** Helm and kustomize choose the namespaces and the Service after this has been printed, so the hash leaves those out. */
function definitionOf(controllers: readonly Controller[], install: Install, stage: string): string {
  const anywhere = 'service' in install.endpoint && {
    endpoint: { service: { namespace: '', name: '' } },
    home: 'home',
  };
  const entries = entriesAt(stage, controllers, { ...install, ...anywhere, namespaces: undefined });
  return [digest(JSON.stringify(entries)), ...(install.namespaces ?? [])].join(',');
}

function entriesAt(stage: string, controllers: readonly Controller[], install: Install): Entry[] {
  const entries = webhooksOf(controllers)
    .filter((each) => each.stage === stage)
    .flatMap((each) => entriesOf(each, install).flatMap((entry) => entriesByVersion(entry, each)));
  const converts = stage === 'validate' && versionedResources(controllers).length > 0;
  return converts ? [...entries, ...removalEntries(install)] : entries;
}

function entriesOf(webhook: Webhook, install: Install): Entry[] {
  const { controller, operations, subresources } = webhook;
  const { resource } = controller;
  const rulesFor = (resources: string[], verbs: string[]): NonNullable<Entry['rules']> =>
    resources.length * verbs.length === 0
      ? []
      : [
          {
            apiGroups: [resource.group],
            apiVersions: [...resource.versions],
            resources,
            operations: verbs,
            scope: '*',
          },
        ];
  const paths = (ownBody: boolean): string[] =>
    subresources.filter((name) => hasOwnBody(name) === ownBody).map((name) => `${resource.plural}/${name}`);
  const entry = entryOf(webhook, install, [
    ...rulesFor([resource.plural], operations),
    ...rulesFor(paths(false), ['UPDATE']),
  ]);
  // The API server would match labels against the request's own body, such as an Eviction, and so never call the hook.
  const forRequests: Entry = {
    ...entry,
    name: `requests.${entry.name}`,
    rules: rulesFor(paths(true), ['CREATE', 'UPDATE', 'CONNECT']),
    matchConditions: undefined,
    objectSelector: {},
  };
  return [entry, forRequests]
    .filter(({ rules }) => rules!.length > 0)
    .flatMap((one) => withExcluded(one, controller, install));
}

function entryOf(
  { controller, stage, paths }: Webhook,
  { endpoint, home, namespaces }: Install,
  rules: Entry['rules'],
): Entry {
  const { name, admission } = controller;
  const path = paths[0]!;
  const labelled = reviewedLabels(controller);
  // The API server matches a Namespace by its own labels, so the limit would hide all but the watched ones.
  const limit = controller.resource.scope === 'Namespaced' && namespaces;
  return {
    name: `${stage}.${name}.evenkeel.dev`,
    clientConfig: clientConfigOf(endpoint, path),
    rules,
    // A request for any other version is converted, where it would otherwise slip by.
    matchPolicy: 'Equivalent',
    matchConditions: [{ name: 'more-than-finalizers', expression: CHANGES_MORE_THAN_FINALIZERS }],
    namespaceSelector: {
      matchExpressions: [
        { key: NAMESPACE_NAME, operator: 'NotIn', values: [...new Set(['kube-system', home ?? 'kube-system'])] },
        ...(limit ? [{ key: NAMESPACE_NAME, operator: 'In', values: [...limit] }] : []),
        ...admission.namespaceLabels,
      ],
    },
    objectSelector: labelled.length > 0 ? { matchExpressions: labelled } : {},
    failurePolicy: admission.failurePolicy,
    timeoutSeconds: Math.ceil(admission.timeoutMs / 1000),
    sideEffects: 'NoneOnDryRun',
    admissionReviewVersions: ['v1'],
  };
}

/** No gateway needs a custom resource in order to start, so in the namespaces that are left out, it is reviewed while one is up. */
function withExcluded(entry: Entry, { resource, admission }: Controller, { home, namespaces }: Install): Entry[] {
  if (resource.scope === 'Cluster' || isBuiltIn(resource)) return [entry];
  // One object that cannot be converted fails every list of its kind, whichever namespace it is in.
  const places = { home: home !== 'kube-system' && home, system: isVersioned(resource) && 'kube-system' };
  const lenient = Object.entries(places).flatMap(([prefix, namespace]) => {
    if (!namespace || namespaces?.includes(namespace) === false) return [];
    const namespaceSelector = {
      matchLabels: { [NAMESPACE_NAME]: namespace },
      ...(admission.namespaceLabels.length > 0 && { matchExpressions: [...admission.namespaceLabels] }),
    };
    return { ...entry, name: `${prefix}.${entry.name}`, namespaceSelector, failurePolicy: 'Ignore' };
  });
  return [entry, ...lenient];
}

function isBuiltIn({ group }: Kind): boolean {
  return !group.includes('.') || group.endsWith('.k8s.io');
}
