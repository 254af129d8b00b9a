// What the page and the terminal say about objects that are in trouble.
import { ConfigMap, defineController, Secret } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { STUCK_MS } from '../../../src/engine/http/api/census.ts';
import { crdsOf } from '../../../src/engine/manifests/crds.ts';
import { WorkQueue } from '../../../src/queue/work-queue.ts';
import { byHand, ended } from '../../support/by-hand.ts';
import { releases } from '../../versions/fixtures.ts';
import { anyPort, clientOf, TOKEN, tokens } from '../client.ts';
import lamps, { Lamp } from '../lamp.ts';
import chores, { Chore, NOTED } from './chores.ts';
import { launchChromium } from './chromium.ts';
import { partsOf, terminal, textOf } from './page.ts';

const namespace = 'default';
let cluster: TestCluster;
let browser: Browser;
let page: Page;
let api: ReturnType<typeof clientOf>;
const { region, button, heading, main, picture } = partsOf(() => page);

beforeAll(async () => {
  const controllers = [...chores, lamps[0]!];
  [cluster, browser] = await Promise.all([startCluster({ controllers, controllerManager: false }), launchChromium()]);
  // It has only the rights that an install gives.
  api = clientOf(await (await cluster.run({ env: tokens })).serve(anyPort));
  page = await browser.newPage();
  await signIn(api.url);
});
afterAll(() => Promise.all([browser.close(), cluster.stop()]));

async function signIn(url: string) {
  await page.goto(`${url}/#token=${TOKEN}`);
  await region('Watches').waitFor();
}

const open = (route: string) => page.goto(`${api.url}/#${route}`);
const pathOf = (controller: string, name: string) => `/controllers/${controller}/objects/${namespace}/${name}`;
const callout = () => page.locator('.callout');
const newNote = (name: string, data = {}) =>
  cluster.create(ConfigMap, { metadata: { name, namespace, labels: NOTED }, data });
const lastResultOf = (path: string) => expect.poll(async () => (await api.get(path)).last?.result);

test('a kind without conditions has its message in an Event, which every view shows', async () => {
  await open('/');
  const note = await newNote('shopping', { fault: 'The list is too long' });
  await textOf(region('Needs attention')).toContain('default/shopping: The list is too long');
  await open(pathOf('note', 'shopping'));
  await textOf(callout()).toContain('ReconcileFailed The list is too long');
  await textOf(region('Events')).toMatch(/WarningReconcileFailed.*evenkeel-note.*The list is too long/);
  await cluster.patch(ConfigMap, note, { data: { fault: 'The shop is shut' } });
  await textOf(callout()).toContain('ReconcileFailed The shop is shut');
  await textOf(region('Events')).toMatch(/The shop is shut.*The list is too long/);
  await picture('events');
  expect(await terminal(api.url, 'why note/shopping')).toMatch(
    /ReconcileFailed: The shop is shut.*Events, newest first:\n[^\n]*Warning +ReconcileFailed +The shop is shut/s,
  );
  await cluster.delete(ConfigMap, note);
});

