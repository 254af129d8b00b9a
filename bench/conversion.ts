// Lists of 5,000 objects that are stored in v1: as they are, converted by the engine, and converted by its webhook.
import { join } from 'node:path';
import type { Kind } from 'evenkeel';
import { startCluster } from 'evenkeel/testing';
import { until } from '../src/testing/wait.ts';
import { releases } from '../test/versions/fixtures.ts';
import { inParallel, quiet, type Report } from './harness.ts';

const COUNT = 5000;
const GROUP = 'bench.example.com';

export default async function conversion(report: Report): Promise<void> {
  const { V1, V2, both, later } = releases(GROUP);
  const Box = both();
  const cluster = await startCluster({ controllers: later(Box), controllerManager: false });
  try {
    await inParallel(COUNT, 16, (index) =>
      cluster.create(V1, { metadata: { name: `box-${index}`, namespace: 'default' }, spec: { address: `h:${index}` } }),
    );
    const args = [join(import.meta.dirname, '../test/versions/box.ts'), '--webhook-url', 'https://127.0.0.1:0'];
    const gateway = await cluster.spawn('gateway', args, { GROUP, RELEASE: '2' }).ready();
    const time = async (work: string, kind: Kind): Promise<void> => {
      const startedAt = performance.now();
      const { length } = await cluster.list(kind);
      if (length !== COUNT) throw new Error(`The list has ${length} objects`);
      report.add(work, 'ms', performance.now() - startedAt);
    };
    // The API server calls the webhook once for each object. The first list also competes with filling its cache of v2.
    await until(
      () => cluster.get(V2, { name: 'box-0', namespace: 'default' }).catch(() => false),
      () => 'The API server does not call the webhook',
    );
    await time('First list of 5,000 through the webhook', V2);
    for (let round = 0; round < report.rounds; round++) {
      await quiet(cluster.controlPlane.apiServerPid, gateway.pid);
      await time('List of 5,000, no conversion', V1);
      await time('List of 5,000, converted by the engine', Box);
      await time('List of 5,000 through the webhook', V2);
    }
  } finally {
    await cluster.stop();
  }
}
