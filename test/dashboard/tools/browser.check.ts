import { join } from 'node:path';
import { ConfigMap, Namespace, Secret } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import designate from '../../../src/controllers/designate/index.ts';
import { Designate, Zone } from '../../../src/controllers/designate/resources.ts';
import { SIMULATED_CLOUD, simulatorSettings } from '../../../src/controllers/designate/demo/index.ts';
import { type Simulator, startSimulator } from '../../../src/controllers/designate/demo/simulator.ts';
import type { EngineProcess } from '../../../src/testing/process.ts';
import { clientOf, READ_TOKEN, TOKEN, tokens } from '../client.ts';
import lamps, { Lamp } from '../lamp.ts';
import { launchChromium } from './chromium.ts';
import { partsOf, textOf } from './page.ts';

const namespace = 'default';
let cluster: TestCluster;
let simulator: Simulator;
let browser: Browser;
let engine: EngineProcess;
let url: string;
let page: Page;
let loads: number;
let faults: string[];

beforeAll(async () => {
  [cluster, simulator, browser] = await Promise.all([
    startCluster({ controllers: [...designate, ...lamps] }),
    startSimulator(),
    launchChromium(),
  ]);
  const args = ['designate', join(import.meta.dirname, '../lamp.ts'), '--lease', '30s'];
  engine = await cluster.spawn('run', args, { ...tokens, ...simulatorSettings }).ready();
  url = await engine.url();
});
afterAll(() => Promise.all([browser.close(), cluster.stop(), simulator.stop()]));

beforeEach(async () => {
  [page, loads, faults] = [await browser.newPage(), 0, []];
  page.on('load', () => loads++);
  page.on('pageerror', ({ message }) => faults.push(message));
  page.on('request', (sent) => sent.url().startsWith(url) || faults.push(`Asked for ${sent.url()}`));
});
afterEach(async () => {
  await page.close();
  expect(faults).toEqual([]);
});

const { region, button, heading, picture, noticeAfterClick } = partsOf(() => page);

async function open(route: string, token = TOKEN) {
  await page.goto(`${url}/#${route}`);
  await page.getByLabel('Token').fill(token);
  await page.keyboard.press('Enter');
}

async function settledLamp(name: string, spec = {}) {
  return cluster.settled(Lamp, await cluster.create(Lamp, { metadata: { name, namespace }, spec }));
}

test('sign in, find a failing Zone, read why, mend its Secret, and watch it recover', async () => {
  const metadata = { name: 'openstack', namespace };
  const wrong = simulator.cloudsYaml.replaceAll(/^( {6}password:) .+$/gm, '$1 out-of-date');
  await cluster.create(Secret, { metadata, stringData: { 'clouds.yaml': wrong } });
  const annotations = { 'dns.openstack.org/is-default-designate': 'true' };
  await cluster.create(Designate, {
    metadata: { ...metadata, annotations },
    spec: { credentials: 'openstack', cloudname: SIMULATED_CLOUD },
  });
  await cluster.create(Zone, {
    metadata: { name: 'shop', namespace },
    spec: { domain: 'shop.example.', email: 'a@example.com' },
  });

  await open('/', 'wrong');
  await textOf(page.getByRole('alert')).toBe('That token is wrong.');
  await page.getByLabel('Token').fill(TOKEN);
  await button('Sign in').click();
  await textOf(region('Needs attention')).toContain('1 Zone object is failing with AuthenticationFailed.');
  await region('Needs attention').getByRole('link', { name: 'default/shop' }).click();
  await textOf(page.locator('.callout')).toContain('AuthenticationFailed Keystone answered 401');
  await textOf(region('What it owns and reads')).toContain('Secret openstack');

  await textOf(page.locator('.callout')).toMatch(/failed \d+ times in a row, first [^.]+. The next try is in \d+ s/);

  // A retry that read the mended Secret first would leave its change with no run to cause.
  const api = clientOf(url);
  const zone = () => api.get('/controllers/zone/objects/default/shop');
  await api.post('/controllers/zone/pause');
  await expect.poll(async () => (await zone()).running).toBe(false);
  // Within a second of its last write, only a new field shows who the author is.
  await cluster.patch(Secret, metadata, {
    metadata: { annotations: { rotated: 'today' } },
    stringData: { 'clouds.yaml': simulator.cloudsYaml },
  });
  await expect.poll(async () => (await zone()).pending.map(({ ref }) => ref)).toContain('Secret/default/openstack');
  await api.post('/controllers/zone/resume');
  await textOf(page.locator('.callout')).toContain('Its last run went well');
  await textOf(region('Recent runs')).toContain('Secret default/openstack, which it had read, was changed by test');
  await textOf(region('Conditions')).toContain('ReadyTrueSynced');
  await page.keyboard.press('o');
  await textOf(page.locator('.callout')).toContain('Nothing needs attention');
  await expect.poll(() => region('Controller zone').locator('canvas').count()).toBe(3);
  expect(loads).toBe(1);
});

