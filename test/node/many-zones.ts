import { setTimeout } from 'node:timers/promises';
import { Zone } from '../../src/controllers/designate/resources.ts';
import { cloud } from './cloud.ts';
import { assertNoRestart, kube, kubectl, podsIn, settled } from './cluster.ts';
import { namespace, notReady, zoneOf } from './designate.ts';

/** Each declared Zone has the API server search all Zones for its rivals, so the rest are mirrors. */
const DECLARED = 100;
const WRITERS = 4;
const POLL_MS = 15_000;

/** Takes `count` more Zones to Ready, and returns the most memory that each pod's container has held. */
export async function convergeMany(home: string, count: number) {
  const declared = Math.min(count, DECLARED);
  const total = Object.keys(await cloud.zones()).length + count;
  const names = Array.from({ length: declared }, (_, index) => `many-${index}`).values();
  const write = async () => {
    for (const name of names) await kube.create(Zone, zoneOf(name));
  };
  await Promise.all(Array.from({ length: WRITERS }, write));
  await settled(home, () => notReady(Zone));
  await cloud.seed(count - declared);

  // Listing them all is as much work as a poll, so it waits until one page says that they are all there.
  const firstPage = `--raw=/apis/${Zone.apiVersion}/namespaces/${namespace}/zones?limit=1`;
  const problem = async () => {
    await setTimeout(POLL_MS);
    await assertNoRestart(home);
    const stored = 1 + JSON.parse(await kubectl('get', firstPage)).metadata.remainingItemCount;
    return stored === total ? notReady(Zone) : `There are ${stored} of ${total} Zones`;
  };
  await settled(home, problem, 30 * 60_000);

  const peaks = (await podsIn(home)).map(async ({ metadata, spec }) => {
    const status = await kubectl('exec', metadata.name, `--namespace=${home}`, '--', 'cat', '/proc/1/status');
    const peak = Math.round(Number(/VmHWM:\s*(\d+)/.exec(status)![1]) / 1024);
    return `${spec.containers[0].name} ${peak} MiB of ${spec.containers[0].resources.limits.memory}`;
  });
  const held = await Promise.all(peaks);
  await assertNoRestart(home);
  return `${declared} declared and ${count - declared} mirrored, with no restart. Peak memory: ${held.join(', ')}`;
}
