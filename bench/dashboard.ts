// Needs Chromium on PATH, or named by CHROMIUM.
import { setTimeout } from 'node:timers/promises';
import { measureViews } from './dashboard-views.ts';
import { freePort, quiet, type Report } from './harness.ts';
import { coldRun, startEvenkeel, WidgetBench } from './widgets.ts';

const TOKEN = 'bench';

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
