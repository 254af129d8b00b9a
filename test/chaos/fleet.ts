import { setTimeout } from 'node:timers/promises';
import type { TestCluster } from 'evenkeel/testing';
import { keySpaceOf } from '../../src/queue/keys.ts';
import { EngineProcess } from '../../src/testing/process.ts';
import { writeKubeconfig } from '../support/kubeconfig.ts';
import type { startRedisCluster } from '../support/redis-cluster.ts';
import { startTcpProxy } from '../support/tcp-proxy.ts';
import type { Random } from './random.ts';

export interface Fault {
  kind: FaultKind | 'start' | 'starved proxies';
  pid?: number;
  from: number;
  to: number;
  /** For a start: the process, if it has that trait. */
  shortLease?: number;
  direct?: number;
}

export interface Setup {
  command: string | undefined;
  module: string;
  journal: string;
  redisCluster: Awaited<ReturnType<typeof startRedisCluster>> | undefined;
}

/** The longest that most faults last. A stall of this length must abort nothing. */
const LONGEST_MS = 5000;
/** One worker has this lease, so that leases end too. The others have the default, which outlasts every fault. */
const SHORT_LEASE = '2s';
/** Its runs end 1.6 s after a renewal was sent. To hear of the next one takes four passes through a proxy. */
const STARVED_MS = 400;
const MEMBERS = [
  { role: 'gateway' },
  { role: 'gateway' },
  { role: 'worker', direct: true },
  { role: 'worker' },
  { role: 'worker', shortLease: true },
];

/** A gateway or worker with its own links to Redis and the API server. It is started again whenever it dies. */
async function startMember(
  cluster: TestCluster,
  { role, direct = false, shortLease = false },
  setup: Setup,
  faults: Fault[],
) {
  const [redis, api] = await Promise.all(
    [cluster.valkey.port, Number(new URL(cluster.controlPlane.server).port)].map(startTcpProxy),
  );
  const env = {
    JOURNAL: setup.journal,
    // The nodes of a cluster announce their own addresses, so no proxy can stand in front of them.
    REDIS_URL:
      setup.redisCluster?.url ?? (direct ? cluster.valkey.url : cluster.valkey.url.replace(/\d+$/, `${redis!.port}`)),
    KUBECONFIG: writeKubeconfig(cluster, { server: `https://127.0.0.1:${api!.port}` }),
    RELEASE: 'r1',
    EVENKEEL_REVISION: '1',
  };
  const args = [
    role,
    setup.module,
    '--port',
    '0',
    '--log-level',
    'info',
    ...(shortLease ? ['--lease', SHORT_LEASE] : []),
  ];
  const logs: EngineProcess[] = [];
  const start = () => {
    const started = new EngineProcess(args, env, undefined, setup.command);
    const { pid } = started;
    const traits = { shortLease: shortLease ? pid : undefined, direct: direct || setup.redisCluster ? pid : undefined };
    faults.push({ kind: 'start', pid, from: Date.now(), to: Date.now(), ...traits });
    return (logs.push(started), started);
  };
  return { role, shortLease, env, logs, redis: redis!, api: api!, process: await start().ready(), start, busy: false };
}

type Member = Awaited<ReturnType<typeof startMember>>;

async function kill(member: Member, forMs: number) {
  await member.process.stop('SIGKILL');
  await setTimeout(forMs / 4);
  member.process = member.start();
}

/** Turns something on, and off again after a while. */
async function during(forMs: number, set: (on: boolean) => unknown) {
  set(true);
  await setTimeout(forMs);
  set(false);
}

const freeze = ({ process }: Member, forMs) => during(forMs, (on) => process.signal(on ? 'SIGSTOP' : 'SIGCONT'));
const stall = (link: 'redis' | 'api') => (member: Member, forMs) => during(forMs, (on) => member[link].stall(on));
const slow = ({ redis }: Member, forMs) => during(forMs, (on) => redis.delay(() => (on ? 100 : 0)));

const memberFaults = {
  'kill worker': ['worker', kill],
  'freeze worker': ['worker', freeze],
  'cut worker from Redis': ['worker', ({ redis }: Member) => redis.cut()],
  'stall worker to Redis': ['worker', stall('redis')],
  'slow worker to Redis': ['worker', slow],
  'cut off worker': ['short lease', ({ redis }: Member) => during(1.5 * LONGEST_MS, (on) => redis.stall(on))],
  'cut worker from API': ['worker', ({ api }: Member) => api.cut()],
  'stall worker to API': ['worker', stall('api')],
  'kill gateway': ['gateway', kill],
  'freeze gateway': ['gateway', freeze],
  'cut gateway from Redis': ['gateway', ({ redis }: Member) => redis.cut()],
  'stall gateway to Redis': ['gateway', stall('redis')],
  'slow gateway to Redis': ['gateway', slow],
  'cut gateway from API': ['gateway', ({ api }: Member) => api.cut()],
  'stall gateway to API': ['gateway', stall('api')],
} as const;

interface World extends Setup {
  cluster: TestCluster;
  members: Member[];
  releases: string[];
}

