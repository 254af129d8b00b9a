// npm run chaos -- [--seed TEXT] [--rounds N] [--seconds N] [--cluster] [--without SAFEGUARD]
//
// Each round makes changes and faults at once, lets everything heal, and checks the history. Checking only at the end
// would prove little, as a resync in a later round would repair what an earlier one lost.
import { copyFileSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Namespace } from 'evenkeel';
import { startCluster } from 'evenkeel/testing';
import { createLogger } from '../../src/engine/logger.ts';
import { keyOf } from '../../src/model/resource/object.ts';
import { RedisConnection } from '../../src/queue/connection.ts';
import { WorkQueue } from '../../src/queue/work-queue.ts';
import { probeModule, runsIn } from '../support/journal.ts';
import probes from '../support/probe.ts';
import { startRedisCluster } from '../support/redis-cluster.ts';
import { queueKey } from '../support/redis-contents.ts';
import { checkJournal, checkState, historyOf, type Violation } from './checker.ts';
import { type FaultKind, faultKindsFor, startFleet } from './fleet.ts';
import { randomFrom } from './random.ts';
import { buildWithout, safeguards } from './safeguards.ts';
import { copiesNamespace, end, type Life, live, namespaces, plan, raisePool } from './workload.ts';

const OBJECTS_PER_SECOND = 21;
const FAULTS_PER_SECOND = 3;
const POOL_EVERY_MS = 1500;
/**
 * How long violations may stay the same before they count. A worker that was killed behind a proxy keeps its objects
 * for its lease, and the garbage collector backs off after a restart.
 */
const PATIENCE_MS = { engine: 45_000, collector: 120_000 };
/** Longer than any object's period, so that no timer but a retry is ever brought forward. */
const HASTENED_RETRY_MS = 1500;

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: `${Date.now()}` },
    rounds: { type: 'string', default: '8' },
    seconds: { type: 'string', default: '8' },
    cluster: { type: 'boolean' },
    without: { type: 'string' },
  },
});
const { seed, without } = values;
const seconds = Number(values.seconds);
const removed = without === undefined ? undefined : safeguards[without];
if (without && !removed) {
  console.error(`There is no safeguard "${without}". Choose from: ${Object.keys(safeguards).join(', ')}.`);
  process.exit(1);
}

const cluster = await startCluster({ controllers: probes });
for (const name of [...namespaces, copiesNamespace]) await cluster.create(Namespace, { metadata: { name } });
await raisePool(cluster);
const { directory } = cluster.controlPlane;
const journal = join(directory, 'journal');
const redisCluster = values.cluster ? await startRedisCluster(directory) : undefined;
const settings = { url: (redisCluster ?? cluster.valkey).url, prefix: 'evenkeel' };
const queue = new WorkQueue(new RedisConnection(settings, await createLogger({ level: 'silent' })), probes);
const fleet = await startFleet(cluster, {
  journal,
  redisCluster,
  module: probeModule,
  command: removed && buildWithout(removed, join(directory, 'build')),
});
const lives: Life[] = [];

async function round(number: number): Promise<void> {
  const random = randomFrom(`${seed}/${number}`);
  // A few kinds at a time, so that some rounds have no pass over every object to hide behind.
  const kinds: FaultKind[] =
    removed?.faults ??
    faultKindsFor({ redisCluster }).filter((kind) => random.chance(/^(wipe|restart|fail|roll)/.test(kind) ? 0.2 : 0.7));
  const atSomePoint = (name: string, act: (random: ReturnType<typeof randomFrom>) => Promise<void>, fromMs = 0) =>
    setTimeout(random.between(fromMs, 1000 * seconds)).then(() => act(randomFrom(`${seed}/${name}`)));

  // An overlap needs long runs, which are under way by the time that the fault comes.
  const slow = removed?.breaks === 'overlap';
  const earlier = lives.filter(
    ({ deleted, spec }) => !deleted && (spec.periodMs || spec.pool !== undefined || random.chance(0.6)),
  );
  const born = Array.from({ length: OBJECTS_PER_SECOND * seconds }, (_, index) =>
    plan(`r${number}-${index}`, random, { slow }),
  );
  lives.push(...born);
  const endsAt = Date.now() + 1000 * seconds;
  const keepRaisingPool = async () => {
    while (Date.now() < endsAt) await setTimeout(POOL_EVERY_MS).then(() => raisePool(cluster));
  };
  await Promise.all([
    keepRaisingPool(),
    ...earlier.map((life) => atSomePoint(life.name, () => end(cluster, life))),
    ...born.map((life) => atSomePoint(life.name, (own) => live(cluster, life, own))),
    ...Array.from({ length: kinds.length > 0 ? FAULTS_PER_SECOND * seconds : 0 }, (_, index) =>
      atSomePoint(`fault ${number}/${index}`, (own) => fleet.inflict(own.pick(kinds), own), slow ? 500 * seconds : 0),
    ),
  ]);
}

