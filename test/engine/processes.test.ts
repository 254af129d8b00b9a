import { join } from 'node:path';
import { ConfigMap, findCondition } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, test, vi } from 'vitest';
import { entriesOf, gateIn, probeModule, runsIn } from '../support/journal.ts';
import probes, { Probe } from '../support/probe.ts';
import { startTcpProxy } from '../support/tcp-proxy.ts';

let cluster: TestCluster;
let JOURNAL: string;

beforeAll(async () => {
  cluster = await startCluster({ controllers: probes, controllerManager: false });
  JOURNAL = join(cluster.controlPlane.directory, 'journal');
});
afterAll(() => cluster.stop());

const runsOf = ({ metadata }) => runsIn(JOURNAL).filter(({ key }) => key === `${metadata.namespace}/${metadata.name}`);
const childIs = (probe, value) => cluster.waitFor(ConfigMap, probe, ({ data }) => data?.value === value);
const edit = (probe, spec) => cluster.patch(Probe, probe, { spec });
const create = async (spec, name = 'probe', namespace?: string) =>
  cluster.create(Probe, { metadata: { name, namespace: namespace ?? (await cluster.namespace()) }, spec });
const newGate = () => gateIn(cluster.controlPlane.directory);
/** While a run is held: edits its object, and waits until the queue has heard of that. */
async function editDuringRun(probe, spec) {
  const { metadata } = await edit(probe, spec);
  const causes = () => cluster.queue(Probe).inspect.causesOf(`${metadata.namespace}/${metadata.name}`);
  await vi.waitUntil(async () => (await causes()).some(({ version }) => version === metadata.resourceVersion), 60_000);
}
const gapsOf = (runs) => runs.slice(1).map((run, index) => run.start - runs[index].end);