test('pause and resume an object, then its controller', async () => {
  const lamp = await settledLamp('porch');
  const colour = async () => (await cluster.get(ConfigMap, lamp))!.data!.colour;
  await open('/controllers/lamp/objects/default/porch');
  await button('Pause: porch').click();
  await textOf(heading()).toBe('porch Paused');
  await cluster.patch(Lamp, lamp, { spec: { colour: 'red' } });
  await cluster.runNow(Lamp, lamp);
  expect(await colour()).toBe('white');
  await button('Resume: porch').click();
  await expect.poll(colour).toBe('red');
  await button('Run now: porch').click();
  await textOf(region('Recent runs')).toContain('Somebody asked for a run');
  await cluster.settled(Lamp, lamp);

  await page.getByRole('link', { name: 'Overview' }).click();
  await button('Pause: lamp').click();
  await button('Resume: lamp').waitFor();
  await cluster.patch(Lamp, lamp, { spec: { colour: 'blue' } });
  await textOf(region('Needs attention')).toContain('Controller lamp is paused. 1 Lamp object is waiting.');
  expect(await colour()).toBe('red');
  await button('Resume: lamp').click();
  await expect.poll(colour).toBe('blue');
});

test('a link keeps the focus when a line appears above it', async () => {
  const api = clientOf(url);
  await settledLamp('barn');
  await api.post('/controllers/lamp/objects/default/barn/pause');
  await open('/');
  await page.getByRole('listitem').filter({ hasText: '1 Lamp object is paused' }).getByRole('link').focus();
  await api.post('/controllers/lamp/pause');
  try {
    await textOf(region('Needs attention')).toMatch(/Controller lamp is paused.*1 Lamp object is paused/);
    expect(await page.locator('li:focus-within').allTextContents()).toEqual(['1 Lamp object is paused.Show']);
  } finally {
    await api.post('/controllers/lamp/resume');
    await api.post('/controllers/lamp/objects/default/barn/resume');
  }
});

test('Resume works as soon as it shows, though other answers are still on their way', async () => {
  const lamp = await settledLamp('shed');
  await open('/controllers/lamp/objects/default/shed');
  await button('Pause: shed').and(page.locator(':enabled')).waitFor();
  await page.route('**/api/session', () => undefined);
  await button('Pause: shed').click();
  await button('Resume: shed').click();
  await expect.poll(async () => (await cluster.get(Lamp, lamp))!.metadata.annotations).toBeUndefined();
});

test('markup in an error is shown as text', async () => {
  const fault = '<script>document.title = "ran"</script><img src="none" onerror="document.title = 1">';
  await settledLamp('marked', { fault });
  await open('/controllers/lamp/objects/default/marked');
  await textOf(page.locator('.callout')).toContain(fault);
  await textOf(region('Conditions')).toContain(fault);
  expect(await page.locator('main script, main img').count()).toBe(0);
  expect(await page.title()).toBe('marked · evenkeel');
});

test('the sign-in link leaves no token in the address, and the keyboard reaches an object', async () => {
  await settledLamp('attic');
  await page.goto(`${url}/#token=${TOKEN}`);
  await region('Controller lamp').waitFor();
  expect(page.url()).toBe(`${url}/#/`);
  await page.keyboard.type('/attic');
  await textOf(region('Objects')).toContain('1–1 of 1');
  expect(page.url()).toBe(`${url}/#/objects?search=attic`);
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  await textOf(heading()).toBe('attic Idle');

  const background = () => page.evaluate('getComputedStyle(document.documentElement).backgroundColor');
  const light = await background();
  await page.keyboard.press('t');
  await page.reload();
  expect(await background()).not.toBe(light);
});

