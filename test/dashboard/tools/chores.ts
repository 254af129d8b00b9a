// Controllers that get into trouble when they are asked to.
import { existsSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { getHeapStatistics } from 'node:v8';
import { ConfigMap, defineController, defineResource, Deployment, Secret, select, waiting } from 'evenkeel';
import { z } from 'zod';

export const Chore = defineResource({
  apiVersion: 'test.example.com/v1',
  kind: 'Chore',
  spec: z.object({
    /** A run lasts for as long as this file is there. */
    heldBy: z.string().optional(),
    fillsMemory: z.boolean().optional(),
    waits: z.boolean().optional(),
    deploys: z.boolean().optional(),
    secrets: z.int().default(0),
  }),
});

const ballast: number[][] = [];

const chores = defineController({
  resource: Chore,
  owns: [Deployment],
  reads: [Secret],
  settings: z.object({ EDITION: z.string().default('first') }),
  async reconcile({ metadata: { name }, spec }, ctx) {
    while (spec.heldBy && existsSync(spec.heldBy)) await setTimeout(50);
    const shareKept = () => (ballast.length * 2 ** 20) / getHeapStatistics().heap_size_limit;
    while (spec.fillsMemory && shareKept() < 0.61) ballast.push(Array.from({ length: 2 ** 17 }, () => 1));
    for (let index = 0; index < spec.secrets; index++) await ctx.get(Secret, `${name}-${index}`);
    if (spec.deploys) {
      const template = { metadata: { labels: { name } }, spec: { containers: [{ name, image: 'none' }] } };
      await ctx.apply(Deployment, {
        metadata: { name },
        spec: { replicas: 1, selector: { matchLabels: { name } }, template },
      });
    }
    return spec.waits ? waiting({ reason: 'NoVolunteer', message: 'Nobody has offered' }) : undefined;
  },
});

export const NOTED = { noted: 'true' };
const NotedSecret = select(Secret, { labels: NOTED });

/** Its kind has no conditions. It fails with the text of `fault`, and its cleanup with that of `sticks`. */
const notes = defineController({
  name: 'note',
  resource: select(ConfigMap, { labels: NOTED }),
  reads: [NotedSecret],
  finalizeOnLeave: true,
  async reconcile({ metadata, data }, ctx) {
    await ctx.get(NotedSecret, metadata.name);
    if (data?.fault) throw new Error(data.fault);
  },
  finalize({ data }) {
    if (data?.sticks) throw new Error(data.sticks);
  },
});

export default [chores, notes];
