// The same mutating hook in evenkeel and in Pepr, each a whole process, sent reviews as the API server sends them.
import { ConfigMap, CustomResourceDefinition, type Kind } from 'evenkeel';
import { startCluster } from 'evenkeel/testing';
import { Pool } from 'undici';
import { until } from '../src/testing/wait.ts';
import { freePort, type Measured, quantile, type Report, usageOf } from './harness.ts';
import { peprStoreCrd, preparePepr } from './pepr.ts';
import { startEvenkeel } from './widgets.ts';

const CONNECTIONS = 8;
const WARM_UP_MS = 1500;
const MEASURE_MS = 2000;

interface Hook {
  process: Measured;
  pool: Pool;
  pathFor(kind: Kind): string;
}

interface Review {
  kind: Kind;
  body: Buffer;
}

function reviewOf(kind: Kind, content: object): Review {
  const name = { name: 'sample', namespace: kind.scope === 'Namespaced' ? 'default' : undefined };
  const request = {
    ...name,
    uid: '00000000-0000-0000-0000-000000000000',
    kind: { group: kind.group, version: 'v1', kind: kind.kind },
    resource: { group: kind.group, version: 'v1', resource: kind.plural },
    operation: 'CREATE',
    userInfo: { username: 'admin', groups: ['system:authenticated'] },
    object: {
      apiVersion: kind.apiVersion,
      kind: kind.kind,
      metadata: { ...name, labels: { app: 'sample' } },
      ...content,
    },
    oldObject: null,
    dryRun: false,
  };
  const body = Buffer.from(JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request }));
  return { kind, body };
}

function fields(count: number, valueAt: (index: number) => unknown): object {
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [`field${index}`, valueAt(index)]));
}

/** With 17 to the power of `depth` leaves. */
function schemaOf(depth: number): object {
  if (depth === 0) return { type: 'string', description: 'x'.repeat(160) };
  return { type: 'object', properties: fields(17, () => schemaOf(depth - 1)) };
}

// Large objects come in two shapes: a few long strings, where most of the cost is TLS and parsing, and many small parts.
const reviews = {
  '1 KB ConfigMap': reviewOf(ConfigMap, { data: fields(1, () => 'x'.repeat(1000)) }),
  '1 MB ConfigMap': reviewOf(ConfigMap, { data: fields(1000, () => 'x'.repeat(1000)) }),
  '1 MB CRD': reviewOf(CustomResourceDefinition, {
    spec: { versions: [{ name: 'v1', schema: { openAPIV3Schema: schemaOf(3) } }] },
  }),
};

/** Throws unless the reply allows the object and adds the label. */
async function ask(hook: Hook, { kind, body }: Review): Promise<true> {
  const [pool, path] = [hook.pool, hook.pathFor(kind)];
  const reply = await pool.request({ method: 'POST', path, headers: { 'content-type': 'application/json' }, body });
  const { response } = (await reply.body.json()) as { response?: { allowed: boolean; patch: string } };
  if (response?.allowed && atob(response.patch).includes('/metadata/labels/reviewed')) return true;
  throw new Error(`${path} answered ${reply.statusCode}: ${JSON.stringify(response)}`);
}

/** The time that each review took, in milliseconds. */
async function load(hook: Hook, review: Review, durationMs: number): Promise<number[]> {
  const times: number[] = [];
  const end = performance.now() + durationMs;
  const connection = async (): Promise<void> => {
    for (let sentAt = performance.now(); sentAt < end; sentAt = performance.now()) {
      await ask(hook, review);
      times.push(performance.now() - sentAt);
    }
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, connection));
  return times;
}

export default async function admission(report: Report): Promise<void> {
  await using cleanup = new AsyncDisposableStack();
  const cluster = cleanup.adopt(await startCluster({ controllers: [], crds: [peprStoreCrd] }), (it) => it.stop());
  const startPepr = await preparePepr(cluster);

  async function serve(pathFor: Hook['pathFor'], start: (port: number) => Measured): Promise<Hook> {
    const port = await freePort();
    const process = cleanup.adopt(start(port), (it) => it.stop());
    // Pepr's certificate here names no host, and both are this run's own processes.
    const options = { connections: CONNECTIONS, allowH2: false, connect: { rejectUnauthorized: false } };
    const hook = {
      process,
      pathFor,
      pool: cleanup.adopt(new Pool(`https://127.0.0.1:${port}`, options), (it) => it.destroy()),
    };
    await until(
      () => ask(hook, reviews['1 KB ConfigMap']).catch(() => false),
      () => `Nothing answers on port ${port}`,
    );
    return hook;
  }
  const hooks = {
    Pepr: await serve(
      () => '/mutate/bench',
      (port) => startPepr('labelling-hook.mjs', { PORT: String(port), PEPR_API_PATH: 'bench' }),
    ),
    evenkeel: await serve(
      ({ group, kind }) => `/mutate-${group.replaceAll('.', '-')}-v1-${kind.toLowerCase()}`,
      (port) =>
        startEvenkeel(cluster, 'gateway', 'bench/labelling-hook.ts', ['--webhook-url', `https://127.0.0.1:${port}`]),
    ),
  };

  for (const [size, review] of Object.entries(reviews)) {
    for (const hook of Object.values(hooks)) await load(hook, review, WARM_UP_MS);
    for (let round = 0; round < report.rounds; round++) {
      for (const contender of ['evenkeel', 'Pepr'] as const) {
        const hook = hooks[contender];
        const [startedAt, before] = [performance.now(), usageOf(hook.process.pid).cpuSeconds];
        const times = await load(hook, review, MEASURE_MS);
        const cpuMs = (usageOf(hook.process.pid).cpuSeconds - before) * 1000;
        report.add(`Reviews, ${size}`, '/s', (times.length * 1000) / (performance.now() - startedAt), contender);
        report.add(`One review, ${size}, p99`, 'ms', quantile(times, 0.99), contender);
        report.add(`CPU for one review, ${size}`, 'ms', cpuMs / times.length, contender);
      }
    }
  }
}
