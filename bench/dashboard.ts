// Needs Chromium on PATH, or named by CHROMIUM.
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { ConfigMap } from 'evenkeel';
import { startCluster } from 'evenkeel/testing';
import { launchChromium } from '../test/dashboard/tools/chromium.ts';
import controller from './dashboard-controller.ts';
import { freePort, inParallel, quiet, type Report } from './harness.ts';
import { coldRun, namespace, startEvenkeel, WidgetBench } from './widgets.ts';

const TOKEN = 'bench';
const OBJECTS = 20_000;

/** Each view, with text that it shows only once it has its data. */
const views: [name: string, route: string, text: string][] = [
  ['Overview', '/', `${namespace}/item-100`],
  ['Objects', '/objects', '1–50 of 20,0'],
  ['Objects, last page', '/objects?offset=19950', '19,951–20,000 of'],
  ['Search', '/objects?search=item-123', '1–50 of 111'],
  ['Filter by state', '/objects?state=scheduled', '1–50 of 19,8'],
  ['Filter by last result', '/objects?result=stalled', '1–50 of 200'],
  ['One object', `/controllers/configmap/objects/${namespace}/item-12300`, 'a retry cannot mend'],
];

/** Runs in the page: the milliseconds from following a link until the frame that shows the text. */
const timeView = (route: string, text: string): string => `(async () => {
  const startedAt = performance.now();
  location.hash = ${JSON.stringify(route)};
  do await new Promise(requestAnimationFrame);
  while (!document.body.textContent.includes(${JSON.stringify(text)}));
  return performance.now() - startedAt;
})()`;

async function measureViews(report: Report): Promise<void> {
  await using cleanup = new AsyncDisposableStack();
  const browser = cleanup.use(await launchChromium());
  const cluster = cleanup.adopt(await startCluster({ controllers: controller, controllerManager: false }), (started) =>
    started.stop(),
  );
  const engine = cluster.spawn('run', [join(import.meta.dirname, 'dashboard-controller.ts')]);
  await inParallel(OBJECTS, 32, (index) =>
    cluster.create(ConfigMap, { metadata: { name: `item-${index + 1}`, namespace } }),
  );
  await cluster.idle(ConfigMap, { timeoutMs: 300_000 });
  await quiet(engine.pid, cluster.controlPlane.apiServerPid);

  const page = await browser.newPage();
  await page.goto(`${await engine.url()}/#token=${TOKEN}`);
  for (let round = 0; round < report.rounds; round++) {
    for (const [name, route, text] of views) {
      // A fresh page on no view has cached nothing but the overview's counts.
      await page.evaluate(`location.hash = '/none'`);
      await page.reload();
      await page.getByText('no such page').waitFor();
      report.add(`${name}, 20,000 objects`, 'ms', await page.evaluate<number>(timeView(route, text)));
    }
  }
}

/** What an open overview asks for. A browser would be on another machine, so none is run beside the engine. */
function keepPageOpen(port: number, signal: AbortSignal): Promise<unknown> {
  const poll = async (path: string, everyMs: number): Promise<void> => {
    let answers = 0;
    do {
      const reply = await fetch(`http://127.0.0.1:${port}/api${path}`, {
        headers: { authorization: `Bearer ${TOKEN}` },
      }).catch(() => undefined);
      if (reply?.ok && (await reply.json())) answers++;
    } while (await setTimeout(answers > 0 ? everyMs : 200, true, { signal }).catch(() => false));
    if (answers === 0) throw new Error(`${path} never answered`);
  };
  return Promise.all([poll('/overview', 1000), poll('/controllers/widget/activity', 5000)]);
}

async function measureOpenPage(report: Report): Promise<void> {
  // In this order, so that a drift in the machine's speed touches both alike.
  for (const open of Array.from({ length: Math.ceil(report.rounds / 3) }, () => [false, true, true, false]).flat()) {
    await using bench = await WidgetBench.start({ count: 2000 });
    await quiet(bench.cluster.controlPlane.apiServerPid);
    const port = await freePort();
    const over = new AbortController();
    const page = open && keepPageOpen(port, over.signal);
    const run = await coldRun(bench, () => [
      bench.own(startEvenkeel(bench.cluster, 'run', undefined, ['--port', String(port)])),
    ]);
    over.abort();
    await page;
    const contender = open ? 'evenkeel' : 'page closed';
    report.add('Cold, 2,000 Widgets, page open', 's', run.seconds, contender);
    report.add('CPU for 2,000, page open', 's', run.cpuSeconds, contender);
    report.add('Memory, 2,000, page open', 'MiB', run.peakMiB, contender);
  }
}

export default async function dashboard(report: Report): Promise<void> {
  process.env.EVENKEEL_TOKEN = TOKEN;
  await measureViews(report);
  await measureOpenPage(report);
}
