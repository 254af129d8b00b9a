// Each view of the dashboard with 100,000 objects. The gateway, Valkey and Chromium are real. The list of objects comes
// from a stand-in in front of the API server, and their runs are recorded through the work queue with no handler called.
import { join } from 'node:path';
import { ConfigMap } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import type { Browser } from 'playwright-core';
import type { RunResult } from '../src/queue/records.ts';
import { until } from '../src/testing/wait.ts';
import { clientOf, TOKEN, tokens } from '../test/dashboard/client.ts';
import { launchChromium } from '../test/dashboard/tools/chromium.ts';
import { startApiProxy } from '../test/support/api-proxy.ts';
import { byHand, ended } from '../test/support/by-hand.ts';
import controller from './dashboard-controller.ts';
import { inParallel, quiet, type Report, usageOf } from './harness.ts';

const OBJECTS = 100_000;
const PAGE = 5000;
const REQUESTS = 5;
const ONE = '/controllers/configmap/objects/default/item-0';

/** A view, with text that it shows only once it has its data. Its route is also its path in the API. */
type View = [name: string, route: string, text: string];

const whileWaiting: View[] = [
  ['Overview', '/', 'no worker is alive'],
  ['Waiting', '/objects?state=waiting', '1–50 of 100,000'],
];
const whenSettled: View[] = [
  ['Overview', '/', 'default/item-0ConfigMap'],
  ['Objects', '/objects', '1–50 of 100,000'],
  ['Objects, a middle page', '/objects?offset=50000', '50,001–50,050 of'],
  ['Search', '/objects?search=item-123', '1–50 of 111'],
  ['Namespace', '/objects?namespace=team-7', '1–50 of 1,000'],
  ['Failing', '/objects?state=failing', '1–50 of 1,000'],
  ['Scheduled', '/objects?state=scheduled', '1–50 of 98,000'],
  ['Idle', '/objects?state=idle', '1–50 of 1,000'],
  ['Last result', '/objects?result=done', '1–50 of 98,000'],
  ['One object', ONE, 'A retry cannot mend'],
];
const whileFailing: View[] = [
  ['Overview', '/', 'default/item-0ConfigMap'],
  ['Failing, by reason', '/objects?state=failing&reason=Broken', '1–50 of 100,000'],
];

/** Runs in the page: the milliseconds from following a link until the frame that shows the text. */
const timeView = (route: string, text: string): string => `(async () => {
  const startedAt = performance.now();
  location.hash = ${JSON.stringify(route)};
  do await new Promise(requestAnimationFrame);
  while (!document.body.textContent.includes(${JSON.stringify(text)}) && performance.now() < startedAt + 20000);
  if (performance.now() >= startedAt + 20000) throw new Error(document.body.textContent);
  return performance.now() - startedAt;
})()`;

/** Out of order, as a gateway holds objects that were created while it watched. */
function listPage(from: number, resourceVersion: string): string {
  const items = Array.from({ length: PAGE }, (_, place) => {
    const number = ((from + place) * 7919) % OBJECTS;
    const namespace = number % 100 === 0 ? 'default' : `team-${number % 100}`;
    return { metadata: { name: `item-${number}`, namespace, uid: `uid-${number}`, resourceVersion } };
  });
  const next = from + PAGE < OBJECTS ? String(from + PAGE) : undefined;
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'ConfigMapList',
    metadata: { resourceVersion, continue: next },
    items,
  });
}

