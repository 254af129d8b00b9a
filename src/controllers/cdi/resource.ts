import { ageColumn, conditionSchema, defineResource, type ObjectOf } from 'evenkeel';
import { z } from 'zod';
import { pullPolicy } from './settings.ts';

const stringMap = z.record(z.string(), z.string());

const placement = z.object({
  nodeSelector: stringMap.optional(),
  tolerations: z.array(z.looseObject({})).describe('As in a pod.').optional(),
  affinity: z.looseObject({}).describe('As in a pod.').optional(),
});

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
    podResourceRequirements: z.looseObject({}),
    filesystemOverhead: z.object({ global: overhead, storageClass: z.record(z.string(), overhead) }).partial(),
    preallocation: z.boolean(),
    insecureRegistries: z.array(z.string()),
    dataVolumeTTLSeconds: z.int32(),
    tlsSecurityProfile: z.looseObject({}),
  })
  .partial();

const cdiSpec = z
  .object({
    imagePullPolicy: pullPolicy,
    priorityClass: z.string().describe("For CDI's own pods, if it exists. Default: kubevirt-cluster-critical."),
    infra: placement
      .extend({ deploymentReplicas: z.int32(), apiServerReplicas: z.int32(), uploadProxyReplicas: z.int32() })
      .partial()
      .describe("Where CDI's own pods run, and how many."),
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

export const CDI = defineResource({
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

export type Cdi = ObjectOf<typeof CDI>;
export type CdiSpec = z.output<typeof cdiSpec>;
export type Patch = z.output<typeof patch>;
