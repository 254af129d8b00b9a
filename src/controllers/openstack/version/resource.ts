import { defineResource, type ObjectOf } from 'evenkeel';
import { z } from 'zod';
import { conditionsSchema } from '../conditions.ts';

export const VERSION_FINALIZER = 'openstack.org/openstackversion';
export const SKIP_IMAGE_CHECK = 'core.openstack.org/skip-custom-images-validation';

/** Loose, since the images of the services that are not managed here must be kept. */
export const imagesSchema = z.looseObject({
  rabbitmqImage: z.string().optional(),
  openstackClientImage: z.string().optional(),
});
export const serviceDefaults = z.looseObject({ rabbitmqVersion: z.string().optional() });

export const OpenStackVersion = defineResource({
  apiVersion: 'core.openstack.org/v1beta1',
  kind: 'OpenStackVersion',
  plural: 'openstackversions',
  shortNames: ['osv', 'osvs'],
  description: 'The release that the control plane of the same name runs, and its images.',
  columns: [
    { name: 'Target Version', jsonPath: '.spec.targetVersion' },
    { name: 'Available Version', jsonPath: '.status.availableVersion' },
    { name: 'Deployed Version', jsonPath: '.status.deployedVersion' },
  ],
  spec: z.object({
    targetVersion: z.string().default('').describe('The release to run. Changing it starts a minor update.'),
    customContainerImages: imagesSchema.optional().describe("Images to use in place of the release's own."),
  }),
  status: z.object({
    conditions: conditionsSchema,
    availableVersion: z.string(),
    deployedVersion: z.string(),
    containerImages: imagesSchema,
    containerImageVersionDefaults: z.record(z.string(), imagesSchema),
    trackedCustomImages: z.record(z.string(), imagesSchema),
    serviceDefaults,
    availableServiceDefaults: z.record(z.string(), serviceDefaults),
  }),
});

export type Version = ObjectOf<typeof OpenStackVersion>;
export type VersionStatus = NonNullable<Version['status']>;
export type Images = z.output<typeof imagesSchema>;
