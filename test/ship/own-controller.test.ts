import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import widgetController, { Widget } from '../../examples/widget.ts';
import { webhookConfigurations } from '../../src/engine/admission/configurations.ts';
import { Registration } from '../../src/engine/admission/registration.ts';
import { layoutOf } from '../../src/engine/manifests/layout.ts';
import { webhooks } from '../../src/engine/manifests/webhooks.ts';
import { defineController } from '../../src/model/controller/controller.ts';
import { toYaml } from '../../src/toolkit/yaml.ts';
import { DRAIN_MS } from '../../src/engine/http/drain.ts';
import { crdsOf } from '../../src/engine/manifests/crds.ts';
import { ensureCredentials } from '../../src/engine/manifests/credentials.ts';
import { RedisConnection } from '../../src/queue/connection.ts';
import { WorkQueue } from '../../src/queue/work-queue.ts';
import {
  ConfigMap,
  MutatingWebhookConfiguration,
  Namespace,
  Secret,
  ValidatingWebhookConfiguration,
} from '../../src/model/resource/builtin.ts';
import { findCondition } from '../../src/model/resource/conditions.ts';
import { createLogger } from '../../src/engine/logger.ts';
import type { EngineProcess } from '../../src/testing/process.ts';
import { type Pods, type Site, startSite } from './site.ts';
import { manifests, objectsIn, withComponents } from './yaml.ts';
import { queueKey } from '../support/redis-contents.ts';

const PATIENCE = { timeout: 120_000, interval: 250 };

let site: Site;
beforeAll(async () => void (site = await startSite({ demos: [] })));
afterAll(() => site?.stop());

const widget = (namespace: string, name: string, delayMs = 0) =>
  site.cluster.create(Widget, { metadata: { name, namespace }, spec: { value: name, delayMs } });

async function may(home: string, part: string, question: string) {
  const as = `--as=system:serviceaccount:${home}:evenkeel-${part}`;
  return (await site.cluster.controlPlane.kubectl(['auth', 'can-i', as, ...question.split(' ')])).stdout.trim();
}

