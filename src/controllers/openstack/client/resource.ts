import { defineResource, type ObjectOf } from 'evenkeel';
import { z } from 'zod';
import { conditionColumns, conditionsSchema } from '../conditions.ts';

export const CLIENT_READY = 'OpenStackClientReady';
export const BUNDLE_KEY = 'tls-ca-bundle.pem';

export const clientTemplate = z.looseObject({
  openStackConfigMap: z.string().default('openstack-config').describe('The ConfigMap with clouds.yaml.'),
  openStackConfigSecret: z
    .string()
    .default('openstack-config-secret')
    .describe('The Secret with secure.yaml and cloudrc.'),
  caBundleSecretName: z.string().optional().describe(`A Secret whose ${BUNDLE_KEY} the client trusts.`),
  nodeSelector: z.record(z.string(), z.string()).optional(),
  env: z.array(z.looseObject({ name: z.string(), value: z.string().optional() })).optional(),
});

export const OpenStackClient = defineResource({
  apiVersion: 'client.openstack.org/v1beta1',
  kind: 'OpenStackClient',
  plural: 'openstackclients',
  shortNames: ['osclient', 'osclients'],
  description: 'A pod with the openstack command, signed in to the cloud in its namespace.',
  columns: conditionColumns,
  spec: clientTemplate.extend({ containerImage: z.string().default('') }),
  status: z.object({
    conditions: conditionsSchema,
    podName: z.string(),
    hash: z.record(z.string(), z.string()),
  }),
});

export type Client = ObjectOf<typeof OpenStackClient>;
