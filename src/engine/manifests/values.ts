// All that an operator chooses about an install. The YAML gets these from flags, and a chart has them as its values.
import { z } from 'zod';
import { CREDENTIALS } from './credentials.ts';

export const LAYOUTS = ['standard', 'small', 'ha'] as const;

/** The install sets these variables itself. */
export const RESERVED_VARIABLES = [
  ...CREDENTIALS,
  'REDIS_URL',
  'REDIS_SENTINEL_PASSWORD',
  'REDIS_CA_FILE',
  'EVENKEEL_NAMESPACE',
  'EVENKEEL_POD',
];
const OWN_LABELS = ['name', 'instance', 'component', 'managed-by'].map((name) => `app.kubernetes.io/${name}`);

/** The API server checks what is in these. */
const object = z.record(z.string(), z.any());
const objects = z.array(object).default([]);
const texts = z.record(z.string(), z.string()).default({});
const text = z.string().default('');
/** For Helm to check. The flags have a stricter rule of their own. */
const imageName = z.string().meta({ minLength: 1 });
const count = z.int().min(0).max(9999);
const namespace = z.string().regex(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/);
const enabled = z.boolean().default(false);

function group<Shape extends z.ZodRawShape>(shape: Shape): z.ZodPrefault<z.ZodObject<Shape, z.core.$strict>> {
  return z.strictObject(shape).prefault({} as never);
}

/** There is no CPU limit, because throttling would delay every run and every webhook. */
function resources(request: string, limit: string, cpu = '100m'): z.ZodDefault<typeof object> {
  return object.default({ requests: { cpu, memory: request }, limits: { memory: limit } });
}

const placement = {
  nodeSelector: texts,
  tolerations: objects,
  affinity: object.default({}),
  topologySpreadConstraints: objects.describe('Without any, replicas prefer different nodes.'),
};
const labels = texts.meta({ propertyNames: { not: { enum: OWN_LABELS } } });
const serviceAccount = group({ annotations: texts });

export const VALUES = z.strictObject({
  layout: z
    .enum(LAYOUTS)
    .default('standard')
    .describe('standard: gateways, workers and one Valkey. small: all in one pod. ha: three Valkeys with Sentinel.'),
  fullnameOverride: text.describe("Starts the objects' names, in place of the release's name."),
  image: z.strictObject({
    repository: imageName,
    tag: text,
    digest: text.describe('As sha256:..., which wins over the tag.'),
    pullPolicy: z.enum(['', 'Always', 'IfNotPresent', 'Never']).default(''),
  }),
  imagePullSecrets: z
    .array(z.strictObject({ name: z.string() }))
    .default([])
    .describe('As [{ name: my-registry }].'),
  watchNamespaces: z
    .array(namespace)
    .default([])
    .describe('Work, and hold rights, only in these namespaces, which must exist. With none, in all.'),
  env: z
    .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
    .meta({ propertyNames: { pattern: '^[A-Za-z_][A-Za-z0-9_]*$', not: { enum: RESERVED_VARIABLES } } })
    .default({})
    .describe('Variables for gateways and workers, as NAME: text. An empty one is left out.'),
  extraEnv: objects.describe("More variables, in Kubernetes' own form, for those that need valueFrom."),
  envFrom: objects.describe('As [{ secretRef: { name: my-settings } }].'),
  extraVolumes: objects.describe('For gateways and workers.'),
  extraVolumeMounts: objects,
  priorityClassName: text,
  podAnnotations: texts,
  podLabels: labels,
  openShift: enabled.describe(
    "Let the cluster choose Valkey's user. Helm also sees for itself that it is on OpenShift.",
  ),
  crds: group({
    install: z.boolean().default(true).describe('Install and upgrade the CRDs. They are never deleted or rolled back.'),
    extraVolumes: objects.describe("The CRDs' Jobs take these four in place of those above."),
    extraVolumeMounts: objects,
    podAnnotations: texts,
    podLabels: labels,
  }),
  gateway: group({ replicas: count.default(2), resources: resources('192Mi', '512Mi'), ...placement, serviceAccount }),
  worker: group({
    replicas: count.default(2),
    resources: resources('192Mi', '1Gi'),
    ...placement,
    serviceAccount,
  }).describe("The small layout's one pod takes these too, apart from replicas."),
  valkey: z.strictObject({
    image: imageName,
    maxMemory: z
      .string()
      .regex(/^[0-9]+[kmg]b$/)
      .default('768mb')
      .describe('Keep it below the memory limit, so that a full Valkey refuses writes and is not killed.'),
    resources: resources('128Mi', '1Gi'),
    sentinelResources: resources('16Mi', '64Mi', '10m'),
    ...placement,
  }),
  redis: group({
    secret: text.describe('A Secret with REDIS_URL, and perhaps REDIS_SENTINEL_PASSWORD. No Valkey is then installed.'),
    caSecret: text.describe("A Secret with that Redis's ca.crt."),
  }).describe('An outside Redis.'),
  networkPolicy: group({ enabled: z.boolean().default(true) }),
  keda: group({
    enabled,
    namespace: namespace.default('keda').describe('Where KEDA runs.'),
    minReplicas: count.default(0),
    maxReplicas: count.default(10),
    // A worker runs 128 objects of a controller at a time, unless the controller says otherwise.
    targetValue: count.min(1).default(100).describe('Objects that are due or running, for each worker.'),
  }).describe('Scale the workers with KEDA.'),
  certManager: group({ enabled }).describe("Have cert-manager issue the webhooks' certificate."),
  prometheus: group({
    enabled,
    namespace: namespace.default('monitoring').describe('Where Prometheus runs.'),
    labels: labels.describe('For the ServiceMonitor and the PrometheusRule, if your Prometheus selects them by label.'),
    alerts: z.boolean().default(true).describe('They cover every install that Prometheus sees, so one needs them.'),
  }).describe('Have the Prometheus Operator scrape gateways and workers.'),
});

export type Values = z.output<typeof VALUES>;
export type Placement = Pick<Values['gateway'], keyof typeof placement>;
