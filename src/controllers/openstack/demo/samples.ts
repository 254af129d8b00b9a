import { OpenStackControlPlane } from '../control-plane/resource.ts';
import { KeystoneAPI } from './kinds.ts';

/** The release on offer. No image is ever pulled. */
export function releaseSettings(release: string, rabbitmqVersion?: string): Record<string, string> {
  return {
    OPENSTACK_RELEASE_VERSION: release,
    RELATED_IMAGE_RABBITMQ_IMAGE_URL_DEFAULT: `registry.example/rabbitmq:${release}`,
    RELATED_IMAGE_OPENSTACK_CLIENT_IMAGE_URL_DEFAULT: `registry.example/openstackclient:${release}`,
    ...(rabbitmqVersion && { OPENSTACK_RABBITMQ_VERSION: rabbitmqVersion }),
  };
}

export const controlPlaneSample = {
  apiVersion: OpenStackControlPlane.apiVersion,
  kind: OpenStackControlPlane.kind,
  metadata: { name: 'openstack' },
  spec: {
    secret: 'osp-secret',
    storageClass: 'standard',
    rabbitmq: { templates: { rabbitmq: { replicas: 3 }, 'rabbitmq-cell1': {}, 'rabbitmq-notifications': {} } },
    // Keystone brings the client, and admission allows it only beside these two.
    keystone: {},
    galera: {},
    memcached: {},
  },
};

/** The control plane does not deploy Keystone, so the sample brings its own. */
export const keystoneSample = {
  apiVersion: KeystoneAPI.apiVersion,
  kind: KeystoneAPI.kind,
  metadata: { name: 'keystone' },
  spec: { containerImage: 'registry.example/keystone', databaseInstance: 'openstack', secret: 'osp-secret' },
};
