import { ageColumn, conditionSchema, defineResource, type ObjectOf, schemas } from 'evenkeel';
import { z } from 'zod';
import { pullPolicy } from './settings.ts';

const stringMap = z.record(z.string(), z.string());

const tlsSecurityProfile = z
  .object({
    type: z.enum(['Old', 'Intermediate', 'Modern', 'Custom']),
    old: z.object({}).nullable(),
    intermediate: z.object({}).nullable(),
    modern: z.object({}).nullable(),
    custom: z
      .object({
        ciphers: z.array(z.string()),
        minTLSVersion: z.enum(['VersionTLS10', 'VersionTLS11', 'VersionTLS12', 'VersionTLS13']),
      })
      .nullable(),
  })
  .partial();

const placement = z
  .object({
    nodeSelector: stringMap,
    tolerations: z.array(schemas.Toleration).describe('As in a pod.'),
    affinity: schemas.Affinity.describe('As in a pod.'),
  })
  .partial();

const validity = z
  .object({
    duration: z.string().describe('How long a certificate is valid, such as 48h.'),
    renewBefore: z.string().describe('How long before its end it is replaced.'),
  })
  .partial();

const patch = z.object({
  resourceType: z.string().min(1).describe('A kind, or *.'),
  resourceName: z.string().min(1).describe('A name, or *.'),
  // Not an enum, as upstream's CRD stores any text, and an object that fails its schema would get no new certificates.
  type: z.string().describe('json, merge or strategic.'),
  patch: z.string().describe('The patch, as JSON.'),
});

const overhead = z.string().regex(/^(0(\.\d{1,3})?|1)$/);

/** Loose, because CDI's own pods read it and may know more fields. */
const config = z
  .looseObject({
    logVerbosity: z.int32(),
    imagePullSecrets: z.array(z.object({ name: z.string().optional() })),
    webhookPvcRendering: z.enum(['Enabled', 'Disabled']),
    featureGates: z.array(z.string()),
    uploadProxyURLOverride: z.string(),
    importProxy: z
      .object({ HTTPProxy: z.string(), HTTPSProxy: z.string(), noProxy: z.string(), trustedCAProxy: z.string() })
      .partial(),
    scratchSpaceStorageClass: z.string(),
    podResourceRequirements: schemas.ResourceRequirements,
    filesystemOverhead: z.object({ global: overhead, storageClass: z.record(z.string(), overhead) }).partial(),
    preallocation: z.boolean(),
    insecureRegistries: z.array(z.string()),
    dataVolumeTTLSeconds: z.int32(),
    tlsSecurityProfile,
  })
  .partial();

const infra = placement
  .extend({ deploymentReplicas: z.int32(), apiServerReplicas: z.int32(), uploadProxyReplicas: z.int32() })
  .partial();

export const cdiSpec = z
  .object({
    imagePullPolicy: pullPolicy,
    priorityClass: z.string().describe("For CDI's own pods, if it exists. Default: kubevirt-cluster-critical."),
    infra: infra.describe("Where CDI's own pods run, and how many."),
    workload: placement.loose().describe('Where import, upload and clone pods run.'),
    cloneStrategyOverride: z.enum(['copy', 'snapshot', 'csi-clone']),
    uninstallStrategy: z
      .enum(['RemoveWorkloads', 'BlockUninstallIfWorkloadsExist'])
      .describe('Only with RemoveWorkloads does deleting this resource delete DataVolumes and their disks.'),
    certConfig: z.object({ ca: validity, server: validity, client: validity }).partial(),
    config,
    customizeComponents: z
      .object({
        patches: z.array(patch),
        flags: z.object({ api: stringMap, controller: stringMap, uploadProxy: stringMap }).partial(),
      })
      .partial(),
  })
  .partial();

const resource = defineResource({
  apiVersion: 'cdi.kubevirt.io/v1beta1',
  otherVersions: ['v1alpha1'],
  kind: 'CDI',
  plural: 'cdis',
  scope: 'Cluster',
  shortNames: ['cdi', 'cdis'],
  description: "An install of KubeVirt's Containerized Data Importer. A cluster has one.",
  columns: [ageColumn, { name: 'Phase', jsonPath: '.status.phase' }],
  spec: cdiSpec,
  status: z.object({
    phase: z.string().describe('Deploying, Deployed, Upgrading, Deleting or Deleted. Error marks an extra resource.'),
    operatorVersion: z.string(),
    targetVersion: z.string().describe('The version being rolled out.'),
    observedVersion: z.string().describe('The last version that was fully rolled out.'),
    conditions: z.array(
      conditionSchema
        .omit({ observedGeneration: true })
        .extend({ lastHeartbeatTime: z.string().meta({ format: 'date-time' }).optional() }),
    ),
  }),
});

const scheduling = { tolerations: true, affinity: true } as const;
const checkedOnRead = cdiSpec
  .extend({
    infra: infra.omit(scheduling),
    workload: placement.omit(scheduling),
    config: config.omit({ podResourceRequirements: true, tlsSecurityProfile: true }),
  })
  .partial();

/**
 * The CRD of 0.1.0 took any value in four fields, so a stored resource may not fit there. The engine would not reconcile
 * it, and its certificates would run out within a day. So those fields reach the handler unchecked, and `planOf` checks them.
 */
export const CDI: typeof resource = { ...resource, schema: z.object({ spec: checkedOnRead.prefault({}) }) };

export type Cdi = ObjectOf<typeof CDI>;
export type CdiSpec = z.output<typeof cdiSpec>;
export type Patch = z.output<typeof patch>;
