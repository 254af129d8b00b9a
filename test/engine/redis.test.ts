import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigMap, Namespace } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { clusterKeyOf } from '../../src/queue/keys.ts';
import { issueCa, issueCertificate } from '../../src/toolkit/pki/issue.ts';
import { onFreePort } from '../../src/toolkit/programs/ports.ts';
import { startValkey } from '../../src/toolkit/programs/valkey.ts';
import { gateIn } from '../support/journal.ts';
import probes, { Probe } from '../support/probe.ts';
import { queueKey } from '../support/redis-contents.ts';
import { startSentinel } from '../support/sentinel.ts';

let cluster: TestCluster;
beforeAll(async () => void (cluster = await startCluster({ controllers: probes, controllerManager: false })));
afterAll(() => cluster.stop());

/** A namespace with a Valkey of its own. */
async function site(args: string[] = []) {
  const [namespace, valkey] = await Promise.all([cluster.namespace(), startValkey({ args })]);
  const admin = new Redis(valkey.url, { maxRetriesPerRequest: null }).on('error', () => undefined);
  const engines: any[] = [];
  const create = (name, spec = {}) =>
    cluster.create(Probe, { metadata: { name, namespace }, spec: { value: 'a', ...spec } });
  return {
    namespace,
    valkey,
    admin,
    create,
    converge: async (name) => cluster.ready(Probe, await create(name)),
    async run(redis = {}, options = {}) {
      const engine = await cluster.run({
        namespaces: [namespace],
        redis: { url: valkey.url, prefix: 'evenkeel', ...redis },
        ...options,
      });
      engines.push(engine);
      return engine;
    },
    async [Symbol.asyncDispose]() {
      await Promise.all(engines.map((engine) => engine.stop()));
      admin.disconnect();
      await valkey.stop();
    },
  };
}

const passwordOf = ({ url }) => new URL(url).password;

describe.concurrent('when Redis fails', () => {
  test('an outage is reported, what waits for it is bounded, and an edit made meanwhile lands', async ({ expect }) => {
    await using here = await site();
    const engine = await here.run();
    const probe = await here.converge('a');
    await here.valkey.stop();
    await expect.poll(() => engine.problems().redis).toHaveProperty('connection');
    await expect.poll(() => cluster.logs.join()).toContain('Redis cannot be used');
    await cluster.patch(Probe, probe, { spec: { value: 'b' } });
    const { outbox } = engine.gateway!.handlers[0]!;
    for (let version = 0; version < 100_000; version++)
      outbox.add({ ref: 'ConfigMap/other/busy', version: `${version}` });
    expect(outbox.unsent).toBeLessThanOrEqual(20_000);

    await here.valkey.start();
    await cluster.waitFor(ConfigMap, probe, ({ data }) => data?.value === 'b');
    await expect.poll(() => engine.problems().redis).toEqual({});
  });

  test('a Redis that is away at start is waited for', async ({ expect }) => {
    await using here = await site();
    await here.valkey.stop();
    const starting = here.run();
    const probe = await here.create('a');
    await expect.poll(() => cluster.logs.join()).toContain(`ECONNREFUSED 127.0.0.1:${here.valkey.port}`);
    await here.valkey.start();
    await starting;
    await cluster.ready(Probe, probe);
  });

  test('a Redis that is busy at start is waited for', async ({ expect }) => {
    await using here = await site(['--lua-time-limit', '10']);
    const blocked = here.admin.duplicate();
    await Promise.all([blocked.ping(), here.admin.ping()]);
    const busy = blocked.eval('while true do end', 0).catch(() => blocked.disconnect());
    await expect.poll(() => here.admin.ping().catch(String)).toContain('BUSY');
    const starting = here.run();
    await expect.poll(() => cluster.logs.join()).toContain('retrying: BUSY');
    await here.admin.script('KILL');
    await Promise.all([busy, starting]);
    await here.converge('a');
  });

  test('G8: after FLUSHALL, pending objects converge and timers come back', async ({ expect }) => {
    await using here = await site();
    await here.run({}, { roles: ['gateway'] });
    const first = await here.run({}, { roles: ['worker'] });
    await cluster.ready(Probe, await here.create('timed', { periodMs: 3_600_000 }));
    await first.stop(5000);
    const pending = await Promise.all(Array.from({ length: 50 }, (_, index) => here.create(`p${index}`)));
    await expect
      .poll(() => here.admin.hkeys(queueKey('probe', 'queued')))
      .toEqual(expect.arrayContaining(pending.map(({ metadata }) => `${here.namespace}/${metadata.name}`)));
    await here.admin.flushall();

    await here.run({}, { roles: ['worker'] });
    for (const probe of pending) await cluster.ready(Probe, probe);
    await expect
      .poll(() => here.admin.zrange(queueKey('probe', 'timers'), 0, '-1'))
      .toEqual([`${here.namespace}/timed`]);
  });

  test('a full Redis loses nothing once there is room', async ({ expect }) => {
    await using here = await site();
    const engine = await here.run();
    const gate = gateIn(cluster.controlPlane.directory);
    const running = await here.create('running', { gate: gate.path, periodMs: 3_600_000 });
    await expect.poll(() => engine.worker!.running).toBe(1);
    await here.admin.config('SET', 'maxmemory', '1');
    const waiting = await here.create('waiting');
    await expect.poll(() => engine.problems().redis!.connection).toContain('OOM');
    gate.open();
    await cluster.ready(Probe, running);
    await here.admin.config('SET', 'maxmemory', '0');
    await cluster.ready(Probe, waiting);
    await expect.poll(() => here.admin.zcard(queueKey('probe', 'timers'))).toBe(1);
  });
});

