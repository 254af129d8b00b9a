import { setTimeout } from 'node:timers/promises';
import type { TestCluster } from 'evenkeel/testing';
import { EngineProcess } from '../../src/testing/process.ts';
import { writeKubeconfig } from '../support/kubeconfig.ts';
import { startTcpProxy } from '../support/tcp-proxy.ts';
import type { Random } from './random.ts';

export interface Fault {
  kind: FaultKind;
  pid?: number;
  from: number;
  to: number;
}

/** A gateway or worker with its own links to Redis and the API server. It is started again whenever it dies. */
async function startMember(cluster: TestCluster, role: string, { command, module, journal }) {
  const [redis, api] = await Promise.all(
    [cluster.valkey.port, Number(new URL(cluster.controlPlane.server).port)].map(startTcpProxy),
  );
  const env = {
    JOURNAL: journal,
    REDIS_URL: cluster.valkey.url.replace(/\d+$/, `${redis!.port}`),
    KUBECONFIG: writeKubeconfig(cluster, { server: `https://127.0.0.1:${api!.port}` }),
  };
  const start = () => new EngineProcess([role, module, '--port', '0', '--log-level', 'info'], env, undefined, command);
  return { role, redis: redis!, api: api!, process: await start().ready(), start, busy: false };
}

type Member = Awaited<ReturnType<typeof startMember>>;

async function kill(member: Member, forMs: number) {
  await member.process.stop('SIGKILL');
  await setTimeout(forMs / 4);
  member.process = member.start();
}

async function freeze({ process }: Member, forMs: number) {
  process.signal('SIGSTOP');
  await setTimeout(forMs);
  process.signal('SIGCONT');
}

async function stall(link: Member['redis'], forMs: number) {
  link.stall(true);
  await setTimeout(forMs);
  link.stall(false);
}

const memberFaults = {
  'kill worker': ['worker', kill],
  'freeze worker': ['worker', freeze],
  'cut worker from Redis': ['worker', ({ redis }: Member) => redis.cut()],
  'stall worker to Redis': ['worker', ({ redis }: Member, forMs) => stall(redis, forMs)],
  'cut worker from API': ['worker', ({ api }: Member) => api.cut()],
  'stall worker to API': ['worker', ({ api }: Member, forMs) => stall(api, forMs)],
  'kill gateway': ['gateway', kill],
  'freeze gateway': ['gateway', freeze],
  'cut gateway from Redis': ['gateway', ({ redis }: Member) => redis.cut()],
  'stall gateway to Redis': ['gateway', ({ redis }: Member, forMs) => stall(redis, forMs)],
  'cut gateway from API': ['gateway', ({ api }: Member) => api.cut()],
  'stall gateway to API': ['gateway', ({ api }: Member, forMs) => stall(api, forMs)],
} as const;

const serverFaults = {
  'wipe Redis': (cluster: TestCluster) => cluster.redis.client.flushall(),
  'restart Redis': (cluster: TestCluster) => cluster.valkey.start(),
  'restart API server': (cluster: TestCluster) => cluster.controlPlane.restartApiServer(),
};

export type FaultKind = keyof typeof memberFaults | keyof typeof serverFaults;
export const faultKinds = [...Object.keys(memberFaults), ...Object.keys(serverFaults)] as FaultKind[];

/** Two gateways and three workers, and the things that can be done to them. */
export async function startFleet(cluster: TestCluster, setup: { command?: string; module: string; journal: string }) {
  const members = await Promise.all(
    ['gateway', 'gateway', 'worker', 'worker', 'worker'].map((role) => startMember(cluster, role, setup as any)),
  );
  const servers = { Redis: { busy: false }, API: { busy: false } };
  const faults: Fault[] = [];
  return {
    faults,
    /** Resolves when the fault is over. It is skipped if its target is still suffering another. */
    async inflict(kind: FaultKind, random: Random) {
      const forMs = random.between(200, 4000);
      const [role, harm] = memberFaults[kind] ?? [];
      const member = role && random.pick(members.filter((candidate) => candidate.role === role));
      const target = member ?? servers[kind.includes('Redis') ? 'Redis' : 'API'];
      if (target.busy) return;
      target.busy = true;
      const fault = { kind, pid: member?.process.pid, from: Date.now(), to: Infinity };
      faults.push(fault);
      await (member ? harm(member, forMs) : serverFaults[kind](cluster));
      fault.to = Date.now();
      target.busy = false;
    },
    /** Throws, with its output, if a process has died of anything but a kill. */
    healthy: () => Promise.all(members.map(({ process }) => process.ready())),
    async stop() {
      await Promise.all(members.map(({ process }) => process.stop('SIGKILL')));
      for (const { redis, api } of members) [redis, api].forEach((link) => link.close());
    },
  };
}
