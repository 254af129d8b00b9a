// An install as people run it: two gateways behind one address with TLS and a path prefix, workers, and a Sentinel.
// The tests follow one another, and the last ones take the servers away.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import type { EngineProcess } from '../../../src/testing/process.ts';
import { startSentinel } from '../../support/sentinel.ts';
import { clientOf, TOKEN, tokens } from '../client.ts';
import controllers, { Chore } from './chores.ts';
import { launchChromium } from './chromium.ts';
import { startIngress } from './ingress.ts';
import { partsOf, terminal, textOf } from './page.ts';

const dishes = { name: 'dishes', namespace: 'default' };
const path = '/controllers/chore/objects/default/dishes';
const WELL = 'Nothing needs attention';
let cluster: TestCluster;
let browser: Browser;
let page: Page;
let sentinel: Awaited<ReturnType<typeof startSentinel>>;
let ingress: Awaited<ReturnType<typeof startIngress>>;
let api: ReturnType<typeof clientOf>;
let worker: EngineProcess;
let hold: string;
const { region, button, heading, main, picture, shownAt, noticeAfterClick } = partsOf(() => page);

// The certificate is the test's own, from a CA that the browser does not have.
const newPage = (options = {}) => browser.newPage({ ignoreHTTPSErrors: true, ...options });

function start(role: 'gateway' | 'worker', env = {}) {
  const redis = { REDIS_URL: sentinel.url, REDIS_SENTINEL_PASSWORD: sentinel.sentinelPassword };
  const patience = role === 'worker' ? ['--lease', '30s', '--shutdown-grace', '2m'] : [];
  const args = [join(import.meta.dirname, 'chores.ts'), ...patience];
  return cluster.spawn(role, args, { ...tokens, ...redis, ...env }).ready();
}

beforeAll(async () => {
  [cluster, browser] = await Promise.all([startCluster({ controllers, controllerManager: false }), launchChromium()]);
  hold = join(cluster.controlPlane.directory, 'hold');
  sentinel = await startSentinel(cluster.valkey, cluster.controlPlane.directory, 600_000);
  const [one, other, first] = await Promise.all([start('gateway'), start('gateway'), start('worker')]);
  worker = first;
  ingress = await startIngress([await one.url(), await other.url()]);
  api = clientOf(await one.url());
  await cluster.ready(Chore, await cluster.create(Chore, { metadata: dishes, spec: { heldBy: hold } }));
  await cluster.ready(Chore, await cluster.create(Chore, { metadata: { ...dishes, name: 'laundry' }, spec: {} }));
});
beforeEach(async () => {
  page = await newPage();
  await page.goto(`${ingress.url}/#token=${TOKEN}`);
  await region('Watches').waitFor();
});
afterEach(() => page.close());
afterAll(async () => {
  ingress?.close();
  await Promise.all([browser.close(), cluster.stop(), sentinel?.stop()]);
});

const shown = (route: string, text: string) => shownAt(`${ingress.url}/#${route}`, text);

/** Waits until each gateway has given the page an answer below this path. */
function answeredByAll(below: string) {
  const answerOf = (gateway: string) =>
    page.waitForResponse(
      (reply) => reply.url().includes(below) && reply.ok() && reply.headers()['x-gateway'] === gateway,
    );
  return Promise.all(ingress.gateways.map(answerOf));
}

const errors = () => region('Needs attention').locator('li.bad').allTextContents();
const errorsOfAll = () => Promise.all(ingress.gateways.map((url) => clientOf(url).errors()));
const board = () => page.getByText('A job gets its object');

