// npm run chaos -- [--seed TEXT] [--rounds N] [--without SAFEGUARD]
//
// Each round makes changes and faults at once, lets everything heal, and checks the history. Checking only at the end
// would prove little, as a resync in a later round would repair what an earlier one lost.
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Namespace } from 'evenkeel';
import { startCluster } from 'evenkeel/testing';
import { keyOf } from '../../src/model/resource/object.ts';
import { probeModule, runsIn } from '../support/journal.ts';
import probes from '../support/probe.ts';
import { checkOverlaps, checkState, historyOf, type Violation } from './checker.ts';
import { type FaultKind, faultKinds, startFleet } from './fleet.ts';
import { randomFrom } from './random.ts';
import { buildWithout, safeguards } from './safeguards.ts';
import { copiesNamespace, end, type Life, live, namespaces, plan } from './workload.ts';

const ROUND_MS = 8000;
const OBJECTS_PER_ROUND = 170;
const FAULTS_PER_ROUND = 18;
/**
 * How long violations may stay the same before they count. The garbage collector backs off after a restart, and so does
 * an object that happens to fail eight times in a row, as one in some thousands will.
 */
const PATIENCE_MS = { engine: 20_000, backoff: 90_000 };

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: `${Date.now()}` },
    rounds: { type: 'string', default: '8' },
    without: { type: 'string' },
  },
});
const { seed, without } = values;
const removed = without === undefined ? undefined : safeguards[without];
if (without && !removed) {
  console.error(`There is no safeguard "${without}". Choose from: ${Object.keys(safeguards).join(', ')}.`);
  process.exit(1);
}

const cluster = await startCluster({ controllers: probes });
for (const name of [...namespaces, copiesNamespace]) await cluster.create(Namespace, { metadata: { name } });
const { directory } = cluster.controlPlane;
const journal = join(directory, 'journal');
const fleet = await startFleet(cluster, {
  journal,
  module: probeModule,
  command: removed && buildWithout(removed, join(directory, 'build')),
});
const lives: Life[] = [];

async function round(number: number): Promise<void> {
  const random = randomFrom(`${seed}/${number}`);
  // A few kinds at a time, so that some rounds have no resync to hide behind.
  const kinds: FaultKind[] =
    removed?.faults ??
    faultKinds.filter((kind) => random.chance(/^(wipe|restart|kill gateway)/.test(kind) ? 0.3 : 0.6));
  const atSomePoint = (name: string, act: (random: ReturnType<typeof randomFrom>) => Promise<void>) =>
    setTimeout(random.between(0, ROUND_MS)).then(() => act(randomFrom(`${seed}/${name}`)));

  const earlier = lives.filter(({ deleted, spec }) => !deleted && (spec.periodMs || random.chance(0.3)));
  const born = Array.from({ length: OBJECTS_PER_ROUND }, (_, index) =>
    plan(`r${number}-${index}`, random, { slow: removed?.breaks === 'overlap' }),
  );
  lives.push(...born);
  await Promise.all([
    ...earlier.map((life) => atSomePoint(life.name, () => end(cluster, life))),
    ...born.map((life) => atSomePoint(life.name, (own) => live(cluster, life, own))),
    ...Array.from({ length: kinds.length > 0 ? FAULTS_PER_ROUND : 0 }, (_, index) =>
      atSomePoint(`fault ${number}/${index}`, (own) => fleet.inflict(own.pick(kinds), own)),
    ),
  ]);
}

async function violationsOnceHealed(): Promise<Violation[]> {
  const calmSince = Date.now();
  await fleet.healthy();
  let fewest = { count: Infinity, at: 0 };
  for (;;) {
    const violations = await checkState(cluster, lives, journal, calmSince);
    if (violations.length < fewest.count) fewest = { count: violations.length, at: Date.now() };
    const mayBeBackoff = violations.every(({ rule, backingOff }) => rule === 'orphan' || backingOff);
    const patienceMs = mayBeBackoff ? PATIENCE_MS.backoff : PATIENCE_MS.engine;
    if (violations.length === 0 || Date.now() - fewest.at > patienceMs)
      return [...violations, ...checkOverlaps(journal, fleet.faults).violations];
    await setTimeout(1000);
  }
}

let violations: Violation[] = [];
try {
  for (let number = 1; number <= Number(values.rounds) && violations.length === 0; number++) {
    await round(number);
    violations = await violationsOnceHealed();
    const changes = lives.reduce((sum, { steps }) => sum + steps.length, 0);
    const { excused } = checkOverlaps(journal, fleet.faults);
    console.log(
      `seed ${seed}, round ${number}: ${changes} changes, ${fleet.faults.length} faults, ${runsIn(journal).length} runs, ${excused} overlaps after a freeze or wipe, ${violations.length} violations`,
    );
  }
  for (const { key, rule, detail } of violations.slice(0, removed ? 1 : 3)) {
    const life = lives.find((candidate) => keyOf(candidate) === key)!;
    console.log(`\nSeed ${seed}: ${rule} for ${key}: ${detail}\n${historyOf(life, journal, fleet.faults)}`);
  }
} finally {
  await fleet.stop();
  await cluster.stop();
}

const passed = removed ? violations.some(({ rule }) => rule === removed.breaks) : violations.length === 0;
if (removed) console.log(`\nWithout ${without}, the checker ${passed ? 'caught' : 'MISSED'} the ${removed.breaks}.`);
process.exit(passed ? 0 : 1);
