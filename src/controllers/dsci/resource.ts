import { ageColumn, conditionSchema, defineResource, listMap, type ObjectOf, withRules } from 'evenkeel';
import { z } from 'zod';

export const DEFAULT_NAMESPACE = 'opendatahub';

const namespaceName = z
  .string()
  .max(63)
  .regex(/^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$/);
// `immutable` would also refuse to add or remove the `monitoring` section that holds one.
const fixedNamespace = withRules(namespaceName.default(DEFAULT_NAMESPACE), {
  rule: 'self == oldSelf',
  message: 'is immutable',
});
const managementState = z.enum(['Managed', 'Removed', 'Unmanaged']).default('Removed');
const dateTime = z.string().meta({ format: 'date-time' });
const opaque = z.looseObject({});

const metrics = withRules(z.looseObject({ replicas: z.int32().min(0).optional(), storage: opaque.optional() }), {
  rule: '!has(self.replicas) || self.replicas == 0 || has(self.storage)',
  message: 'replicas needs storage',
});

const traceStorage = withRules(
  z.looseObject({ backend: z.enum(['pv', 's3', 'gcs']).default('pv'), secret: z.string().optional() }),
  { rule: "self.backend == 'pv' || (has(self.secret) && self.secret != '')", message: 's3 and gcs need a secret' },
);

const HAS_STORAGE = '(has(self.metrics) && has(self.metrics.storage))';

const monitoring = withRules(
  z.object({
    managementState: z.enum(['Managed', 'Removed']).optional().describe('Managed turns monitoring on.'),
    enabled: z.boolean().optional().describe('The v1alpha1 switch. It counts while managementState is unset.'),
    namespace: fixedNamespace,
    metrics: metrics.optional(),
    traces: z.looseObject({ storage: traceStorage.optional() }).optional(),
    alerting: opaque.optional(),
    collectorReplicas: z.int32().min(1).optional(),
  }),
  { rule: `!has(self.alerting) || ${HAS_STORAGE}`, message: 'alerting needs metrics.storage' },
  {
    rule: `!has(self.collectorReplicas) || ${HAS_STORAGE} || has(self.traces)`,
    message: 'collectorReplicas needs metrics.storage or traces',
  },
);

/** One schema holds the fields of all three versions, so no conversion is needed. */
export const DSCInitialization = defineResource({
  apiVersion: 'dscinitialization.opendatahub.io/v2',
  otherVersions: ['v1', 'v1alpha1'],
  kind: 'DSCInitialization',
  plural: 'dscinitializations',
  scope: 'Cluster',
  shortNames: ['dsci'],
  description: 'Prepares the cluster for Open Data Hub or OpenShift AI. Only the oldest one is acted on.',
  spec: z
    .object({
      applicationsNamespace: fixedNamespace,
      monitoring: monitoring.optional(),
      manifestsUri: z.string().optional().describe('The v1alpha1 name of devFlags.manifestsUri.'),
      devFlags: z
        .object({
          manifestsUri: z.string().describe('A gzipped tar of manifests, used in place of DSCI_MANIFESTS_DIR.'),
          logmode: z.enum(['devel', 'development', 'prod', 'production', 'default']),
          logLevel: z.string(),
        })
        .partial()
        .optional(),
      serviceMesh: z.object({ managementState, controlPlane: opaque.optional(), auth: opaque.optional() }).optional(),
      trustedCABundle: z.object({ managementState, customCABundle: z.string().optional() }).optional(),
    })
    // An omitted spec is stored with its defaults. Otherwise a spec that is added later could change the immutable
    // namespace.
    .prefault({}),
  status: z.object({
    phase: z.string().describe('Progressing, Ready, Error or Ignored.'),
    errorMessage: z.string(),
    conditions: listMap(z.array(conditionSchema.extend({ lastHeartbeatTime: dateTime.optional() })), 'type'),
    relatedObjects: z
      .array(z.looseObject({ apiVersion: z.string(), kind: z.string(), name: z.string() }))
      .describe('Applied objects of kinds that the controller does not watch.'),
    release: z.object({ name: z.string(), version: z.string() }).partial(),
  }),
  columns: [
    ageColumn,
    { name: 'Phase', jsonPath: '.status.phase' },
    { name: 'Created At', jsonPath: '.metadata.creationTimestamp' },
  ],
});

export type Dsci = ObjectOf<typeof DSCInitialization>;