test('a shared address of the raw queues opens behind the prefix, on both gateways, until a sign-out', async () => {
  await button('Sign out').click();
  const asked: string[] = [];
  page.on('request', (sent) => asked.push(sent.url()));
  await page.goto(`${ingress.url}/queues/queue/chore?status=completed`);
  await page.getByLabel('Token').fill(TOKEN);
  await page.keyboard.press('Enter');
  await board().waitFor();
  expect(page.url()).toBe(`${ingress.url}/queues/queue/chore?status=completed`);
  await answeredByAll('/queues/');
  await picture('raw-queues');
  expect(await page.context().cookies()).toMatchObject([{ path: '/ops/evenkeel/queues', secure: true }]);
  expect(asked.filter((url) => !url.startsWith(`${ingress.url}/`))).toEqual([]);

  await shown('/', WELL);
  const gateways = ingress.gateways.splice(0);
  await button('Sign out').click();
  await page.getByLabel('Token').waitFor();
  expect(await page.context().cookies()).toEqual([]);
  ingress.gateways = gateways;
  await page.goto(`${ingress.url}/queues`);
  await page.getByLabel('Token').fill(TOKEN);
  await page.keyboard.press('Enter');
  await page.getByRole('link', { name: 'chore' }).first().waitFor();
  expect(ingress.strays).toEqual([]);
});

test('a pause through one gateway shows on both, and in the terminal', async () => {
  await shown('/', '2 gateways, 1 worker');
  await button('Pause: chore').click();
  await button('Resume: chore').waitFor();
  for (const url of ingress.gateways)
    await expect.poll(async () => (await clientOf(url).get('/overview')).controllers[0].paused).toBe(true);
  await picture('paused-controller');
  const NODE_EXTRA_CA_CERTS = join(cluster.controlPlane.directory, 'ingress.pem');
  writeFileSync(NODE_EXTRA_CA_CERTS, ingress.ca);
  expect(await terminal(ingress.url, 'status', { NODE_EXTRA_CA_CERTS })).toContain('Controller chore is paused');
  await button('Resume: chore').click();
  await textOf(main()).toContain(WELL);
});

test("a proxy's own 404 does not make an object absent, or an old link throw away the token", async () => {
  await shown(path, 'Its last run went well');
  const gateways = ingress.gateways.splice(0);
  try {
    await textOf(page.getByRole('alert')).toContain('The gateway does not answer');
    await textOf(page.locator('.callout.plain')).toContain('Its last run went well');
    await textOf(heading()).toContain('dishes');
    await picture('gateway-away');
    const asked = page.waitForResponse(/api\/session$/);
    expect(await shown('token=old', 'Processes')).not.toContain(WELL);
    await asked;
  } finally {
    ingress.gateways = gateways;
  }
  await textOf(main()).toContain('You are still signed in');
});

test('a worker that finishes its run after SIGTERM is stopping, and dead only once it has gone', async () => {
  writeFileSync(hold, '');
  await api.post(`${path}/requeue`);
  await shown(path, 'It is running');
  worker.signal('SIGTERM');
  // Longer than a silent process takes to be given up.
  const { now } = await api.get('/overview');
  await expect
    .poll(async () => {
      const overview = await api.get('/overview');
      return overview.now > now + 6000 && overview.controllers[0];
    })
    .toMatchObject({ workers: 1, running: 1 });
  expect(await shown('/', 'worker stopping')).not.toContain('no worker is alive');
  await picture('worker-stopping');
  rmSync(hold);
  await worker.exited;
  await api.post(`${path}/requeue`);
  await shown('/', '1 Chore object is due, and no worker is alive.');
  await picture('no-worker');
});

test('a rollout shows how far it has got, and a worker that is short of memory says so', async () => {
  const old = await start('worker');
  await shown('/', WELL);
  await cluster.idle(Chore);
  writeFileSync(hold, '');
  worker = await start('worker', {
    EDITION: 'second',
    NODE_OPTIONS: '--max-old-space-size=400 --max-semi-space-size=2',
  });
  await textOf(main()).toMatch(/Version \S{6} of chore has run 1 of 2 objects\./);
  await textOf(main()).toContain('1 worker of chore has been replaced');
  await picture('rollout');
  rmSync(hold);
  await old.stop();
  await textOf(main()).toContain(WELL);

  const chore = await cluster.create(Chore, { metadata: { ...dishes, name: 'attic' }, spec: { fillsMemory: true } });
  await cluster.ready(Chore, chore);
  // A worker looks at its memory when it starts a run.
  await cluster.runNow(Chore, chore);
  await textOf(main()).toContain('1 worker is short of memory, and holding back runs.');
  await textOf(region('Processes')).toContain('holding back');
  await picture('holding-back');
  await cluster.delete(Chore, chore);
  await worker.stop();
  worker = await start('worker', { EDITION: 'second' });
  await textOf(main()).toContain(WELL);
});