describe('an install that is limited to a namespace', () => {
  const home = 'evenkeel-widget';
  let namespace: string;
  let install: string;
  let pods: Pods;

  beforeAll(async () => {
    namespace = await site.cluster.namespace();
    install = await manifests('examples/widget.ts', '--namespace', namespace);
    await site.apply(install);
    await site.cluster.controlPlane.installCrds(crdsOf([widgetController]));
    pods = await site.start(home);
  });

  test('works with no refusal, and a worker that may exit does so only when the work is done', async () => {
    const { cluster } = site;
    await cluster.webhooksInForce();
    const outside = await widget('default', 'outside');
    const slow = await widget(namespace, 'slow', 2500);
    const metrics = async () => (await fetch(`${await pods.gateway.url()}/metrics`)).text();
    await expect.poll(metrics).toContain('evenkeel_demand{controller="widget"} 1\n');
    const worker = pods.startWorker('--exit-when-idle', '--idle-for=1s');
    expect(await worker.exited, worker.output).toBe(0);
    expect(findCondition(await cluster.get(Widget, slow), 'Ready')?.status).toBe('True');
    expect((await cluster.get(Widget, outside))?.status).toBeUndefined();

    await cluster.delete(Widget, slow);
    await cluster.gone(ConfigMap, slow);
    const requests = await site.requestsFrom(home);
    expect(requests.filter(({ code }) => code === 403)).toEqual([]);
    expect(requests).toContainEqual(expect.objectContaining({ by: 'evenkeel-worker', code: 201 }));
  });

  test('its gateway adds only the CA, so a second apply changes nothing and new rules meet no conflict', async () => {
    const { cluster } = site;
    const [stored] = await cluster.list(ValidatingWebhookConfiguration);
    const ours = stored!.metadata.managedFields!.filter(({ manager }) => manager === 'evenkeel');
    const onlyCa = stored!.webhooks!.map(({ name }) => [
      `k:{"name":"${name}"}`,
      { 'f:clientConfig': { 'f:caBundle': {} } },
    ]);
    expect(ours.map(({ fieldsV1 }) => fieldsV1)).toEqual([{ 'f:webhooks': Object.fromEntries(onlyCa) }]);
    await site.apply(install);
    expect(await cluster.list(ValidatingWebhookConfiguration)).toEqual([stored]);

    const changed = install
      .replaceAll('timeoutSeconds: 10', 'timeoutSeconds: 9')
      .replaceAll(/(?<=\/rules: ).*/g, 'new');
    const tried = await cluster.controlPlane.kubectl(
      ['apply', '--server-side', '--dry-run=server', '-f', '-'],
      changed,
    );
    expect(tried).toMatchObject({ exitCode: 0, stderr: '' });
  });

  test('gives neither role more than it needs', async () => {
    const questions = [
      ['worker', `create configmaps -n ${namespace}`, 'yes'],
      ['worker', `get secrets -n ${namespace}`, 'no'],
      ['worker', `get secrets/evenkeel -n ${home}`, 'no'],
      ['worker', 'get configmaps -n default', 'no'],
      ['worker', `delete widgets -n ${namespace}`, 'no'],
      ['gateway', `create configmaps -n ${namespace}`, 'no'],
      ['gateway', `list secrets -n ${home}`, 'no'],
      ['gateway', 'patch validatingwebhookconfigurations/other', 'no'],
    ] as const;
    const answers = questions.map(async ([part, question]) => [part, question, await may(home, part, question)]);
    expect(await Promise.all(answers)).toEqual(questions);
  });

  test('stays ready, and admits objects, while Valkey is away', async () => {
    const url = await pods.gateway.url();
    await pods.valkey.stop();
    await expect.poll(async () => (await fetch(`${url}/readyz`)).status).toBe(503);
    expect((await fetch(url + pods.readinessPath)).status).toBe(200);
    await widget(namespace, 'admitted');
  });

  test("keeps AKS's admissions enforcer away, though the annotation was removed", async () => {
    const { cluster } = site;
    const annotation = 'admissions.enforcer/disabled';
    const stored = async () => (await cluster.list(ValidatingWebhookConfiguration))[0]!;
    const { metadata } = await stored();
    expect(metadata.annotations![annotation]).toBe('true');
    await cluster.kube.patch(ValidatingWebhookConfiguration, metadata, {
      metadata: { annotations: { [annotation]: null } },
    });
    await expect.poll(async () => (await stored()).metadata.annotations![annotation], PATIENCE).toBe('true');
  });

  test('admits objects after its gateway is told to stop, as the Service still sends it reviews', async () => {
    const url = await pods.gateway.url();
    const isReady = () =>
      fetch(url + pods.readinessPath).then(
        ({ ok }) => ok,
        () => false,
      );
    const toldAt = performance.now();
    pods.gateway.signal('SIGTERM');
    await expect.poll(isReady).toBe(false);
    await widget(namespace, 'draining').catch((error) => {
      // A machine that stalls can miss the whole of that time.
      if (performance.now() - toldAt < DRAIN_MS) throw error;
    });
  });

  test('refuses objects with no gateway, and leaves them free once it is deleted', async () => {
    const { cluster } = site;
    await pods.gateway.stop('SIGKILL');
    await expect(widget(namespace, 'late')).rejects.toThrow('failed calling webhook');
    const engine = await manifests('examples/widget.ts', '--namespace', namespace, '--only', 'engine');
    expect((await cluster.controlPlane.kubectl(['delete', '--wait=false', '-f', '-'], engine)).exitCode).toBe(0);
    expect(await cluster.list(ValidatingWebhookConfiguration)).toEqual([]);
    expect((await cluster.get(Namespace, { name: home }))!.metadata.deletionTimestamp).toBeUndefined();
    await cluster.webhooksInForce();
    await widget(namespace, 'late');
    expect(await cluster.get(Widget, { name: 'admitted', namespace })).toBeDefined();
  });
});

test('the first mutate hook comes and goes within a configuration that the install has printed', async () => {
  const { cluster } = site;
  function release(hooks: object) {
    const admission = { labels: { 'never-set': true } } as const;
    const controllers = [defineController({ resource: ConfigMap, admission, validate() {}, ...hooks })];
    const layout = layoutOf({ controllers, modules: [], home: 'staged', image: 'a', valkeyImage: 'b', workers: 1 });
    const gateway = new Registration(cluster.kube, webhookConfigurations(controllers, layout.webhooks!)[0]!);
    return {
      apply: async () => site.apply(await toYaml(webhooks(layout))),
      check: () => gateway.read().then(() => gateway.write('a CA')),
      stored: () => cluster.get(MutatingWebhookConfiguration, { name: layout.webhooks!.name }),
    };
  }
  const [first, second] = [release({}), release({ mutate() {} })];
  await first.apply();
  const printed = await first.stored();
  expect(printed).toBeDefined();
  await first.check();
  await first.apply();
  expect(await first.stored()).toEqual(printed);

  await second.apply();
  await second.check();
  expect((await second.stored())!.webhooks).toHaveLength(1);
  // A rollback, which a gateway of the second release outlives.
  await first.apply();
  await second.check();
  expect((await first.stored())!.webhooks).toBeUndefined();

  // Only the image changes.
  await release({ mutate() {} }).check();
  const { uid, labels } = printed!.metadata;
  expect(await first.stored()).toMatchObject({ metadata: { uid, labels }, webhooks: [{}] });
});

