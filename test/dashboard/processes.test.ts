// The built command: a gateway and a worker as separate processes, and the terminal commands against them.
import { join } from 'node:path';
import { Secret } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import Fastify from 'fastify';
import { afterAll, beforeAll, test, vi } from 'vitest';
import { EngineProcess } from '../../src/testing/process.ts';
import { anyPort } from './client.ts';
import controllers, { Lamp } from './lamp.ts';

const collector = Fastify({ bodyLimit: 2 ** 24, forceCloseConnections: true });
const spans: any[] = [];
const valuesOf = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));
collector.post('/v1/traces', ({ body }: { body: any }) => {
  for (const { resource, scopeSpans } of body.resourceSpans) {
    for (const span of scopeSpans.flatMap((scope) => scope.spans)) {
      spans.push({ ...span, attributes: valuesOf(span), service: valuesOf(resource)['service.name'] });
    }
  }
  return {};
});

let cluster: TestCluster;
let link: string;
let workerUrl: string;

beforeAll(async () => {
  cluster = await startCluster({ controllers });
  const env = {
    EVENKEEL_TOKEN: '',
    OTEL_EXPORTER_OTLP_ENDPOINT: await collector.listen(anyPort),
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_BSP_SCHEDULE_DELAY: '100',
  };
  const module = join(import.meta.dirname, 'lamp.ts');
  const gateway = cluster.spawn('gateway', [module], env);
  const worker = cluster.spawn('worker', [module], env);
  await Promise.all([gateway.ready(), worker.ready()]);
  link = await vi.waitUntil(() => /The dashboard is at ([^"]+)"/.exec(gateway.output)?.[1], 60_000);
  workerUrl = await worker.url();
});
afterAll(() => Promise.all([cluster.stop(), collector.close()]));

async function evenkeel(line: string, env = {}) {
  const command = new EngineProcess(line.split(' '), {
    EVENKEEL_URL: link,
    EVENKEEL_TOKEN: '',
    EVENKEEL_READ_TOKEN: '',
    ...env,
  });
  return { code: await command.exited, output: command.output };
}

async function settledLamp(name: string, spec = {}) {
  const lamp = await cluster.create(Lamp, { metadata: { name, namespace: await cluster.namespace() }, spec });
  return cluster.settled(Lamp, lamp);
}

test.concurrent('one trace runs from the change, through the queue, to each request of the run', async ({ expect }) => {
  const lamp = await settledLamp('traced');
  const { namespace } = lamp.metadata;
  await cluster.create(Secret, { metadata: { name: 'fuse', namespace }, stringData: { amps: 'thirteen' } });
  await cluster.patch(Lamp, lamp, { spec: { colour: 'vermilion', fuse: 'fuse' } });
  await cluster.settled(Lamp, lamp);
  const { traceId } = (await cluster.runs(Lamp, lamp)).find(({ writeCount }) => writeCount > 0)!;
  const named = (name: string) => spans.filter((span) => span.traceId === traceId && span.name === name);
  await expect
    .poll(() => [named('change Lamp.test.example.com').length, named('reconcile lamp').length])
    .toEqual([1, 1]);

  const [[change], [run]] = [named('change Lamp.test.example.com'), named('reconcile lamp')];
  expect(change).toMatchObject({ service: 'evenkeel-gateway', attributes: { 'evenkeel.by': 'test' } });
  expect(run).toMatchObject({ service: 'evenkeel-worker', parentSpanId: change.spanId });
  expect(named('queue')).toMatchObject([{ parentSpanId: change.spanId }]);
  const requests = spans
    .filter(({ parentSpanId }) => parentSpanId === run.spanId)
    .map(({ name, attributes }) => `${name} ${attributes['url.full'].split(`${namespace}/`)[1]}`);
  expect(requests).toEqual(expect.arrayContaining(['GET lamps/traced', 'GET secrets/fuse', 'PATCH configmaps/traced']));
  expect(JSON.stringify(spans)).not.toMatch(/vermilion|thirteen/);
});

test.concurrent('a worker serves metrics and nothing of the dashboard, and a gateway serves the page', async ({
  expect,
}) => {
  await settledLamp('counted');
  await expect
    .poll(async () => (await fetch(`${workerUrl}/metrics`)).text())
    .toMatch(/^controller_runtime_reconcile_total\{controller="lamp",result="success"} [1-9]/m);
  expect((await evenkeel('status', { EVENKEEL_URL: workerUrl, EVENKEEL_TOKEN: 'any' })).output).toContain(
    'is not a gateway',
  );
  const page = await fetch(link);
  expect(page.headers.get('content-security-policy')).toContain("default-src 'self'");
  const script = /src="([^"]+)"/.exec(await page.text())![1]!;
  expect((await fetch(new URL(script, link))).headers.get('content-type')).toContain('javascript');
});

