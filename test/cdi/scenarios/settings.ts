import { ClusterRole, Service, ValidatingWebhookConfiguration } from 'evenkeel';
import { expect, test } from 'vitest';
import { PriorityClass } from '../../../src/controllers/cdi/kinds.ts';
import { at, type World } from '../world.ts';

export function settingScenarios(world: World) {
  const pods = async () => (await world.deployments()).map(({ spec }) => spec.template.spec);

  test('pull policy, verbosity, pull secrets, placement and replicas come and go with the spec', async () => {
    const specs = async () => (await world.deployments()).map(({ spec }) => spec);
    const before = await specs();
    const tolerations = [{ key: 'storage', operator: 'Exists' }];
    const own = { weight: 9, podAffinityTerm: { topologyKey: 'zone', labelSelector: { matchLabels: { a: 'b' } } } };
    const imagePullSecrets = [{ name: 'registry' }];
    await world.change({
      imagePullPolicy: 'Always',
      config: { logVerbosity: 4, imagePullSecrets },
      infra: {
        nodeSelector: { disk: 'ssd' },
        tolerations,
        affinity: { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [own] } },
        apiServerReplicas: 2,
        uploadProxyReplicas: 0,
      },
    });
    expect((await specs()).map(({ replicas }) => replicas)).toEqual([2, 1, 1]);
    for (const pod of await pods()) {
      expect(pod).toMatchObject({
        imagePullSecrets,
        tolerations,
        nodeSelector: { disk: 'ssd' },
        affinity: { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [own, { weight: 1 }] } },
        containers: [{ imagePullPolicy: 'Always', args: ['-v=4'] }],
      });
    }
    expect((await pods())[1].containers[0].env).toContainEqual({ name: 'PULL_POLICY', value: 'Always' });

    await world.change({
      imagePullPolicy: null,
      config: { logVerbosity: null, imagePullSecrets: null },
      infra: { nodeSelector: { disk: null }, tolerations: null, affinity: null, apiServerReplicas: null },
    });
    expect(await specs()).toEqual(before);
  });

  test('a priority class is used once it exists, and a name that does not is warned of', async () => {
    const classes = async () => (await pods()).map(({ priorityClassName }) => priorityClassName);
    await world.change({ priorityClass: 'storage' });
    expect(await classes()).toEqual([undefined, undefined, undefined]);
    expect((await world.events()).join('\n')).toMatch(/^Warning PriorityClassNotFound PriorityClass storage /m);
    await world.cluster.create(PriorityClass, { metadata: { name: 'storage' }, value: 1000 });
    await expect.poll(classes).toEqual(['storage', 'storage', 'storage']);
    await world.deployed();
  });

  if (!world.isRepeat) {
    test.each([
      ['priority class', /priorityclasses\/storage$/],
      ['marker', /configmaps\/cdi-config$/],
      ['bundle', /cdi\/configmaps(\/.*-bundle)?$/],
    ])('a 500 on reading the %s changes no Deployment, caBundle or phase', async (_what, path) => {
      const state = async () => [await world.generations(), await world.cluster.list(ValidatingWebhookConfiguration)];
      const before = await state();
      {
        using _outage = world.failing(({ verb, url }) => /get|list/.test(verb) && path.test(url.pathname));
        expect((await world.runNow()).result).toBe('failed');
        expect(await world.degraded('ApplyFailed')).toContain('(500)');
        expect((await world.cdi()).status.phase).toBe('Deployed');
        expect(await state()).toEqual(before);
      }
      await world.runNow();
      await world.deployed();
    });
  }

  test("one object's failure is named, and does not stop the others", async () => {
    {
      using _outage = world.failing(({ verb, url }) => verb === 'patch' && url.pathname.endsWith('/cdi-pprof-reader'));
      await world.cluster.delete(ClusterRole, { name: 'cdi-pprof-reader' });
      expect(await world.degraded('ApplyFailed')).toContain('cdi-pprof-reader');
      await world.cluster.delete(Service, at('cdi-uploadproxy'));
      await world.cluster.waitFor(Service, at('cdi-uploadproxy'));
    }
    await world.runNow();
    await world.deployed();
    expect((await world.events()).join('\n')).toMatch(/^Warning CreateResourceFailed .*cdi-pprof-reader/m);
  });

  test('patches of each type apply in the listed order, flags sorted, and all of it stays put', async () => {
    const patch = (type: string, resourceType: string, resourceName: string, body: object) => ({
      type,
      resourceType,
      resourceName,
      patch: JSON.stringify(body),
    });
    const limits = { memory: '1Gi' };
    const patches = [
      patch('merge', 'service', '*', { metadata: { annotations: { order: 'the longer patch, which comes first' } } }),
      patch('merge', '*', 'CDI-API', { metadata: { annotations: { order: 'last' } } }),
      patch('strategic', 'Deployment', 'cdi-deployment', {
        spec: { template: { spec: { containers: [{ name: 'cdi-deployment', resources: { limits } }] } } },
      }),
      patch('json', 'ValidatingWebhookConfiguration', 'cdi-api-validate', [
        { op: 'remove', path: '/metadata/nothing/here' },
        { op: 'add', path: '/webhooks/0/objectSelector/matchLabels/guarded', value: 'yes' },
      ]),
    ];
    await world.change({ customizeComponents: { patches, flags: { controller: { V: '3', b: '', A: 'x' } } } });
    expect((await world.get(Service, at('cdi-api'))).metadata.annotations).toEqual({
      order: 'last',
      'evenkeel.dev/origin': 'cdi CDI.cdi.kubevirt.io/cdi Service/cdi/cdi-api',
      'cdi.kubevirt.io/customizer-identifier': expect.any(String),
    });
    expect((await pods())[1].containers).toMatchObject([
      { args: ['-a', 'x', '-v', '3', '-b'], resources: { limits, requests: { cpu: '100m' } } },
    ]);
    expect((await world.get(ValidatingWebhookConfiguration, { name: 'cdi-api-validate' })).webhooks).toMatchObject([
      { objectSelector: { matchLabels: { guarded: 'yes' } } },
    ]);
    await world.deployed();
    await world.assertQuiet();
  });

  test('a bad patch is named in InvalidSpec and changes nothing', async () => {
    const before = await world.generations();
    const patches = [{ type: 'json', resourceType: '*', resourceName: '*', patch: '[{"op":' }];
    await world.change({ imagePullPolicy: 'Never', customizeComponents: { patches } });
    expect(await world.degraded('InvalidSpec')).toContain('spec.customizeComponents.patches[0]');
    expect(await world.generations()).toEqual(before);

    await world.change({ imagePullPolicy: null, customizeComponents: null });
    expect(Object.keys((await world.get(Service, at('cdi-api'))).metadata.annotations!)).toEqual([
      'evenkeel.dev/origin',
    ]);
    await world.deployed();
  });
}