test('credentials differ between installs, and one that the operator chose is kept', async () => {
  const { cluster } = site;
  const [first, second] = [await cluster.namespace(), await cluster.namespace()];
  await cluster.create(Secret, {
    metadata: { name: 'evenkeel', namespace: first },
    stringData: { EVENKEEL_TOKEN: 'chosen-by-the-operator' },
  });
  const made = await Promise.all([first, first, second, second].map((each) => ensureCredentials(cluster.kube, each)));
  expect(made.map(({ length }) => length).toSorted((a, b) => a - b)).toEqual([0, 0, 2, 3]);
  const value = (namespace: string, key: string) => site.secretValue(namespace, { name: 'evenkeel', key });
  expect(await value(first, 'EVENKEEL_TOKEN')).toBe('chosen-by-the-operator');
  expect(await value(first, 'REDIS_PASSWORD')).toMatch(/^[0-9a-f]{48}$/);
  expect(await value(first, 'REDIS_PASSWORD')).not.toBe(await value(second, 'REDIS_PASSWORD'));
});

test('a scaler goes from 0 workers to 4, back to 0, and wakes one for a timer', { timeout: 300_000 }, async () => {
  const { cluster } = site;
  const home = 'scaled';
  const namespace = await cluster.namespace();
  await cluster.create(Namespace, { metadata: { name: home } });
  const install = await manifests('test/ship/fixtures/hourly-widget.ts', '--install-namespace', home, '-n', namespace);
  await site.apply(install);
  const pods = await site.start(home);
  await cluster.webhooksInForce();

  // All that the scaler knows comes from the KEDA component.
  const { find } = await objectsIn(await withComponents(install, 'keda'));
  const [trigger] = find('ScaledObject', 'evenkeel-keda').spec.triggers;
  const { url, valueLocation, targetValue } = trigger.metadata;
  const [secretKey] = find('TriggerAuthentication', trigger.authenticationRef.name).spec.secretTargetRef;
  const headers = { authorization: `Bearer ${await site.secretValue(home, secretKey)}` };
  const address = url.replace(`http://evenkeel-gateway.${home}.svc:8080`, await pods.gateway.url());
  expect(address).not.toBe(url);
  async function demand() {
    const reply = await fetch(address, { headers });
    // A scaler that gets no number changes nothing.
    if (!reply.ok) throw new Error(await reply.text());
    return ((await reply.json()) as any)[valueLocation];
  }

  const workers: EngineProcess[] = [];
  const exits: Promise<unknown>[] = [];
  async function scale() {
    const wanted = Math.ceil((await demand()) / Number(targetValue));
    while (workers.length < wanted) workers.push(pods.startWorker());
    for (const spare of workers.splice(wanted)) exits.push(spare.url().then(() => spare.stop()));
    return workers.length;
  }

  expect(await scale()).toBe(0);
  const names = Array.from({ length: 3 * Number(targetValue) + 1 }, (_, index) => `w${index}`);
  await Promise.all(names.map((name) => widget(namespace, name, 1000)));
  await expect.poll(demand, PATIENCE).toBe(names.length);
  expect(await scale()).toBe(4);
  await expect.poll(scale, PATIENCE).toBe(0);
  expect(new Set(await Promise.all(exits))).toEqual(new Set([0]));
  const children = await cluster.list(ConfigMap, { namespace });
  expect(children.flatMap(({ data }) => data?.value ?? []).toSorted()).toEqual(names.toSorted());

  const redis = new RedisConnection(pods.redis, await createLogger({ level: 'silent' }));
  using _ = { [Symbol.dispose]: () => redis.close() };
  const queue = new WorkQueue(redis, widgetController);
  const key = `${namespace}/w0`;
  // A change that reached the queue after the last worker left is served first.
  await expect
    .poll(async () => (await scale()) || (await queue.inspect.status()).scheduled, PATIENCE)
    .toBe(names.length);
  await Promise.all(exits);
  await redis.client.zadd(queueKey('widget', 'timers', redis.prefix), Date.now() + 300, key);
  await expect.poll(scale, PATIENCE).toBe(1);
  await expect.poll(scale, PATIENCE).toBe(0);
  expect((await queue.inspect.historyOf(key))[0]!.causes).toMatchObject([{ type: 'timer' }]);
  expect((await queue.inspect.stateOf(key)).timerAt).toBeGreaterThan(Date.now());
});
