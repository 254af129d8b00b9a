import { defineResource, type ObjectOf } from 'evenkeel';
import { z } from 'zod';
import { clientTemplate } from '../client/resource.ts';
import { conditionColumns, conditionsSchema } from '../conditions.ts';
import { imagesSchema } from '../version/resource.ts';

export const VERSION_READY = 'OpenStackControlPlaneOpenStackVersionInitializationReadyCondition';
export const TOPOLOGY_READY = 'TopologyReady';
export const CA_READY = 'OpenStackControlPlaneCAReadyCondition';
export const BROKERS_READY = 'OpenStackControlPlaneRabbitMQReady';
export const INFRASTRUCTURE_READY = 'OpenStackControlPlaneInfrastructureReady';
export const CLIENT_READY = 'OpenStackControlPlaneClientReady';
export const BROKERS_HELD = 'BrokersHeld';

export const STAGE_ANNOTATION = 'core.openstack.org/deployment-stage';
export const CA_DURATION = '87600h';

const enabled = z.boolean().default(true);
const nodeSelector = z.record(z.string(), z.string()).optional();
const topologyRef = z.object({ name: z.string().optional(), namespace: z.string().optional() }).optional();
const bus = z.looseObject({ cluster: z.string().optional(), user: z.string().optional() }).optional();

const anything = z.unknown().meta({ nullable: true }).optional();

/** Fields that are stored whole, whatever they hold. Naming them lets the API server refuse a misspelt one. */
function unchecked(names: string): Record<never, z.ZodType> {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, anything]));
}

const renewBefore = z.string().optional();
const authority = z.object({
  ca: z
    .object({
      duration: z.string().default(CA_DURATION),
      renewBefore,
      customIssuer: z.string().optional().describe('A CA Issuer of your own, to use in place of the built-in one.'),
    })
    .prefault({}),
  cert: z.object({ duration: z.string().default('43800h'), renewBefore }).prefault({}),
});

// This schema has every field of openstack-operator's, and few limits on their values, so that one bad template does not
// make the whole control plane unreadable. What a template may hold is in template-rules.ts.
const brokerTemplate = z.object({
  ...unchecked('affinity skipPostDeploySteps tolerations'),
  podOverride: z.object(unchecked('services')).optional(),
  rabbitmq: z
    .object(unchecked('additionalConfig additionalPlugins advancedConfig envConfig erlangInetConfig'))
    .optional(),
  secretBackend: z.object(unchecked('externalSecret vault')).optional(),
  service: z.object(unchecked('annotations ipFamilyPolicy labels type')).optional(),
  tls: z.object(unchecked('caSecretName disableNonTLSListeners secretName')).optional(),
  replicas: z.int().min(0).default(1),
  delayStartSeconds: z.int().min(0).default(30),
  terminationGracePeriodSeconds: z.int().min(0).default(60),
  resources: z
    .object({ ...unchecked('claims'), limits: anything, requests: anything })
    .default({ requests: { cpu: '1000m', memory: '2Gi' }, limits: { cpu: '2000m', memory: '2Gi' } }),
  persistence: z
    .object({ storage: z.union([z.int(), z.string()]).default('10Gi'), storageClassName: z.string().optional() })
    .optional(),
  nodeSelector,
  topologyRef,
  queueType: z.string().optional(),
  targetVersion: z.string().optional(),
  override: z.object({ ...unchecked('service'), statefulSet: z.looseObject({}).optional() }).optional(),
});

export const OpenStackControlPlane = defineResource({
  apiVersion: 'core.openstack.org/v1beta1',
  kind: 'OpenStackControlPlane',
  plural: 'openstackcontrolplanes',
  shortNames: ['osctlplane', 'osctlplanes', 'oscp', 'oscps'],
  description: 'An OpenStack control plane. Its CAs, brokers and client are deployed; other sections are only stored.',
  columns: conditionColumns,
  spec: z.object({
    ...unchecked(`applicationCredential barbican cinder designate dns extraMounts galera glance heat horizon ironic manila
      memcached neutron nova octavia ovn placement redis swift telemetry watcher`),
    secret: z.string(),
    storageClass: z.string().describe('For brokers whose template names none.'),
    nodeSelector,
    topologyRef,
    messagingBus: bus,
    notificationsBus: bus,
    notificationsBusInstance: z.string().optional().describe('The old spelling of notificationsBus.cluster.'),
    keystone: z.looseObject({ enabled }).optional().describe('The client is deployed while Keystone is enabled.'),
    openstackclient: z.looseObject({ template: clientTemplate.optional() }).optional(),
    rabbitmq: z
      .object({
        enabled,
        templates: z
          // Without the default, the API server would drop a template whose value is null, and its broker would be
          // deleted.
          .record(z.string(), brokerTemplate.prefault({}))
          .optional()
          .describe(
            'One broker for each entry. Removing an entry deletes its broker, unless none is left or another is added with it.',
          ),
      })
      .optional(),
    tls: z
      .object({
        ingress: authority.extend({ enabled }).prefault({}),
        podLevel: z
          .object({
            enabled,
            internal: authority.prefault({}),
            libvirt: authority.prefault({}),
            ovn: authority.prefault({}),
          })
          .prefault({}),
        caBundleSecretName: z.string().optional().describe('A Secret of further CAs to trust.'),
      })
      .prefault({}),
  }),
  status: z.looseObject({
    conditions: conditionsSchema,
    deployedVersion: z.string(),
    containerImages: imagesSchema,
    tls: z.object({
      caBundleSecretName: z.string().optional(),
      caList: z.array(z.object({ name: z.string(), expires: z.string() })).optional(),
    }),
  }),
});

export type Plane = ObjectOf<typeof OpenStackControlPlane>;
export type PlaneSpec = Plane['spec'];
export type BrokerTemplate = z.output<typeof brokerTemplate>;
export type AuthoritySettings = z.output<typeof authority>;

/** The brokers that should exist, in name order. */
export function templatesOf({ rabbitmq }: PlaneSpec): Map<string, BrokerTemplate> {
  const templates = Object.entries((rabbitmq?.enabled && rabbitmq.templates) || {});
  return new Map(templates.toSorted(([a], [b]) => (a < b ? -1 : 1)));
}

/** A child's own selector wins even when it is empty. That is how a child opts out of the control plane's. */
export function nodeSelectorFor(
  child: Pick<PlaneSpec, 'nodeSelector'>,
  { nodeSelector: inherited = {} }: PlaneSpec,
): PlaneSpec['nodeSelector'] {
  return child.nodeSelector ?? (Object.keys(inherited).length > 0 ? inherited : undefined);
}