test.concurrent('status and why name a failure, and its text cannot steer the terminal', async ({ expect }) => {
  const { namespace } = (await settledLamp('cracked', { fault: 'Red \u001b[31malert\nsecond line' })).metadata;
  const [status, why, json] = await Promise.all([
    evenkeel('status'),
    evenkeel('why Lamps/cracked'),
    evenkeel(`why lamp/${namespace}/cracked -o json`),
  ]);
  expect(status.output).toMatch(new RegExp(`^lamp/${namespace}/cracked +Faulty`, 'm'));
  expect(why.output).toContain('Faulty: Red \ufffd[31malert\n    | second line');
  expect(why.output).toContain('Stalled (Faulty) in step reconcile, at spec.fault');
  expect(why.output).toContain('why:   It was created or edited by test');
  expect(JSON.parse(json.output)).toMatchObject({ state: 'failing', namespace });
  expect(JSON.parse((await evenkeel('requeue --failing -o json')).output)).toEqual({ queued: 1 });
});

test.concurrent('pause, resume and requeue act on one object, and never guess its namespace', async ({ expect }) => {
  const [lamp] = await Promise.all([settledLamp('twin'), settledLamp('twin')]);
  const target = `lamp/twin -n ${lamp.metadata.namespace}`;
  const annotations = async () => (await cluster.get(Lamp, lamp))!.metadata.annotations;
  expect(await evenkeel('pause lamp/twin')).toMatchObject({
    code: 1,
    output: expect.stringContaining('Choose with -n'),
  });
  await evenkeel(`pause ${target}`);
  expect(await annotations()).toEqual({ 'evenkeel.dev/paused': 'true' });
  await evenkeel(`resume ${target}`);
  expect(await annotations()).toBeUndefined();
  await evenkeel(`requeue ${target}`);
  await expect
    .poll(async () => (await cluster.runs(Lamp, lamp)).flatMap(({ causes }) => causes))
    .toContainEqual(expect.objectContaining({ type: 'manual' }));
});

test.concurrent('pause and resume act on a whole controller', async ({ expect }) => {
  expect(await evenkeel('pause grids')).toEqual({ code: 0, output: 'Paused controller grid.\n' });
  expect(JSON.parse((await evenkeel('status -o json')).output).controllers).toMatchObject([
    { paused: false },
    { paused: true },
  ]);
  expect(JSON.parse((await evenkeel('resume grid -o json')).output)).toEqual({ paused: false });
});

test.concurrent('a mistake gets one line that names it', async ({ expect }) => {
  const EVENKEEL_URL = new URL(link).origin;
  const mistakes: [line: string, env: object, message: string][] = [
    ['status', { EVENKEEL_URL }, 'No token'],
    ['status', { EVENKEEL_URL, EVENKEEL_TOKEN: 'wrong' }, 'refused the token'],
    ['why lamp', {}, 'Write it as KIND/NAME'],
    ['why torch/desk', {}, 'Name one of: lamp, grid'],
    ['why lamp/none', {}, 'sees no Lamp none'],
    ['pause lamp -n default', {}, 'Leave out -n'],
  ];
  for (const [line, env, message] of mistakes) {
    expect(await evenkeel(line, env)).toEqual({
      code: 1,
      output: expect.stringMatching(`^evenkeel: .*${message}.*\n$`),
    });
  }
});