test('a full Redis is named, no process is called dead, a pause works, and a scaler gets no number', async () => {
  const { client } = cluster.redis;
  writeFileSync(hold, '');
  await api.post(`${path}/requeue`);
  await shown(path, 'It is running');
  await client.config('SET', 'maxmemory', '1');
  try {
    const fullSince = await cluster.redis.now();
    await expect.poll(async () => (await api.get('/overview')).now).toBeGreaterThan(fullSince + 6000);
    expect(await shown(path, 'Redis refuses work, so no run')).not.toContain('no worker');
    await picture('redis-full-object');
    expect(await shown('/', 'Redis refuses work: OOM')).not.toMatch(/no worker is alive|0 workers|0 gateways/);
    await picture('redis-full');
    expect((await api.send('GET', '/api/controllers')).status).toBe(503);
    await expect(api.post(`${path}/requeue`)).rejects.toThrow(/503.*Redis cannot be used: OOM/);
    expect(await api.post('/controllers/note/pause')).toEqual({ paused: true });
    expect(await api.post('/controllers/note/resume')).toEqual({ paused: false });
  } finally {
    await client.config('SET', 'maxmemory', '0');
    rmSync(hold);
  }
  await shown('/', WELL);
});

test('a wipe of Redis is named', async () => {
  await cluster.redis.client.flushall();
  await shown('/', 'Redis lost data');
  await picture('wipe');
  await shown(path, 'Its last run went well');
});

test('through a Sentinel failover, the page and the raw queues say that Redis is away, and come back', async () => {
  const overview = page;
  await shown('/', '2 gateways, 1 worker');
  const { origins } = await overview.context().storageState();
  page = await newPage({ storageState: { origins, cookies: [] } });
  await page.goto(`${ingress.url}/queues/queue/chore`);
  await board().waitFor();

  await cluster.valkey.stop();
  await Promise.all([
    textOf(overview.locator('main')).toMatch(/Redis cannot be used.*they are not known now/),
    textOf(main()).toContain('The raw queues cannot be openedRedis cannot be used'),
  ]);
  await picture('raw-queues-without-redis');
  await sentinel.givesUpAfter(5000);
  await board().waitFor({ timeout: 90_000 });
  expect(page.url()).toBe(`${ingress.url}/queues/queue/chore`);
  await page.close();

  page = overview;
  await textOf(main()).toContain('2 gateways, 1 worker');
  await expect.poll(errors).toEqual([]);
  for (const url of ingress.gateways) await expect.poll(async () => (await clientOf(url).get(path)).state).toBe('idle');
  await shown(path, 'Its last run went well');
  await button('Run now: dishes').click();
  // The wipe has removed the earlier such runs, and a resync may add another run after this one.
  await region('Recent runs')
    .locator('li', { hasText: /^Done.*Somebody asked for a run/ })
    .waitFor();
});

test.for(['SIGSTOP', 'SIGTERM'] as const)('an API server that gets %s is one line', async (signal) => {
  const { apiServerPid } = cluster.controlPlane;
  const oneLine = [expect.stringMatching(/^The API server/)];
  await expect.poll(errorsOfAll).toEqual([[], []]);
  await expect.poll(errors).toEqual([]);
  const sentAt = performance.now();
  process.kill(apiServerPid, signal);
  try {
    await expect.poll(errors).toEqual(oneLine);
    console.info(`${signal} was shown after ${Math.round(performance.now() - sentAt)} ms: ${(await errors())[0]}`);
    await expect.poll(errorsOfAll).toEqual([oneLine, oneLine]);
    await expect.poll(() => region('Watches').getByText('Watching').count()).toBe(0);
    await picture(`api-server-${signal}`);
    await shown(path, 'The conditions cannot be read');
    await expect.poll(() => page.locator('.good.callout, .top .good').count()).toBe(0);
    expect(await noticeAfterClick(button('Pause: dishes'))).toContain('Nothing was changed');
    await picture(`api-server-${signal}-object`);
  } finally {
    if (signal === 'SIGSTOP') process.kill(apiServerPid, 'SIGCONT');
  }
});