describe.concurrent('Redis as people run it', () => {
  test('an evicting one is refused, with the remedy', async ({ expect }) => {
    await using here = await site(['--maxmemory-policy', 'allkeys-lru']);
    await expect(here.run()).rejects.toThrow(/allkeys-lru.*Set it to noeviction/);
  });

  test('an ACL user that is confined to the prefix works, and a wrong password is named', async ({ expect }) => {
    await using here = await site();
    await here.admin.acl('SETUSER', 'operator', 'on', '>p@ss:w/rd', '~team-a:*', '+@all', '-@dangerous');
    const url = (password) => `redis://operator:${encodeURIComponent(password)}@127.0.0.1:${here.valkey.port}/2`;
    await expect(here.run({ url: url('wrong') })).rejects.toThrow(/refused the login.*REDIS_URL/);
    await expect(here.run({ url: url('p@ss:w/rd') })).rejects.toThrow(/ACL and the prefix/);
    await here.run({ url: url('p@ss:w/rd'), prefix: 'team-a' });
    await here.converge('a');
  });

  test('TLS with a private CA', async () => {
    const ca = await issueCa({ commonName: 'redis', lifetime: '1h' });
    const pair = await issueCertificate(ca, {
      commonName: 'redis',
      hosts: ['127.0.0.1'],
      usages: ['server'],
      lifetime: '1h',
    });
    const [caFile, cert, key] = [ca.cert, pair.cert, pair.key].map((text, index) => {
      const path = join(cluster.controlPlane.directory, `redis-${index}.pem`);
      writeFileSync(path, text);
      return path;
    });
    await onFreePort(async (port) => {
      await using here = await site([
        '--tls-port',
        `${port}`,
        '--tls-cert-file',
        cert!,
        '--tls-key-file',
        key!,
        '--tls-auth-clients',
        'no',
      ]);
      await here.run({ url: `rediss://:${passwordOf(here.valkey)}@127.0.0.1:${port}`, caFile });
      await here.converge('a');
    });
  });

  test('Sentinel: work goes on through a failover', async ({ onTestFinished }) => {
    await using here = await site();
    const { stop, url, sentinelPassword } = await startSentinel(here.valkey, cluster.controlPlane.directory);
    onTestFinished(() => stop().then(() => undefined));
    await here.run({ url, sentinelPassword }, { lease: '2s' });
    const probe = await here.converge('a');
    const midRun = await here.create('slow', { delayMs: 1000 });
    await here.valkey.stop();
    await cluster.patch(Probe, probe, { spec: { value: 'b' } });
    await cluster.waitFor(ConfigMap, probe, ({ data }) => data?.value === 'b', { timeoutMs: 90_000 });
    await cluster.ready(Probe, midRun);
  });

  test('two installs share one Redis under different prefixes', async ({ expect }) => {
    await using left = await site();
    await using right = await site();
    await left.run({ prefix: 'left' });
    await right.run({ url: left.valkey.url, prefix: 'right' });
    await Promise.all([left.converge('a'), right.converge('a')]);
    await expect.poll(() => left.admin.hkeys(queueKey('probe', 'results', 'left'))).toEqual([`${left.namespace}/a`]);
    await expect.poll(() => left.admin.hkeys(queueKey('probe', 'results', 'right'))).toEqual([`${right.namespace}/a`]);
  });

  test("a process pointed at another cluster's queue refuses to start", async ({ expect }) => {
    await using here = await site();
    await here.run();
    const { uid } = (await cluster.get(Namespace, { name: 'kube-system' }))!.metadata;
    expect(await here.admin.getset(clusterKeyOf('evenkeel'), 'the UID in another cluster')).toBe(uid);
    await expect(here.run()).rejects.toThrow(/belongs to another cluster.*--redis-prefix/);
  });
});