/** Records a run of each object that is due, as a worker would. */
async function runAll(cluster: TestCluster, resultOf: (key: string) => RunResult): Promise<void> {
  const queue = cluster.queue(ConfigMap);
  const wish = await byHand(queue);
  await inParallel(200, 200, async (job) => {
    let run = await queue.begin(wish(1, `job${job}`));
    for (let sequence = 1; run; sequence++) {
      const [result, at] = [resultOf(run.key), Date.now()];
      const reason = result === 'done' ? 'Reconciled' : 'Broken';
      const summary = { result, reason, at, version: 'v', uid: crypto.randomUUID(), leftAt: '1234567' };
      const times = { startedAt: at, durationMs: 1, waitedMs: 0 };
      const record = { result, reason, ...times, worker: 'hand', causes: run.causes, writes: [], writeCount: 0 };
      const end = ended({ summary, record, timerMs: result === 'done' || result === 'failed' ? 3_600_000 : undefined });
      run = await queue.finish(wish(sequence, `job${job}`).id, run.key, end, wish(sequence + 1, `job${job}`));
    }
  });
}

export async function measureViews(report: Report): Promise<void> {
  await using cleanup = new AsyncDisposableStack();
  const browser: Browser = cleanup.use(await launchChromium());
  const cluster = await startCluster({ controllers: controller, controllerManager: false });
  cleanup.defer(() => cluster.stop());
  const { metadata } = await cluster.create(ConfigMap, { metadata: { name: 'item-0', namespace: 'default' } });
  const proxy = cleanup.use(await startApiProxy(cluster));
  proxy.intercept = ({ verb, resource, url }, reply) =>
    verb === 'list' &&
    resource === 'configmaps' &&
    reply
      .setHeader('content-type', 'application/json')
      .end(listPage(Number(url.searchParams.get('continue')), metadata.resourceVersion));
  const module = join(import.meta.dirname, 'dashboard-controller.ts');
  const gateway = cluster.spawn('gateway', [module], { ...tokens, KUBECONFIG: proxy.kubeconfig });
  const api = clientOf(await gateway.url());
  const allAreDue = (): Promise<unknown> =>
    until(
      async () => (await cluster.queue(ConfigMap).inspect.status()).waiting >= OBJECTS,
      () => gateway.output,
      { timeoutMs: 300_000 },
    );

  async function timeRequests(work: string, path: string, count: number): Promise<void> {
    const clocks = Object.entries({
      'by the API': () => performance.now(),
      "gateway's CPU": () => 1000 * usageOf(gateway.pid).cpuSeconds,
      "Valkey's CPU": () => 1000 * usageOf(cluster.valkey.pid).cpuSeconds,
    }).map(([name, read]) => ({ name, read, before: read() }));
    for (let sent = 0; sent < count; sent++) await api.get(path);
    for (const { name, read, before } of clocks) report.add(work, 'ms', (read() - before) / count, name);
  }

  async function measure(state: string, views: View[]): Promise<void> {
    await using page = await browser.newPage();
    await api.get('/overview?wait=true');
    await page.goto(`${api.url}/#token=${TOKEN}`);
    await page.getByText('Processes').waitFor();
    for (let round = 0; round < report.rounds; round++) {
      for (const [name, route, text] of views) {
        // A fresh page on no view has cached nothing but the overview's counts.
        await page.evaluate(`location.hash = '/none'`);
        await page.reload();
        await page.getByText('no such page').waitFor();
        report.add(`${state}: ${name}`, 'ms', await page.evaluate<number>(timeView(route, text)), 'in Chromium');
      }
    }
    await page.close();
    for (const [name, route] of views)
      await timeRequests(`${state}: ${name}`, route === '/' ? '/overview' : route, REQUESTS);
  }

  await allAreDue();
  await quiet(gateway.pid, cluster.valkey.pid);
  await measure('All waiting', whileWaiting);

  await runAll(cluster, (key) =>
    key.startsWith('default/') ? 'stalled' : key.startsWith('team-1/') ? 'waiting' : 'done',
  );
  await quiet(gateway.pid, cluster.valkey.pid);
  await timeRequests("A gateway's first look at every last run", '/objects?result=done', 1);
  await measure('Settled', whenSettled);

  await api.post('/controllers/configmap/requeue');
  await allAreDue();
  await runAll(cluster, () => 'failed');
  await quiet(gateway.pid, cluster.valkey.pid);
  await measure('All failing', whileFailing);
}
