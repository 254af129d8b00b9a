import { ConfigMap, defineController, defineResource, ReconcileError, Secret } from 'evenkeel';
import { z } from 'zod';

export const Lamp = defineResource({
  apiVersion: 'test.example.com/v1',
  kind: 'Lamp',
  spec: z.object({
    colour: z.string().default('white'),
    fuse: z.string().optional(),
    fault: z.string().optional(),
    reason: z.string().optional(),
  }),
});

export const Grid = defineResource({
  apiVersion: 'test.example.com/v1',
  kind: 'Grid',
  scope: 'Cluster',
  spec: z.object({ volts: z.int().default(230) }),
});

/** Owns a ConfigMap, needs the Secret that `fuse` names, and fails for good with the text of `fault`. */
const lampController = defineController({
  resource: Lamp,
  owns: [ConfigMap],
  reads: [Secret],
  async reconcile({ metadata, spec }, ctx) {
    if (spec.fault)
      throw new ReconcileError({
        reason: spec.reason ?? 'Faulty',
        message: spec.fault,
        field: 'spec.fault',
        permanent: true,
      });
    if (spec.fuse && !(await ctx.get(Secret, spec.fuse))) {
      throw new ReconcileError({ reason: 'NoFuse', message: `There is no Secret ${spec.fuse}` });
    }
    await ctx.apply(ConfigMap, { metadata: { name: metadata.name }, data: { colour: spec.colour } });
  },
});

const gridController = defineController({ resource: Grid, every: '1h', reconcile() {} });

export default [lampController, gridController];
