// Takes the primary of the `ha` layout away, and times how long an edit then takes to be served.
import assert from 'node:assert/strict';
import { Zone } from '../../src/controllers/designate/resources.ts';
import { cloud } from './cloud.ts';
import { kube, kubectl, settled } from './cluster.ts';
import { namespace as objectsNamespace } from './designate.ts';
import type { Release } from './helm-release.ts';

const CLI = 'REDISCLI_AUTH=$REDIS_PASSWORD valkey-cli';
/** A member's containers share their processes, so one shell reaches its Valkey and its Sentinel. */
const pidAt = (port: number) => `$(${CLI} -p ${port} info server | tr -d '\\r' | sed -n 's/^process_id://p')`;

let ttl = 1000;

export function failoversOf({ namespace, pods, rolledOut }: Release) {
  const shell = (pod: string, script: string) =>
    kubectl('exec', `--namespace=${namespace}`, pod, '--container=sentinel', '--', 'sh', '-c', script);

  /** Waits until one member is the primary, both others follow it, and every Sentinel says so. */
  async function primary() {
    await rolledOut();
    let found: string;
    await settled(namespace, async () => {
      const names = (await pods('sentinel')).map(({ metadata }) => metadata.name);
      const ask = `${CLI} info replication; ${CLI} -p 26379 info sentinel; ${CLI} -p 26379 sentinel replicas evenkeel`;
      const answers = await Promise.all(names.map((name) => shell(name, ask).catch(String)));
      found = names.find((_, index) => /role:master.*state=online.*state=online/s.test(answers[index]!))!;
      const named = new Set(answers.map((answer) => /status=ok,address=([^,]+)/.exec(answer)?.[1]));
      const isCalm = named.size === 1 && !answers.some((answer) => /s_down|disconnected|sentinel_tilt:1/.test(answer));
      return !(found && isCalm) && answers.join('\n');
    });
    return found!;
  }

  /** Returns how long it was from the start of `harm` until the cloud had an edit that was made after it. */
  async function timed(harm: () => Promise<unknown>) {
    const began = performance.now();
    await harm();
    await kube.patch(Zone, { name: 'shop', namespace: objectsNamespace }, { spec: { ttl: ++ttl } });
    await settled(namespace, async () => (await cloud.zones())['shop.example.'] !== ttl && 'The edit was not served');
    return `an edit was served after ${((performance.now() - began) / 1000).toFixed(1)} s`;
  }

  return {
    /** Its container restarts at once, with no data. */
    async killed() {
      const pod = await primary();
      const pid = await shell(pod, `echo ${pidAt(6379)}`);
      return timed(() => shell(pod, `kill -KILL ${pid}`));
    },

    /** Its pod comes back with another address, and with nothing that it knew. */
    async deleted() {
      const pod = await primary();
      const pids = await shell(pod, `echo ${pidAt(6379)} ${pidAt(26_379)}`);
      return timed(async () => {
        // Even with no grace period, they would go on answering until the kubelet gets to them.
        await shell(pod, `kill -STOP ${pids}`);
        await kubectl('delete', 'pod', `--namespace=${namespace}`, pod, '--force', '--grace-period=0');
      });
    },

    /** With its Sentinel, as when a node hangs: connections stay open, and nothing answers. */
    async frozen() {
      const pod = await primary();
      const pids = await shell(pod, `echo ${pidAt(6379)} ${pidAt(26_379)}`);
      const note = await timed(() => shell(pod, `kill -STOP ${pids}`));
      const others = (await pods('sentinel')).map(({ metadata }) => metadata.name).filter((name) => name !== pod);
      const roles = await Promise.all(others.map((name) => shell(name, `${CLI} role`)));
      assert.match(roles.join(''), /^master$/m);
      // The liveness probes may have replaced them by now.
      await shell(pod, `kill -CONT ${pids}`).catch(() => undefined);
      return note;
    },
  };
}
