// No container runs here: a few lines stand in for the servers. test/node/valkey.ts runs real ones.
import { findCondition, Job, PodDisruptionBudget, Secret, Service, timestamp } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, test } from 'vitest';
import controllers from '../../examples/valkey/index.ts';
import { Valkey, ValkeyBackup } from '../../examples/valkey/resources.ts';
import { inspect, replicaOf } from '../../examples/valkey/servers.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ controllers });
  await cluster.run();
});
afterAll(() => cluster?.stop());

async function start(replicas: number) {
  const namespace = await cluster.namespace();
  const at = (name: string) => ({ name, namespace });
  /** By pod UID, so that a new pod starts afresh. */
  const servers = new Map<string, { name: string; role: string; offset: number; followed: boolean }>();
  const silent = new Set<string>();
  const log = { text: '' };
  const kubelet = cluster.kubelet({
    namespace,
    logs: () => log.text,
    exec({ metadata: { name, uid } }, { command }) {
      if (silent.has(name)) throw new Error('connection refused');
      if (!servers.has(uid)) servers.set(uid, { name, role: 'slave', offset: 0, followed: false });
      const server = servers.get(uid)!;
      if (command.includes('replicaof')) return void (server.role = command.at(-1) === 'one' ? 'master' : 'slave');
      const isLinked = servers.values().some(({ role }) => role === 'master');
      server.followed ||= isLinked;
      const info = {
        loading: 0,
        role: server.role,
        slave_repl_offset: server.offset,
        master_link_status: isLinked ? 'up' : 'down',
        master_link_down_since_seconds: server.followed ? 1 : -1,
      };
      return {
        stdout: Object.entries(info)
          .map((field) => `${field.join(':')}\r\n`)
          .join(''),
      };
    },
  });
  const db = await cluster.create(Valkey, { metadata: at('db'), spec: { replicas } });
  const primary = (await cluster.ready(Valkey, db)).status!.primary!;
  const named = (name: string) => [...servers.values()].findLast((server) => server.name === name)!;
  const servedBy = (pod: string) =>
    cluster.waitFor(Service, db, ({ spec }) => spec?.selector?.['statefulset.kubernetes.io/pod-name'] === pod);
  return { db, at, primary, servers, named, silent, kubelet, log, servedBy };
}

describe.concurrent('the Valkey operator', () => {
  test('starts one primary behind a Service, keeps its password, and is then quiet', async ({ expect }) => {
    const { db, primary, servers, servedBy } = await start(1);
    await servedBy(primary);
    expect([...servers.values()].map(({ role }) => role).toSorted()).toEqual(['master', 'slave']);
    const { data } = (await cluster.get(Secret, db))!;
    await cluster.patch(Valkey, db, { spec: { replicas: 2 } });
    await cluster.ready(Valkey, db);
    expect(servers.size).toBe(3);
    expect((await cluster.get(Secret, db))?.data).toEqual(data);
    await cluster.assertQuiet(Valkey, db);
  });

  test('restarts by eviction, within the budget, and the primary last', async ({ expect }) => {
    const { db, primary, servers } = await start(2);
    // Such an entry stands for an eviction under way, as by a drain, and uses the budget up.
    const draining = (time: string | null) =>
      cluster.patchStatus(PodDisruptionBudget, db, { disruptedPods: { [primary]: time }, disruptionsAllowed: 0 });
    await draining(timestamp());
    await cluster.patch(Valkey, db, { spec: { config: { maxmemory: '1gb' } } });
    await cluster.ready(Valkey, db, { reason: 'DisruptionBudget' });
    expect(servers.size).toBe(3);
    await draining(null);
    await cluster.waitFor(Valkey, db, () => servers.size === 6, { timeoutMs: 90_000 });
    await cluster.ready(Valkey, db);
    const restarted = [...servers.values()].slice(3).map(({ name }) => name);
    expect([new Set(restarted).size, restarted.at(-1)]).toEqual([3, primary]);
  });

  test('promotes the replica with the most data once the primary is silent and unready, and demotes it later', async ({
    expect,
  }) => {
    const { db, primary, named, silent, kubelet, servedBy } = await start(2);
    const best = ['db-2', 'db-1'].find((name) => name !== primary)!;
    named(best).offset = 100;
    silent.add(primary);
    await cluster.runNow(Valkey, db);
    expect((await cluster.get(Valkey, db))?.status?.primary).toBe(primary);

    const release = kubelet.hold(({ metadata }) => metadata.name === primary);
    await servedBy(best);
    expect(named(best).role).toBe('master');
    silent.clear();
    release();
    await cluster.waitFor(
      Valkey,
      db,
      (valkey) => findCondition(valkey, 'Ready')?.status === 'True' && named(primary).role === 'slave',
    );
  });

  // The limit itself is too long to wait for here. test/worker/verbs.test.ts shows that it ends a command.
  test('gives each command a time limit, as a frozen server never answers', async ({ expect }) => {
    const limits: unknown[] = [];
    const ctx: any = { exec: async (_pod, _command, options) => void limits.push(options?.timeout) };
    const pod: any = { metadata: { name: 'db-0' }, status: { containerStatuses: [{ state: { running: {} } }] } };
    await replicaOf(await inspect(pod, ctx), ['no', 'one'], ctx);
    expect(limits).toEqual(['30s', '30s']);
  });

  test('promotes no new, empty server while the one with the data is silent', async ({ expect }) => {
    const { db, primary, named, silent, kubelet, servers } = await start(0);
    silent.add(primary);
    named(primary).role = 'slave';
    kubelet.hold(({ metadata }) => metadata.name === primary);
    await cluster.patch(Valkey, db, { spec: { replicas: 2 } });
    await cluster.waitFor(Valkey, db, () => servers.size === 3);
    // By then the pod is unready, and the StatefulSet has reported on its new size.
    await cluster.ready(Valkey, db, { reason: 'NoPrimary' });
    expect(await cluster.runNow(Valkey, db)).toMatchObject({ reason: 'NoPrimary' });
    expect([...servers.values()].map(({ role }) => role)).not.toContain('master');
  });

  test("shows a backup's progress, and takes it only once", async ({ expect }) => {
    const { at, kubelet, log } = await start(0);
    const release = kubelet.hold(({ metadata }) => metadata.name.startsWith('nightly'));
    log.text = 'SYNC sent to primary\n1000\n';
    const backup = await cluster.create(ValkeyBackup, {
      metadata: at('nightly'),
      spec: { valkey: 'db', claimName: 'backups' },
    });
    await cluster.waitFor(ValkeyBackup, backup, ({ status }) => status?.bytes === 1000);
    log.text += '2500\n';
    release();
    expect((await cluster.ready(ValkeyBackup, backup)).status?.bytes).toBe(2500);

    const jobs = () => cluster.list(Job, { namespace: backup.metadata.namespace });
    const [job, ...others] = await jobs();
    expect(others).toEqual([]);
    await cluster.delete(Job, job!);
    await cluster.assertQuiet(ValkeyBackup, backup);
    expect(await jobs()).toEqual([]);
  });
});
