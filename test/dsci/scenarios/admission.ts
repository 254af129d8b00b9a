import { messageOf } from 'evenkeel';
import { expect, test } from 'vitest';
import { DSCInitialization } from '../../../src/controllers/dsci/index.ts';
import { DataScienceCluster } from '../../../src/controllers/dsci/kinds.ts';
import { issueCa } from '../../../src/toolkit/pki/issue.ts';
import type { World } from './world.ts';

const verdictOn = (request: Promise<unknown>) => request.then(() => 'allowed', messageOf);

export function admissionScenarios(world: World) {
  const { versions, crds, dataScienceClusterCrd } = world.flavour;
  const patch = (spec: object) => verdictOn(world.cluster.patch(DSCInitialization, world, { spec }));

  if (crds.length === 0) {
    test('the schema alone holds the rules on namespaces and newer monitoring', async () => {
      expect(await verdictOn(world.create({ app: 'Not_A_Label' }))).toMatch('spec.applicationsNamespace');
      expect(await verdictOn(world.create({ mon: 'a'.repeat(64) }))).toMatch('spec.monitoring.namespace');
      await world.cluster.create(DSCInitialization, { metadata: { name: world.name } } as any);
      expect(await patch({ applicationsNamespace: 'moved' })).toMatch('is immutable');
      expect(await patch({ monitoring: { namespace: '' } })).toBe('allowed');

      for (const [monitoring, problem] of [
        [{ namespace: 'moved' }, 'is immutable'],
        [{ alerting: {} }, 'alerting needs metrics.storage'],
        [{ metrics: { replicas: 2 } }, 'replicas needs storage'],
        [{ collectorReplicas: 1 }, 'collectorReplicas needs'],
        [{ collectorReplicas: 0, traces: {} }, 'greater than or equal to 1'],
        [{ traces: { storage: { backend: 's3' } } }, 'need a secret'],
      ] as const) {
        expect(await patch({ monitoring })).toMatch(problem);
      }
      const monitoring = {
        alerting: {},
        collectorReplicas: 1,
        metrics: { replicas: 2, storage: { size: '5Gi' } },
        traces: { storage: { backend: 'gcs', secret: 'bucket' } },
      };
      expect(await patch({ monitoring })).toBe('allowed');
      expect((await world.get(DSCInitialization, world.name)).spec.monitoring).toMatchObject(monitoring);
    });
  }

  test('admission denies a second resource, a moved namespace, a bad CA bundle and a delete that is too early', async () => {
    const { cluster } = world;
    // Registering webhooks takes rights that are not the controller's own.
    await world.run({}, { webhooks: true, kubeconfig: cluster.controlPlane.kubeconfig });
    await world.create({ mon: world.mon });
    for (const version of versions) {
      expect(await verdictOn(world.create({}, { name: 'second' }, version))).toMatch(`${world.name} already exists`);
    }
    expect(await patch({ applicationsNamespace: 'moved' })).toMatch('is immutable');
    expect(await patch({ monitoring: { namespace: 'moved' } })).toMatch('is immutable');

    if (versions.includes('v2')) {
      const { cert, key } = await issueCa({ commonName: 'test', lifetime: '1h' });
      const trust = (customCABundle: string, managementState = 'Managed') =>
        patch({ trustedCABundle: { managementState, customCABundle } });
      expect(await trust('hello')).toMatch('customCABundle: holds no PEM certificate');
      expect(await trust(cert + key)).toMatch('block 2 has type');
      expect(await trust(cert.replace(/\n.{8}/, '\n'))).toMatch('damaged');
      expect(await trust(`${cert}\nand more`)).toMatch('text after');
      expect(await trust(`# Ours\n${cert}\n${cert}\n`.replaceAll('\n', '\r\n'))).toBe('allowed');
      expect(await trust('hello', 'Removed')).toBe('allowed');
    }

    const remove = () => verdictOn(cluster.delete(DSCInitialization, world));
    expect(await remove()).toBe('allowed');
    await world.create();
    await cluster.controlPlane.installCrds([dataScienceClusterCrd]);
    const user = await cluster.create(DataScienceCluster, { metadata: { name: 'science' } });
    expect(await remove()).toMatch('DataScienceCluster science depends on it');
    await cluster.delete(DataScienceCluster, user);
    expect(await remove()).toBe('allowed');
  });
}
