import { z } from 'zod';

/** The variable that gives each image its default. */
export const IMAGE_VARIABLES = {
  rabbitmqImage: 'RELATED_IMAGE_RABBITMQ_IMAGE_URL_DEFAULT',
  openstackClientImage: 'RELATED_IMAGE_OPENSTACK_CLIENT_IMAGE_URL_DEFAULT',
} as const;

export type ImageName = keyof typeof IMAGE_VARIABLES;

export const settings = z.object({
  OPENSTACK_RELEASE_VERSION: z.string().default('0.0.1').describe('The release that this operator offers.'),
  [IMAGE_VARIABLES.rabbitmqImage]: z.string().optional().describe('The RabbitMQ image of that release.'),
  [IMAGE_VARIABLES.openstackClientImage]: z.string().optional().describe('The client image of that release.'),
  OPENSTACK_CLUSTER_DOMAIN: z
    .hostname()
    .default('cluster.local')
    .describe("The cluster's DNS domain, for the names in broker certificates."),
});

export type Settings = z.output<typeof settings>;