describe('one gateway and three workers', () => {
  let processes;
  const start = () =>
    Promise.all([
      cluster.spawn('gateway', [probeModule]).ready(),
      ...[1, 2, 3].map(() => cluster.spawn('worker', [probeModule], { JOURNAL }).ready()),
    ]);
  const stop = () => Promise.all(processes.map((process) => process.stop()));
  beforeAll(async () => {
    // Only the gateway's first pass can queue this one. That pass would otherwise add a run to the first tests' objects.
    const early = await create({ value: 'a' });
    processes = await start();
    await cluster.ready(Probe, early);
  });
  afterAll(async () => {
    await cluster.kube.list(Probe).then((all) => Promise.all(all.map((probe) => cluster.delete(Probe, probe))));
    await stop();
  });

  test.concurrent('G1: a change to the object, its child or what it read as absent gets a run', async () => {
    const probe = await create({ value: 'a', source: 'source' });
    const { namespace } = probe.metadata;
    await childIs(probe, 'a');
    await edit(probe, { value: 'b' });
    await childIs(probe, 'b');
    await cluster.patch(ConfigMap, probe, { data: { value: 'drift' } });
    await childIs(probe, 'b');
    await cluster.delete(ConfigMap, probe);
    await childIs(probe, 'b');
    const source = await cluster.create(ConfigMap, {
      metadata: { name: 'source', namespace },
      data: { value: 'here' },
    });
    await cluster.waitFor(ConfigMap, probe, ({ data }) => data?.source === 'here');
    await cluster.delete(ConfigMap, source);
    await cluster.waitFor(ConfigMap, probe, ({ data }) => data?.source === '');
  });

  test.concurrent('G2: runs of one object never overlap, on whichever workers', async ({ expect }) => {
    const namespace = await cluster.namespace();
    const all = await Promise.all(
      Array.from({ length: 12 }, (_, index) => create({ value: '0', delayMs: 40 }, `p${index}`, namespace)),
    );
    for (let value = 1; value <= 15; value++) await Promise.all(all.map((probe) => edit(probe, { value: `${value}` })));
    for (const probe of all) {
      await childIs(probe, '15');
      await cluster.settled(Probe, probe);
      expect(Math.min(...gapsOf(runsOf(probe)))).toBeGreaterThanOrEqual(0);
    }
    expect(new Set(all.flatMap(runsOf).map(({ pid }) => pid)).size).toBeGreaterThan(1);
  });

  test.concurrent('G3: edits during a run give exactly one more', async ({ expect }) => {
    const gate = newGate();
    const probe = await create({ value: '1', gate: gate.path });
    await expect.poll(() => runsOf(probe)).toHaveLength(1);
    await edit(probe, { value: '2' });
    await editDuringRun(probe, { value: '3' });
    gate.open();
    await childIs(probe, '3');
    await cluster.settled(Probe, probe);
    expect(runsOf(probe).map(({ value }) => value)).toEqual(['1', '3']);
    expect(gapsOf(runsOf(probe))[0]).toBeGreaterThanOrEqual(0);
  });

  test.concurrent("G3: a change does not wait for the object's timer", async ({ expect }) => {
    const probe = await create({ value: 'a', periodMs: 3_600_000 });
    await cluster.settled(Probe, probe);
    expect(await cluster.timer(Probe, probe)).toBeGreaterThan(Date.now() + 3_000_000);
    await edit(probe, { value: 'b', periodMs: null });
    await childIs(probe, 'b');
    await expect.poll(() => cluster.timer(Probe, probe)).toBeUndefined();
  });

  test.concurrent('G4: failures back off, and an edit resets the backoff', async ({ expect }) => {
    const gate = newGate();
    gate.open();
    const probe = await create({ value: 'a', failRate: 1, gate: gate.path });
    const failed = await cluster.ready(Probe, probe, { reason: 'ReconcileFailed' });
    expect(findCondition(failed, 'Ready')).toMatchObject({ status: 'False', message: 'asked to fail' });
    await expect.poll(() => runsOf(probe).length).toBeGreaterThan(4);
    // A retry is held, as the next one could otherwise read the edit before the queue has heard of it.
    gate.close();
    await expect.poll(() => runsOf(probe).at(-1)!.end).toBeUndefined();
    gapsOf(runsOf(probe)).forEach((gap, index) => expect(gap).toBeGreaterThanOrEqual(100 * 2 ** index));

    await editDuringRun(probe, { value: 'b' });
    gate.open();
    const failures = async () =>
      (await cluster.queue(Probe).inspect.stateOf(`${probe.metadata.namespace}/probe`)).last!.failures;
    const runsSinceEdit = () => runsOf(probe).filter(({ value }) => value === 'b').length;
    await expect.poll(async () => (await failures())! - runsSinceEdit()).toBeLessThanOrEqual(0);
    await edit(probe, { failRate: 0 });
    await cluster.ready(Probe, probe);
  });

  test.concurrent("G7: a run's own writes wake nobody, and a further run stores nothing", async ({ expect }) => {
    const probe = await create({ value: 'a', finalized: true, copyTo: await cluster.namespace() });
    await cluster.ready(Probe, probe);
    // Once a later change to each watched kind has been served, the echoes have arrived too.
    const marker = await create({ value: 'a' });
    await childIs(marker, 'a');
    await cluster.delete(ConfigMap, marker);
    await childIs(marker, 'a');
    await cluster.settled(Probe, probe);
    expect(runsOf(probe)).toHaveLength(1);
    await cluster.assertQuiet(Probe, probe);
  });

  test.concurrent("G12: a user's object of the same name is left alone until it goes", async ({ expect }) => {
    const namespace = await cluster.namespace();
    const theirs = await cluster.create(ConfigMap, {
      metadata: { name: 'probe', namespace },
      data: { value: 'theirs' },
    });
    const probe = await create({ value: 'ours' }, 'probe', namespace);
    await cluster.ready(Probe, probe, { reason: 'NotOwned' });
    expect(await cluster.get(ConfigMap, theirs)).toEqual(theirs);
    await cluster.delete(ConfigMap, theirs);
    await childIs(probe, 'ours');
  });

  test('G5: one timer per object, which outlives every process', async ({ expect }) => {
    const steady = await create({ value: 'a', periodMs: 300 });
    const distant = await create({ value: 'a', periodMs: 3_600_000 });
    await expect.poll(() => runsOf(steady).length).toBeGreaterThan(6);
    expect(Math.min(...gapsOf(runsOf(steady)))).toBeGreaterThanOrEqual(300);
    await cluster.settled(Probe, distant);
    const due = await cluster.timer(Probe, distant);

    expect(await stop()).toEqual([0, 0, 0, 0]);
    const before = runsOf(steady).length;
    // With no gateway there is no resync, so only the stored timer can start it.
    processes = [await cluster.spawn('worker', [probeModule], { JOURNAL }).ready()];
    await expect.poll(() => runsOf(steady).length).toBeGreaterThan(before + 1);
    expect(await cluster.timer(Probe, distant)).toBe(due);
  });
});

/** A gateway with a namespace and a queue of its own, and a way to add workers to it. */
async function install() {
  const namespace = await cluster.namespace();
  const args = [probeModule, '--namespace', namespace, '--redis-prefix', namespace];
  const started = [cluster.spawn('gateway', args)];
  return {
    namespace,
    worker(env = {}, ...flags: string[]) {
      started.push(cluster.spawn('worker', [...args, ...flags], { JOURNAL, ...env }));
      return started.at(-1)!;
    },
    [Symbol.asyncDispose]: async () => {
      await Promise.all(started.map((process) => process.stop('SIGKILL')));
    },
  };
}

