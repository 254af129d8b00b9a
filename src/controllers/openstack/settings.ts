import { z } from 'zod';

/** The variable that gives each image its default. */
export const IMAGE_VARIABLES = {
  rabbitmqImage: 'RELATED_IMAGE_RABBITMQ_IMAGE_URL_DEFAULT',
  openstackClientImage: 'RELATED_IMAGE_OPENSTACK_CLIENT_IMAGE_URL_DEFAULT',
} as const;

export type ImageName = keyof typeof IMAGE_VARIABLES;

/** openstack-operator's own defaults. A release gets them where no variable is set, and it has no image stored. */
export const COMMUNITY_IMAGES: Record<ImageName, string> = {
  rabbitmqImage: 'quay.io/podified-antelope-centos9/openstack-rabbitmq:current-podified',
  openstackClientImage: 'quay.io/podified-antelope-centos9/openstack-openstackclient:current-podified',
};

/** The release on offer until somebody names one. */
export const UNNAMED_RELEASE = '0.0.1';

export const settings = z.object({
  OPENSTACK_RELEASE_VERSION: z.string().default(UNNAMED_RELEASE).describe('The release that this operator offers.'),
  [IMAGE_VARIABLES.rabbitmqImage]: z.string().optional().describe('The RabbitMQ image of that release.'),
  [IMAGE_VARIABLES.openstackClientImage]: z.string().optional().describe('The client image of that release.'),
  OPENSTACK_RABBITMQ_VERSION: z
    .string()
    .regex(/^\d+\.\d+(\.\d+)?$/, 'must be a version such as 4.2')
    .optional()
    .describe("The RabbitMQ version in that release's image, if its tag does not say."),
  OPENSTACK_CLUSTER_DOMAIN: z
    .hostname()
    .default('cluster.local')
    .describe("The cluster's DNS domain, for the names in broker certificates."),
});

export type Settings = z.output<typeof settings>;
