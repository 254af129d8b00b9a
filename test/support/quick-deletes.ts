import { setTimeout } from 'node:timers/promises';

/** From several clients at once, creates `count` objects and deletes each within 150 ms. */
export async function quickDeletes(cluster, kind, namespace: string, spec: object, count: number) {
  const indexes = Array.from({ length: count }).keys();
  async function client() {
    for (const index of indexes) {
      const object = await cluster.create(kind, { metadata: { name: `quick-${index}`, namespace }, spec });
      // The pause is the workload: it spreads the deletes over the moment at which the finalizer is added.
      await setTimeout((index * 37) % 150);
      await cluster.delete(kind, object);
    }
  }
  await Promise.all(Array.from({ length: 16 }, client));
}
