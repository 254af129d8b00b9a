// Stand-ins for the RabbitMQ and Keystone operators. They report what the real ones would, and run nothing.
import { ConfigMap, defineController, done, Secret, toYaml } from 'evenkeel';
import { KeystoneAPI, RabbitMq } from './kinds.ts';

const simulated = done({ reason: 'Ready', message: 'Simulated by evenkeel: nothing is running' });

export const rabbitMqStandIn = defineController({ resource: RabbitMq, reconcile: () => simulated });

export const keystoneStandIn = defineController({
  resource: KeystoneAPI,
  owns: [ConfigMap, Secret],
  async reconcile({ metadata }, ctx) {
    const cloud = (auth: object): Promise<string> => toYaml([{ clouds: { default: { auth } } }]);
    const url = `https://keystone-internal.${metadata.namespace}.svc:5000`;
    await ctx.apply(ConfigMap, {
      metadata: { name: 'openstack-config' },
      data: { 'clouds.yaml': await cloud({ auth_url: url, username: 'admin', project_name: 'admin' }) },
    });
    await ctx.apply(Secret, {
      metadata: { name: 'openstack-config-secret' },
      stringData: { 'secure.yaml': await cloud({ password: 'simulated' }), cloudrc: `export OS_AUTH_URL=${url}\n` },
    });
    return simulated;
  },
});