/**
 * The failures of an outage count towards an object's backoff, so a few more on purpose can put its retry minutes away.
 * This only moves a retry that Redis has, so one that was lost stays lost.
 */
async function hastenRetry(key: string): Promise<void> {
  if ((await queue.inspect.stateOf(key)).last?.result !== 'failed') return;
  await queue.redis.client.zadd(queueKey(probes.name, 'timers'), 'XX', 'LT', Date.now() + HASTENED_RETRY_MS, key);
}

async function violationsOnceHealed(): Promise<Violation[]> {
  const calmSince = Date.now();
  await fleet.healthy();
  let fewest = { count: Infinity, at: 0 };
  for (;;) {
    const violations = await checkState(cluster, queue, lives, journal, calmSince);
    if (violations.length < fewest.count) fewest = { count: violations.length, at: Date.now() };
    const patienceMs = PATIENCE_MS[violations.every(({ rule }) => rule === 'orphan') ? 'collector' : 'engine'];
    if (violations.length === 0 || Date.now() - fewest.at > patienceMs)
      return [...violations, ...checkJournal(journal, fleet.faults).violations];
    await Promise.all(violations.map(({ key }) => hastenRetry(key)));
    await setTimeout(2000);
  }
}

/** Keeps all that is known of a run that failed, and says where. */
async function keepEvidence(violations: Violation[]): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'evenkeel-chaos-'));
  const reports = violations.map(async ({ key, rule, detail }) => {
    const life = lives.find((candidate) => keyOf(candidate) === key)!;
    const queued = JSON.stringify([await queue.inspect.stateOf(key), await queue.inspect.historyOf(key)]);
    return `Seed ${seed}: ${rule} for ${key}: ${detail}\n${historyOf(life, journal, fleet.faults)}\nIn Redis: ${queued}`;
  });
  writeFileSync(join(folder, 'violations.txt'), (await Promise.all(reports)).join('\n\n'));
  writeFileSync(join(folder, 'processes.log'), fleet.output());
  copyFileSync(journal, join(folder, 'journal'));
  for (const { key, rule, detail } of violations.slice(0, 10))
    console.log(`Seed ${seed}: ${rule} for ${key}: ${detail}`);
  console.log(`Each violation's history, the journal and every process's output are in ${folder}`);
}

let violations: Violation[] = [];
const isCaught = () => violations.some(({ rule }) => rule === removed?.breaks);
try {
  for (let number = 1; number <= Number(values.rounds) && violations.length === 0; number++) {
    await round(number);
    violations = await violationsOnceHealed();
    const changes = lives.reduce((sum, { steps }) => sum + steps.length, 0);
    const faults = fleet.faults.filter(({ kind }) => kind !== 'start' && kind !== 'starved proxies').length;
    const rolls = ['roll out', 'roll back'].map((name) => fleet.faults.filter(({ kind }) => kind === name).length);
    const { excused, aborted } = checkJournal(journal, fleet.faults);
    console.log(
      `seed ${seed}, round ${number}: ${changes} changes, ${faults} faults (${rolls[0]} rollouts, ${rolls[1]} rollbacks), ${runsIn(journal).length} runs, ${aborted} aborted, ${excused} overlaps after a freeze or loss of data, ${violations.length} violations`,
    );
  }
  if (violations.length > 0 && !isCaught()) await keepEvidence(violations);
} finally {
  await fleet.stop();
  await Promise.all([cluster.stop(), redisCluster?.[Symbol.asyncDispose]()]);
}

const passed = removed ? isCaught() : violations.length === 0;
if (removed)
  console.log(`\nWithout ${without}, the checker ${passed ? 'caught' : 'MISSED'} the rule "${removed.breaks}".`);
process.exit(passed ? 0 : 1);