test('what has only left a selection is not called deleted or absent, and is listed while it fails', async () => {
  const secret = await cluster.create(Secret, { metadata: { name: 'sticky', namespace, labels: NOTED } });
  const note = await newNote('sticky', { sticks: 'It will not come off' });
  // A run that is under way could read the next edit, which would then be the cause of none.
  await cluster.settled(ConfigMap, note);
  await open(pathOf('note', 'sticky'));
  await textOf(region('What it owns and reads')).toContain('Secret sticky');
  await cluster.patch(Secret, secret, { metadata: { labels: null } });
  await cluster.settled(ConfigMap, note);
  await textOf(region('Recent runs')).toMatch(/^(?!.*Next run).*which it had read, was deleted or left the selection/);
  expect(await region('What it owns and reads').textContent()).not.toContain('absent');

  await cluster.patch(ConfigMap, note, { metadata: { labels: null } });
  await textOf(callout()).toMatch(/It is outside the controller's selection\. It has failed.*It will not come off/);
  await textOf(region('Recent runs')).toContain('It was deleted or left the selection');
  await picture('left-selection');
  await open('/objects?state=failing&controller=note');
  await textOf(region('Objects')).toContain('default/stickyConfigMapFailingMissing');
  await picture('missing-in-list');

  await cluster.patch(ConfigMap, note, { data: null });
  await api.post('/controllers/note/retry');
  await open(pathOf('note', 'sticky'));
  await textOf(main()).toContain('This gateway sees no ConfigMap default/sticky in the selection of note.');
  await picture('not-seen');
});

test("a child's scale and status are put down to whoever changed them", async () => {
  const chore = await cluster.create(Chore, { metadata: { name: 'web', namespace }, spec: { deploys: true } });
  await cluster.settled(Chore, chore);
  await open(pathOf('chore', 'web'));
  await cluster.controlPlane.kubectl(['scale', 'deployment/web', '--replicas=3', '-n', namespace]);
  await textOf(region('Recent runs')).toMatch(/Done.*which it owns, was changed by kubectl/);
  await cluster.settled(Chore, chore);
  const status = ['--subresource=status', '--field-manager=scaler', '--type=merge', '-p', '{"status":{"replicas":3}}'];
  await cluster.controlPlane.kubectl(['patch', 'deployment/web', '-n', namespace, ...status]);
  // While a run is under way, the echoes of its own writes are listed under "Next run".
  await textOf(region('Recent runs')).toMatch(/^(?!.*Next run).*which it owns, was changed by scaler/);
  expect(await region('Recent runs').textContent()).not.toContain('by evenkeel');
  await picture('authors');
});

test('causes past the eighth are counted', async () => {
  const path = pathOf('chore', 'keys');
  await cluster.settled(
    Chore,
    await cluster.create(Chore, { metadata: { name: 'keys', namespace }, spec: { secrets: 10 } }),
  );
  await api.post('/controllers/chore/pause');
  for (let index = 0; index < 10; index++)
    await cluster.create(Secret, { metadata: { name: `keys-${index}`, namespace } });
  await expect.poll(async () => (await api.get(path)).pending.length).toBe(10);
  await api.post('/controllers/chore/resume');
  await open(path);
  await textOf(region('Recent runs')).toContain('and at least 2 more');
  await picture('many-causes');
});

test('a paused object says since when it has failed, and that resuming lets its deletion go ahead', async () => {
  const [note, path] = [await newNote('stuck', { sticks: 'Its account is gone' }), pathOf('note', 'stuck')];
  await cluster.settled(ConfigMap, note);
  await open(path);
  await textOf(callout()).toContain('Its last run went well');
  await cluster.delete(ConfigMap, note);
  await textOf(callout()).toMatch(/Its deletion was requested.*held by evenkeel.dev\/note.*Its account is gone/);
  await textOf(region('Recent runs')).toContain('Its deletion was requested');
  await picture('deletion-fails');
  await button('Pause: stuck').click();
  await lastResultOf(path).toBe('paused');
  await textOf(callout()).toMatch(/Resuming it lets the deletion go ahead\. It has failed (once|\d+ times in a row), /);
  await textOf(heading()).toBe('stuck PausedBeing deleted');
  await picture('deletion-paused');
  await open('/objects?state=deleting');
  await textOf(region('Objects')).toMatch(/default\/stuck.*Skipped after \d+ failure/);
  await picture('deleting-list');
});

test('a fight with another manager is named, with its field', async () => {
  const lamp = await cluster.settled(
    Lamp,
    await cluster.create(Lamp, { metadata: { name: 'tug', namespace }, spec: {} }),
  );
  let isOver = false;
  const undoing = (async () => {
    const isRepaired = async () => isOver || (await cluster.get(ConfigMap, lamp))!.data!.colour === 'white';
    for (; !isOver; await expect.poll(isRepaired, { timeout: 60_000, interval: 20 }).toBe(true))
      await cluster.patch(ConfigMap, lamp, { data: { colour: 'red' } });
  })();
  try {
    await open('/');
    await textOf(main()).toContain('1 Lamp object is backing off from a fight with another manager.');
    await page.getByRole('listitem').filter({ hasText: 'a fight' }).getByRole('link').click();
    await page.getByRole('link', { name: 'default/tug' }).click();
    await textOf(callout()).toContain('test keeps changing data.colour of ConfigMap default/tug back');
    await picture('fight');
  } finally {
    isOver = true;
    await undoing;
  }
  await cluster.delete(Lamp, lamp);
});

test('failures with one cause are one line, and the next page of their list starts at its top', async () => {
  const spec = { fault: 'No more lamps', reason: 'Quota-Exceeded' };
  await Promise.all(
    Array.from({ length: 90 }, (_, index) =>
      cluster.create(Lamp, { metadata: { name: `row-${index + 10}`, namespace }, spec }),
    ),
  );
  await open('/');
  await textOf(main()).toContain('90 Lamp objects are failing with Quota-Exceeded.default/row-10: No more lamps');
  await picture('grouped-failures');
  await page.getByRole('listitem').filter({ hasText: '90 Lamp' }).getByRole('link').click();
  await textOf(region('Objects')).toMatch(/row-10.*row-59.*1–50 of 90/);
  await button('Next page').click();
  await textOf(region('Objects')).toMatch(/row-60.*row-99.*51–90 of 90/);
  expect(await page.evaluate('scrollY')).toBe(0);
  await picture('filtered-list');
});

// The test is the worker here, as a real one would need five minutes, and a deletion that overtakes its finalizer.
test('an object that has long been not ready is counted, and one that fails after it has vanished is listed', async () => {
  const controller = defineController({ name: 'by-hand', resource: Chore, reconcile() {} });
  const gateway = await cluster.run({ controllers: [controller], roles: ['gateway'], env: tokens });
  const queue = new WorkQueue(cluster.redis, controller);
  await cluster.create(Chore, { metadata: { name: 'roof', namespace }, spec: { waits: true } });
  await queue.request({ key: 'default/vanished', cause: { type: 'manual' } });
  await expect.poll(async () => (await queue.inspect.stateOf('default/roof')).queued).toBe(true);
  const wish = await byHand(queue);
  const endings = {
    'default/roof': { result: 'waiting', reason: 'NoVolunteer', waitingSince: Date.now() - 2 * STUCK_MS },
    'default/vanished': { result: 'failed', reason: 'FinalStateLost', failures: 1 },
  };
  for (let sequence = 1, run; (run = await queue.begin(wish(sequence))); sequence++) {
    const summary = { ...ended().summary, ...endings[run.key] };
    const record = {
      ...summary,
      startedAt: summary.at,
      durationMs: 1,
      waitedMs: 0,
      worker: 'hand',
      causes: run.causes,
      writes: [],
      writeCount: 0,
    };
    await queue.finish(wish(sequence).id, run.key, ended({ summary, record }));
  }

  const url = await gateway.serve(anyPort);
  await signIn(url);
  await textOf(main()).toContain('1 Chore object has been not ready for more than 5 min.');
  await textOf(main()).toContain('1 Chore object is failing with FinalStateLost.');
  await page.getByRole('link', { name: 'default/vanished' }).waitFor();
  await picture('stuck-and-vanished');
  await page.getByRole('link', { name: 'default/vanished' }).click();
  await textOf(callout()).toContain('It no longer exists, and its cleanup is not finished.');
  await picture('vanished');
  expect(await terminal(url, 'why by-hand/vanished')).toContain('It no longer exists');
  await gateway.stop();
});

test('a storage migration is named', async () => {
  const { both, first, later } = releases('dashboard.example.com');
  const controller = later(both({ storage: 'v2' }));
  for (const release of [first, controller]) await cluster.controlPlane.installCrds(crdsOf([release]));
  // Checks this far apart keep it from ending during the test.
  const webhooks = { name: 'dashboard.webhooks.evenkeel.dev', checkEvery: 60_000 };
  const gateway = await cluster.run({ controllers: [controller], roles: ['gateway'], env: tokens, webhooks });
  await signIn(await gateway.serve(anyPort));
  await textOf(main()).toContain('Box is being migrated to v2: about to start.');
  await picture('migration');
});
