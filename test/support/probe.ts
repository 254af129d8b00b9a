// A controller that does what each object's spec tells it to, and keeps a journal of its runs outside Redis.
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { ConfigMap, defineController, defineResource, done } from 'evenkeel';
import { z } from 'zod';

export const Probe = defineResource({
  apiVersion: 'test.example.com/v1',
  kind: 'Probe',
  spec: z.object({
    value: z.string(),
    delayMs: z.int().default(0),
    /** A run waits until this file exists. */
    gate: z.string().optional(),
    /** How long it computes without a break. */
    computeMs: z.int().optional(),
    /** It reads the pool, which held at least this number when the spec was written. */
    pool: z.int().optional(),
    /** The share of runs that throw. */
    failRate: z.number().default(0),
    periodMs: z.int().optional(),
    /** A ConfigMap whose value is copied into the child. */
    source: z.string().optional(),
    /** A namespace that gets a second child. */
    copyTo: z.string().optional(),
    finalized: z.boolean().optional(),
    /** Unless the worker has `IMMUNE` set. */
    killWorker: z.boolean().optional(),
  }),
});

/** One ConfigMap that many objects read, by name and in a list. */
export const pool = { name: 'pool', namespace: 'copies', labels: { pool: 'yes' } };

function record(entry) {
  if (process.env.JOURNAL) appendFileSync(process.env.JOURNAL, `${JSON.stringify({ ...entry, pid: process.pid })}\n`);
}

// A process that gets no CPU is as frozen as one that was stopped, and only it can tell.
let lastTick = Date.now();
setInterval(() => {
  if (Date.now() - lastTick > 2000) record({ event: 'frozen', from: lastTick, to: Date.now() });
  lastTick = Date.now();
}, 50).unref();

let runs = 0;

export default defineController({
  resource: Probe,
  owns: [ConfigMap],
  settings: z.object({ RELEASE: z.string().default('a') }),
  async reconcile({ metadata: { name, namespace }, spec }, ctx) {
    const run = {
      key: `${namespace}/${name}`,
      run: `${process.pid}.${++runs}`,
      value: spec.value,
      release: ctx.settings.RELEASE,
      revision: Number(process.env.EVENKEEL_REVISION ?? 0),
      needs: spec.pool,
    };
    const saw: number[] = [];
    const end = () => record({ run: run.run, event: 'end', at: Date.now(), aborted: ctx.signal.aborted, saw });
    record({ ...run, event: 'start', at: Date.now() });
    try {
      if (spec.killWorker && !process.env.IMMUNE) process.kill(process.pid, 'SIGKILL');
      const source = spec.source ? await ctx.get(ConfigMap, spec.source) : undefined;
      if (spec.pool !== undefined) {
        saw.push(Number((await ctx.get(ConfigMap, pool))!.data!.value));
        saw.push(Number((await ctx.list(ConfigMap, pool))[0]!.data!.value));
      }
      if (spec.computeMs) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, spec.computeMs);
      if (spec.delayMs) await setTimeout(spec.delayMs, undefined, { signal: ctx.signal });
      while (spec.gate && !existsSync(spec.gate)) await setTimeout(20, undefined, { signal: ctx.signal });
      if (Math.random() < spec.failRate) throw new Error('asked to fail');
      const data = {
        value: spec.value,
        source: source?.data?.value ?? '',
        ...(saw.length > 0 && { pool: `${saw[0]}` }),
      };
      await ctx.apply(ConfigMap, { metadata: { name }, data });
      if (spec.copyTo) await ctx.apply(ConfigMap, { metadata: { name, namespace: spec.copyTo }, data });
      return done({ requeueAfter: spec.periodMs });
    } finally {
      end();
    }
  },
  finalizeIf: ({ spec }) => (spec as { finalized?: boolean }).finalized === true,
  finalize({ metadata }) {
    record({ event: 'finalized', key: `${metadata.namespace}/${metadata.name}`, at: Date.now() });
  },
});