describe('when workers die', () => {
  test('a run that was killed is picked up by another worker', async ({ expect }) => {
    await using site = await install();
    const first = site.worker();
    const gate = newGate();
    const probe = await create({ value: 'a', gate: gate.path }, 'probe', site.namespace);
    await expect.poll(() => runsOf(probe)).toHaveLength(1);
    await first.stop('SIGKILL');
    gate.open();
    site.worker();
    await cluster.ready(Probe, probe);
  });

  test("G2: a frozen run wakes up aborted, and its successor's value stands", async ({ expect }) => {
    await using site = await install();
    const frozen = site.worker({}, '--lease', '2s');
    const gate = newGate();
    const probe = await create({ value: 'old', gate: gate.path }, 'probe', site.namespace);
    await expect.poll(() => runsOf(probe)).not.toEqual([]);
    frozen.signal('SIGSTOP');
    await edit(probe, { value: 'new', gate: null });
    site.worker();
    const child = await childIs(probe, 'new');
    gate.open();
    frozen.signal('SIGCONT');
    await expect.poll(() => frozen.output).toContain('lost its lease');
    expect(await cluster.get(ConfigMap, probe)).toEqual(child);
  });

  test('G2: a run that is cut off from Redis is aborted', async ({ expect, onTestFinished }) => {
    await using site = await install();
    const proxy = await startTcpProxy(cluster.valkey.port);
    onTestFinished(proxy.close);
    site.worker({ REDIS_URL: cluster.valkey.url.replace(/\d+$/, `${proxy.port}`) }, '--lease', '2s');
    const probe = await create({ value: 'a', delayMs: 600_000 }, 'probe', site.namespace);
    // On a busy machine so short a lease may have been lost before, and the run repeated.
    await expect.poll(() => runsOf(probe)).not.toEqual([]);
    proxy.stall(true);
    await expect.poll(() => runsOf(probe).at(-1)!.aborted).toBe(true);
    expect(await cluster.get(ConfigMap, probe)).toBeUndefined();
  });

  test('a worker that is told to stop hands back a run that outlasts its grace, and finishes one that does not', async ({
    expect,
  }) => {
    await using site = await install();
    const hasty = site.worker({}, '--shutdown-grace', '100ms', '--lease', '1h');
    const gate = newGate();
    const probe = await create({ value: 'a', gate: gate.path }, 'probe', site.namespace);
    await expect.poll(() => runsOf(probe)).toHaveLength(1);
    expect(await hasty.stop()).toBe(0);
    expect((await cluster.get(Probe, probe))!.status).toBeUndefined();

    const patient = site.worker({}, '--shutdown-grace', '10m');
    await expect.poll(() => runsOf(probe)).toHaveLength(2);
    const url = await patient.url();
    patient.signal('SIGTERM');
    await expect.poll(async () => (await fetch(`${url}/readyz`)).text()).toContain('stopping');
    gate.open();
    expect(await patient.exited).toBe(0);
    expect(findCondition(await cluster.get(Probe, probe), 'Ready')).toMatchObject({ status: 'True' });
    expect(runsOf(probe)).toMatchObject([{ aborted: true }, { aborted: false }]);
  });

  test('G10: an object that kills its worker is reported and backed off, and can be deleted', async ({ expect }) => {
    await using site = await install();
    let supervising = true;
    const supervise = () => void (supervising && site.worker().exited.then(supervise));
    supervise();
    try {
      const poison = await create({ value: 'a', killWorker: true, finalized: true }, 'poison', site.namespace);
      const bystander = await create({ value: 'a', delayMs: 300 }, 'bystander', site.namespace);
      await cluster.ready(Probe, poison, { reason: 'WorkerLost', timeoutMs: 60_000 });
      await cluster.ready(Probe, bystander, { timeoutMs: 60_000 });
      await cluster.delete(Probe, poison);
      await cluster.gone(Probe, poison);
      expect(entriesOf(JOURNAL)).toContainEqual(
        expect.objectContaining({ event: 'finalized', key: `${site.namespace}/poison` }),
      );
    } finally {
      supervising = false;
    }
  });

  test('G11: new settings reach every object, though old workers drained the first pass', async ({ expect }) => {
    await using site = await install();
    const old = site.worker({ RELEASE: 'a' });
    const all = await Promise.all(
      Array.from({ length: 20 }, (_, index) => create({ value: 'a' }, `p${index}`, site.namespace)),
    );
    await Promise.all(all.map((probe) => cluster.ready(Probe, probe)));
    await site.worker({ RELEASE: 'b' }).ready();
    await old.stop();
    await expect.poll(() => all.map((probe) => runsOf(probe).at(-1)!.release)).toEqual(all.map(() => 'b'));
  });
});
