import { CustomResourceDefinition } from 'evenkeel';
import { beforeEach, describe, expect, test } from 'vitest';
import { CDI } from '../../../src/controllers/cdi/index.ts';
import { age, renewed } from '../chains.ts';
import type { World } from '../world.ts';

const preferring = (weight: unknown) => ({
  nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight, preference: {} }] },
});
const custom = { ciphers: ['ECDHE-RSA-AES128-GCM-SHA256'], minTLSVersion: 'VersionTLS12' };

export function schemaScenarios(world: World) {
  const tryOut = (spec: object) =>
    world.cluster.kube.with({ dryRun: true, strict: true }).create(CDI, { metadata: { name: 'trial' }, spec } as any);

  describe('schema', () => {
    beforeEach(() => world.install(), 240_000);

    test("values that CDI's pods could not read are refused by name, and good ones are stored whole", async () => {
      for (const [field, spec] of [
        ['limits.memory', { config: { podResourceRequirements: { limits: { memory: '1GB' } } } }],
        ['podResourceRequirements.limit', { config: { podResourceRequirements: { limit: { memory: '1G' } } } }],
        ['tolerationSeconds', { workload: { tolerations: [{ tolerationSeconds: '60' }] } }],
        ['operater', { infra: { tolerations: [{ operater: 'Exists' }] } }],
        ['weight', { workload: { affinity: preferring('high') } }],
        ['tlsSecurityProfile.type', { config: { tlsSecurityProfile: { type: 'modern' } } }],
        ['custom.ciphers', { config: { tlsSecurityProfile: { custom: { ...custom, ciphers: 'all' } } } }],
      ] as const) {
        await expect.soft(tryOut(spec)).rejects.toThrow(field);
      }
      const placement = { tolerations: [{ operator: 'Exists', tolerationSeconds: 60 }], affinity: preferring(5) };
      const config = {
        podResourceRequirements: { limits: { cpu: 2, memory: '1.5Gi' }, requests: { cpu: '100m' } },
        tlsSecurityProfile: { type: 'Custom', custom, modern: {}, old: null },
      };
      const spec = { infra: placement, workload: placement, config };
      expect(((await tryOut(spec)) as any).spec).toEqual(spec);
    });

    test('such a value that was stored earlier stays, is named, and does not stop the certificates', async () => {
      const { cluster } = world;
      const crd = { name: 'cdis.cdi.kubevirt.io' };
      const { versions } = (await world.get(CustomResourceDefinition, crd)).spec;
      const earlier = structuredClone(versions);
      for (const { schema } of earlier) {
        const anyObject = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
        schema.openAPIV3Schema.properties.spec.properties.config.properties.podResourceRequirements = anyObject;
      }
      const limited = (memory: string) => ({ config: { podResourceRequirements: { limits: { memory } } } });
      await cluster.patch(CustomResourceDefinition, crd, { spec: { versions: earlier } });
      await expect.poll(() => world.edit(limited('1GB'))).toBeDefined();
      const { spec } = await world.cdi();
      await cluster.patch(CustomResourceDefinition, crd, { spec: { versions } });
      await expect.poll(() => tryOut(limited('1GB')).then(Boolean, () => false)).toBe(false);

      expect(await world.degraded('InvalidSpec')).toMatch(/^spec.config.podResourceRequirements.limits.memory: /);
      expect(await renewed(world, await age(world, { signer: 25, target: 20 }))).toHaveLength(7);
      expect((await world.cdi()).spec).toEqual(spec);
      await world.edit(limited('1G'));
      await world.deployed();
    });
  });
}
