// The same mutating hook in evenkeel and in Pepr, each a whole process, sent reviews as the API server sends them.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { ConfigMap } from 'evenkeel';
import { startCluster } from 'evenkeel/testing';
import { Pool } from 'undici';
import { onFreePort } from '../src/sandbox/ports.ts';
import { until } from '../src/testing/wait.ts';
import { type Measured, quantile, type Report, usageOf } from './harness.ts';
import { peprStoreCrd, preparePepr } from './pepr.ts';
import { startEvenkeel } from './widgets.ts';

const CONNECTIONS = 8;
const WARM_UP_MS = 2000;
const MEASURE_MS = 2500;
const SIZES = { 'small object': 1, '1 MB object': 1000 };

interface Hook {
  process: Measured;
  pool: Pool;
  path: string;
}

/** Of a ConfigMap with this many values of 1,000 bytes. */
function reviewOf(values: number): Buffer {
  const name = { name: 'sample', namespace: 'default' };
  const data = Object.fromEntries(Array.from({ length: values }, (_, index) => [`key${index}`, 'x'.repeat(1000)]));
  const request = {
    ...name,
    uid: '00000000-0000-0000-0000-000000000000',
    kind: { group: '', version: 'v1', kind: ConfigMap.kind },
    resource: { group: '', version: 'v1', resource: ConfigMap.plural },
    operation: 'CREATE',
    userInfo: { username: 'admin', groups: ['system:authenticated'] },
    object: { apiVersion: 'v1', kind: ConfigMap.kind, metadata: { ...name, labels: { app: 'sample' } }, data },
    oldObject: null,
    dryRun: false,
  };
  return Buffer.from(JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request }));
}

/** Throws unless the reply allows the object and adds the label. */
async function ask({ pool, path }: Hook, body: Buffer): Promise<true> {
  const reply = await pool.request({ method: 'POST', path, headers: { 'content-type': 'application/json' }, body });
  const { response } = (await reply.body.json()) as { response?: { allowed: boolean; patch: string } };
  if (response?.allowed && atob(response.patch).includes('/metadata/labels/reviewed')) return true;
  throw new Error(`${path} answered ${reply.statusCode}: ${JSON.stringify(response)}`);
}

/** The time that each review took, in milliseconds. */
async function load(hook: Hook, body: Buffer, durationMs: number): Promise<number[]> {
  const times: number[] = [];
  const end = performance.now() + durationMs;
  const connection = async (): Promise<void> => {
    for (let sentAt = performance.now(); sentAt < end; sentAt = performance.now()) {
      await ask(hook, body);
      times.push(performance.now() - sentAt);
    }
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, connection));
  return times;
}

function freePort(): Promise<number> {
  return onFreePort(async (port) => {
    await using server = createServer().listen(port, '127.0.0.1');
    await once(server, 'listening');
    return port;
  });
}

export default async function admission(report: Report): Promise<void> {
  await using cleanup = new AsyncDisposableStack();
  const cluster = cleanup.adopt(await startCluster({ controllers: [], crds: [peprStoreCrd] }), (it) => it.stop());
  const startPepr = await preparePepr(cluster);

  async function serve(path: string, start: (port: number) => Measured): Promise<Hook> {
    const port = await freePort();
    const process = cleanup.adopt(start(port), (it) => it.stop());
    // Pepr's certificate here names no host, and both are this run's own processes.
    const options = { connections: CONNECTIONS, allowH2: false, connect: { rejectUnauthorized: false } };
    const hook = {
      process,
      path,
      pool: cleanup.adopt(new Pool(`https://127.0.0.1:${port}`, options), (it) => it.destroy()),
    };
    await until(
      () => ask(hook, reviewOf(1)).catch(() => false),
      () => `Nothing answers at ${path}`,
    );
    return hook;
  }
  const hooks = {
    Pepr: await serve('/mutate/bench', (port) =>
      startPepr('labelling-hook.mjs', { PORT: String(port), PEPR_API_PATH: 'bench' }),
    ),
    evenkeel: await serve('/mutate--v1-configmap', (port) =>
      startEvenkeel(cluster, 'gateway', 'bench/labelling-hook.ts', ['--webhook-url', `https://127.0.0.1:${port}`]),
    ),
  };

  for (const [size, values] of Object.entries(SIZES)) {
    const body = reviewOf(values);
    for (const hook of Object.values(hooks)) await load(hook, body, WARM_UP_MS);
    for (let round = 0; round < report.rounds; round++) {
      for (const contender of ['evenkeel', 'Pepr'] as const) {
        const hook = hooks[contender];
        const [startedAt, before] = [performance.now(), usageOf(hook.process.pid).cpuSeconds];
        const times = await load(hook, body, MEASURE_MS);
        const cpuMs = (usageOf(hook.process.pid).cpuSeconds - before) * 1000;
        report.add(`Reviews, ${size}`, '/s', (times.length * 1000) / (performance.now() - startedAt), contender);
        report.add(`One review, ${size}, p99`, 'ms', quantile(times, 0.99), contender);
        report.add(`CPU for one review, ${size}`, 'ms', cpuMs / times.length, contender);
      }
    }
  }
}