const primariesOf = async ({ cluster, redisCluster }: World) =>
  (await redisCluster?.primaries()) ?? [{ server: cluster.valkey, admin: cluster.redis.client as any }];

/** Replaces each process in turn, as a Deployment does. Meanwhile the old ones go on, and restart as old ones. */
async function roll({ members, releases }: World, release: string, forMs: number) {
  const revision = releases.push(release);
  for (const member of members.toReversed()) {
    while (member.busy) await setTimeout(50);
    member.busy = true;
    Object.assign(member.env, { RELEASE: release, EVENKEEL_REVISION: `${revision}` });
    const old = member.process;
    member.process = await member.start().ready();
    await setTimeout(forMs / 4);
    await old.stop();
    member.busy = false;
  }
}

/** By kind, what it is done to, of which each suffers one fault at a time, and how. */
const sharedFaults = {
  'wipe Redis': [
    'Redis',
    async (world: World) => Promise.all((await primariesOf(world)).map(({ admin }) => admin.flushall())),
  ],
  'restart Redis': ['Redis', ({ cluster }: World) => cluster.valkey.start()],
  'fail over Redis': [
    'Redis',
    ({ redisCluster }: World) => redisCluster!.failOver(keySpaceOf('evenkeel', 'probe').layout),
  ],
  'stall Redis': [
    'Redis',
    ({ cluster }: World, forMs) => during(forMs, (on) => process.kill(cluster.valkey.pid, on ? 'SIGSTOP' : 'SIGCONT')),
  ],
  'reset Redis': [
    'Redis',
    async (world: World) => {
      for (const { admin } of await primariesOf(world))
        await Promise.all(['pubsub', 'normal'].map((type) => admin.client('KILL', 'TYPE', type)));
    },
  ],
  'restart API server': ['API', ({ cluster }: World) => cluster.controlPlane.restartApiServer()],
  // Each watch has a connection of its own, so they lag by different times.
  'lag watches': [
    'watches',
    ({ members }: World, forMs) =>
      during(LONGEST_MS + forMs, (on) => {
        for (const { role, api } of members)
          if (role === 'gateway') api.delay((connection) => (on ? 1000 + 700 * (connection % 4) : 0));
      }),
  ],
  'roll out': ['releases', (world: World, forMs) => roll(world, `r${world.releases.length + 1}`, forMs)],
  'roll back': ['releases', (world: World, forMs) => roll(world, world.releases.at(-2) ?? 'r0', forMs)],
} as const;

export type FaultKind = keyof typeof memberFaults | keyof typeof sharedFaults;

export function faultKindsFor({ redisCluster }: Pick<Setup, 'redisCluster'>): FaultKind[] {
  const impossible = redisCluster ? /(to|from|restart|stall) Redis|cut off/ : /fail over/;
  return [...Object.keys(memberFaults), ...Object.keys(sharedFaults)].filter(
    (kind) => !impossible.test(kind),
  ) as FaultKind[];
}

/** Two gateways and three workers, and the things that can be done to them. */
export async function startFleet(cluster: TestCluster, setup: Setup) {
  const faults: Fault[] = [];
  const members = await Promise.all(MEMBERS.map((traits) => startMember(cluster, traits, setup, faults)));
  const world = { ...setup, cluster, members, releases: ['r1'] };
  const shared = { Redis: { busy: false }, API: { busy: false }, watches: { busy: false }, releases: { busy: false } };
  // The proxies run in this process, so when it gets no CPU, their connections stall.
  let lastTick = Date.now();
  setInterval(() => {
    if (Date.now() - lastTick > STARVED_MS) faults.push({ kind: 'starved proxies', from: lastTick, to: Date.now() });
    lastTick = Date.now();
  }, 50).unref();
  return {
    faults,
    /** Resolves when the fault is over. It is skipped if its target is still suffering another. */
    async inflict(kind: FaultKind, random: Random) {
      const forMs = random.between(200, LONGEST_MS);
      const [place, harm] = memberFaults[kind] ?? sharedFaults[kind];
      const candidates = members.filter(
        ({ role, shortLease }) => role === place || (shortLease && place === 'short lease'),
      );
      const member = place in shared ? undefined : random.pick(candidates);
      const target = member ?? shared[place];
      if (target.busy) return;
      target.busy = true;
      const fault = { kind, pid: member?.process.pid, from: Date.now(), to: Infinity };
      faults.push(fault);
      await harm(member ?? world, forMs);
      fault.to = Date.now();
      target.busy = false;
    },
    /** Throws, with its output, if a process has died of anything but a kill. */
    healthy: () => Promise.all(members.map(({ process }) => process.ready())),
    output: () =>
      members.flatMap(({ role, logs }) => logs.map(({ pid, output }) => `== ${role} ${pid}\n${output}`)).join('\n'),
    async stop() {
      await Promise.all(members.map(({ process }) => process.stop('SIGKILL')));
      for (const { redis, api } of members) [redis, api].forEach((link) => link.close());
    },
  };
}
