import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { startCluster } from 'evenkeel/testing';
import { expect, onTestFinished, test } from 'vitest';
import widgets, { Widget } from '../../examples/widget.ts';
import { startApiProxy } from '../support/api-proxy.ts';
import { queueKey } from '../support/redis-contents.ts';

const REPORT_HEAP = `process.on('SIGUSR2', () => { gc(); console.log('heap ' + process.memoryUsage().heapUsed); });`;
/** A watch that lasts this long resets the engine's backoff, which would otherwise grow to 3 s for each cut. */
const HEALTHY_WATCH_MS = 1200;

test(
  'Redis keys, heap and sockets level off as objects come and go and watches are cut',
  { timeout: 400_000 },
  async () => {
    const cluster = await startCluster({ controllers: widgets });
    onTestFinished(() => cluster.stop());
    using proxy = await startApiProxy(cluster);
    const preload = join(cluster.controlPlane.directory, 'heap.cjs');
    writeFileSync(preload, REPORT_HEAP);
    const env = { KUBECONFIG: proxy.kubeconfig, NODE_OPTIONS: `--expose-gc --require ${preload}` };
    const process = await cluster.spawn('run', ['examples/widget.ts', '--log-level', 'info'], env).ready();
    const heaps = () => [...process.output.matchAll(/heap (\d+)/g)].map((match) => Number(match[1]));
    const patience = { timeout: 120_000, interval: 500 };
    const { client } = cluster.redis;

    const cut = new Set<object>();
    const uncut = () => [...proxy.watches.difference(cut)];
    const sockets: number[] = [];
    for (let wave = 0; wave < 3; wave++) {
      const batches = Array.from({ length: 40 }, (_, batch) =>
        Array.from({ length: 50 }, (_, index) => `w${wave}-${batch}-${index}`),
      );
      for (const [batch, names] of batches.entries()) {
        await Promise.all(
          names.map((name) =>
            cluster.create(Widget, { metadata: { name, namespace: 'default' }, spec: { value: name } }),
          ),
        );
        if (batch % 2) continue;
        await expect.poll(uncut).toHaveLength(2);
        if (batch % 8 === 0) await setTimeout(HEALTHY_WATCH_MS);
        for (const watch of uncut()) {
          watch.cut();
          cut.add(watch);
        }
      }
      await expect.poll(() => client.hlen(queueKey('widget', 'results')), patience).toBe(2000);
      for (const batch of batches)
        await Promise.all(batch.map((name) => cluster.delete(Widget, { name, namespace: 'default' })));
      // What remains is a handful of keys per controller, the latest hundred jobs, and none per object.
      await expect.poll(() => client.dbsize(), patience).toBeLessThan(120);
      await expect
        .poll(async () => (await cluster.controlPlane.kubectl(['get', 'configmaps', '-o', 'name'])).stdout, patience)
        .not.toContain('/w');
      process.signal('SIGUSR2');
      await expect.poll(heaps).toHaveLength(wave + 1);
      sockets.push(await proxy.connections());
    }

    console.log(`After each wave, the heap held ${heaps().join(', ')} bytes, with ${sockets.join(', ')} sockets`);
    expect(cut.size).toBeGreaterThanOrEqual(100);
    expect(Math.max(...sockets)).toBeLessThanOrEqual(40);
    // One wave's leak of even 1 KB an object would show.
    expect(heaps()[2]! - heaps()[1]!).toBeLessThan(2_000_000);
  },
);
