import { setTimeout } from 'node:timers/promises';
import { CustomResourceDefinition } from 'evenkeel';
import type { TestCluster } from 'evenkeel/testing';
import { expect } from 'vitest';
import { inParallel } from '../../bench/harness.ts';
import { releases } from './fixtures.ts';

export const crdIn = async (cluster: TestCluster, group: string) =>
  (await cluster.get(CustomResourceDefinition, { name: `boxes.${group}` }))!;

/** Stores Boxes in v1, and remembers what each should hold after every later write. */
export async function storeBoxes(cluster: TestCluster, group: string, count: number) {
  const { V1, V2 } = releases(group);
  const namespace = await cluster.namespace();
  const named = (index: number) => ({ name: `box-${index}`, namespace });
  const expected = Array.from({ length: count }, (_, index) => ({
    note: 'first',
    zone: undefined as string | undefined,
    legacy: `l${index}`,
  }));
  await inParallel(count, 16, (index) =>
    cluster.create(V1, {
      metadata: named(index),
      spec: { address: `h:${index + 1000}`, note: 'first', legacy: `l${index}` },
    }),
  );
  return {
    /** Writes in both versions until `change` is done, and returns how many writes that was. Any failure rejects. */
    async underWrites(change: (betweenWrites: (act: () => Promise<unknown>) => Promise<unknown>) => Promise<unknown>) {
      let [going, writes] = [true, 0];
      let hold: Promise<unknown> = Promise.resolve();
      const latest = new Map<string, Promise<unknown>>();
      const betweenWrites = (act: () => Promise<unknown>) => (hold = Promise.all(latest.values()).then(act));
      // Only every tenth is written, so that the migration has the others to do.
      const write = async (kind, field: 'note' | 'zone') => {
        for (let index = 0; going; index = (index + 10) % count, await setTimeout(20)) {
          const value = `${field}-${writes++}`;
          latest.set(
            field,
            hold.then(() => cluster.patch(kind, named(index), { spec: { [field]: value } })),
          );
          await latest.get(field);
          expected[index]![field] = value;
        }
      };
      await Promise.all([write(V1, 'note'), write(V2, 'zone'), change(betweenWrites).finally(() => (going = false))]);
      return writes;
    },
    async expectWhole(versions = [V1, V2] as any[]) {
      for (const kind of versions) {
        const specs = new Map(
          (await cluster.list(kind, { namespace })).map(({ metadata, spec }: any) => [metadata.name, spec]),
        );
        const wanted = expected.map(({ note, zone, legacy }, index) =>
          kind.apiVersion === V1.apiVersion
            ? { size: 1, note, legacy, address: `h:${index + 1000}` }
            : { size: 1, note, zone, address: { host: 'h', port: index + 1000 } },
        );
        expect(expected.map((_, index) => specs.get(named(index).name))).toEqual(wanted);
      }
    },
  };
}
