// Users who go on working while an install is disturbed.
import { setTimeout } from 'node:timers/promises';
import { Zone } from '../../src/controllers/designate/resources.ts';
import { hasStatus, messageOf } from '../../src/model/resource/errors.ts';
import { until } from '../../src/testing/wait.ts';
import { cloud } from './cloud.ts';
import { kube, settled } from './cluster.ts';
import { admit, notReady, zoneOf } from './designate.ts';

const CLIENTS = 4;
/** The pauses leave a machine with two cores enough to start pods with. */
const CLIENT_PAUSE_MS = 50;
const EDITOR_PAUSE_MS = 1000;
/** A Zone is edited when this many more have been created, by which time it has usually been run. */
const EDIT_LAG = 2;

let zones = 0;

/**
 * Runs `disturb` while four clients ask for admissions, and an editor creates Zones and edits each of them once. No later
 * edit can therefore hide a lost one. It resolves once the cloud has every edit, and says which requests failed.
 */
export async function underTraffic(home: string, disturb: () => Promise<unknown>) {
  const failures: string[] = [];
  const wanted = new Map<string, number>();
  let [going, requests, edits] = [true, 0, 0];

  async function succeeds(request: () => Promise<unknown>) {
    requests++;
    try {
      await request();
      return true;
    } catch (error) {
      failures.push(`${new Date().toISOString()} ${messageOf(error)}`);
      return false;
    }
  }
  async function client() {
    while (going) {
      // The validating hook lists its namespace's Zones, so beside the editor's each review would cost more than the last.
      await succeeds(() => admit('default'));
      await setTimeout(CLIENT_PAUSE_MS);
    }
  }
  /** A refused write is sent again, as a pipeline would. */
  async function write(name: string, ttl: number, request: () => Promise<unknown>) {
    await until(
      () => succeeds(request),
      () => failures.at(-1)!,
      { timeoutMs: 120_000 },
    );
    wanted.set(`${name}.example.`, ttl);
    edits++;
  }
  async function editor() {
    const unedited: string[] = [];
    while (going) {
      const name = `edited-${zones++}`;
      const create = () => kube.create(Zone, zoneOf(name, { ttl: 100 }));
      await write(name, 100, () => create().catch((error) => hasStatus(error, 409) || Promise.reject(error)));
      if (unedited.push(name) > EDIT_LAG) {
        const { metadata } = zoneOf(unedited.shift()!);
        await write(metadata.name, 200, () => kube.patch(Zone, metadata, { spec: { ttl: 200 } }));
      }
      await setTimeout(EDITOR_PAUSE_MS);
    }
  }

  await Promise.all([...Array.from({ length: CLIENTS }, client), editor(), disturb().finally(() => (going = false))]);
  await settled(home, async () => {
    const held = await cloud.zones();
    const lost = [...wanted].find(([domain, ttl]) => held[domain] !== ttl);
    return lost ? `${lost[0]} has the TTL ${held[lost[0]]}, and not ${lost[1]}` : notReady(Zone);
  });
  return {
    failures,
    summary: `${failures.length} of ${requests} admissions failed, and none of ${edits} edits was lost`,
  };
}