test('a read-only token cannot press a button, and opens Bull Board until it signs out', async () => {
  await open('/', READ_TOKEN);
  await page.getByText('Read only').waitFor();
  expect(await button('Pause: lamp').isDisabled()).toBe(true);
  await button('Raw queues').click();
  await page.getByRole('link', { name: 'lamp' }).first().click();
  await page.getByText('A job gets its object').waitFor();
  await page.goto(url);
  await page.context().setOffline(true);
  await button('Sign out').click();
  await page.getByLabel('Token').waitFor();
  await page.context().setOffline(false);
  expect(await page.evaluate("fetch('queues/api/queues').then(({ status }) => status)")).toBe(401);
});

test('a shared address of the raw queues opens after signing in, and names no outside host', async () => {
  await page.goto(`${url}/queues/queue/lamp`);
  await page.getByLabel('Token').fill(READ_TOKEN);
  await page.keyboard.press('Enter');
  await page.getByText('A job gets its object').waitFor();
  expect(page.url()).toBe(`${url}/queues/queue/lamp`);
  expect(await page.locator(`link[href^="http"]:not([href^="${url}"])`).count()).toBe(0);
});

test('an outage is shown over the last data, and clears by itself', async () => {
  await open('/');
  await region('Controller lamp').waitFor();
  await page.context().setOffline(true);
  await textOf(page.getByRole('alert')).toContain('The gateway does not answer.');
  expect(await region('Controller lamp').isVisible()).toBe(true);
  await page.context().setOffline(false);
  await page.getByText('Live', { exact: true }).waitFor();
});

test.for([
  ['an object', '/controllers/lamp/objects/default/hall', 'hall'],
  ['a controller', '/', 'grid'],
] as const)('a double click on Pause only pauses %s', async ([, route, subject]) => {
  if (subject === 'hall') await settledLamp('hall');
  await open(route);
  const actions: string[] = [];
  page.on('request', (sent) => sent.method() === 'POST' && actions.push(sent.url().split('/').at(-1)!));
  await button(`Pause: ${subject}`).click();
  await button(`Resume: ${subject}`).hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await page.waitForResponse(/overview$/);
  expect(actions).toEqual(['pause']);
});

test('an object that is being deleted does not look well', async () => {
  const lamp = await settledLamp('cellar');
  await cluster.patch(Lamp, lamp, { metadata: { finalizers: ['example.com/hold'] } });
  await cluster.delete(Lamp, lamp);
  await open('/controllers/lamp/objects/default/cellar');
  await textOf(heading()).toBe('cellar Being deleted');
  await textOf(page.locator('.callout.warn')).toContain('held by example.com/hold');
  expect(await page.locator('main .badge.good').count()).toBe(0);
  expect(await page.locator('main').textContent()).not.toMatch(/owns nothing|not run yet/);
  await picture('deletion-held');
});

test("a namespace's list holds no other, retries no other, and keeps the keyboard's place", async () => {
  for (const name of ['prod', 'preprod']) {
    await cluster.create(Namespace, { metadata: { name } });
    const lamp = await cluster.create(Lamp, { metadata: { name: 'bulb', namespace: name }, spec: { fault: 'Blown' } });
    await cluster.settled(Lamp, lamp);
  }
  await open('/controllers/lamp/objects/prod/bulb');
  await page.getByRole('link', { name: 'prod', exact: true }).click();
  await textOf(region('Objects')).toContain('1–1 of 1');
  await page.getByRole('link', { name: 'Failing' }).click();
  expect(await noticeAfterClick(button('Retry failing: lamp'))).toBe('Queued 1 failing object.');
  await picture('namespace-retry');

  await page.goto(`${url}/#/objects?namespace=prod&offset=100`);
  await expect.poll(() => page.url()).toBe(`${url}/#/objects?namespace=prod`);
  await textOf(region('Objects')).toContain('1–1 of 1');
  await page.keyboard.press('j');
  await page.keyboard.press('Enter');
  await textOf(heading()).toContain('bulb');
  await page.goBack();
  await textOf(page.locator('a:focus')).toBe('prod/bulb');
});

test('an old sign-in link says so, and keeps a good token', async () => {
  await page.goto(`${url}/#token=old`);
  await textOf(page.getByRole('alert')).toContain('sign-in link is out of date');
  await picture('old-link');
  await page.getByLabel('Token').fill(TOKEN);
  await page.keyboard.press('Enter');
  await region('Controller lamp').waitFor();
  await page.goto(`${url}/#token=old`);
  await textOf(page.getByRole('alert')).toContain('You are still signed in');
  await picture('old-link-signed-in');
  await region('Controller lamp').waitFor();
});
