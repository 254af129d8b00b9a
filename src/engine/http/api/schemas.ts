import { z } from 'zod';

const time = z.number().describe("Milliseconds since 1970, by Redis's clock.");
const now = time.describe('The present by that same clock.');
const count = z.int().min(0);
const ref = z.string().describe('Kind.group/namespace/name');
const quantiles = z.array(z.number()).length(2).nullable().describe('The median and the 95th percentile.');

const runResults = ['done', 'waiting', 'failed', 'stalled', 'conflict', 'paused', 'handedBack', 'gone'] as const;
const stateFilters = ['failing', 'running', 'waiting', 'scheduled', 'paused'] as const;
const result = z.enum(runResults);

export const refusal = z.object({ message: z.string() });

export const session = z.object({ right: z.enum(['read', 'act']), version: z.string() });

const controller = z.object({
  name: z.string(),
  kind: z.string().describe('Kind.group'),
  plural: z.string(),
  namespaced: z.boolean(),
  paused: z.boolean(),
  version: z.string().optional().describe('Of the code and settings that may run.'),
  demand: count.describe('Objects that are due or running. Those of a paused controller are not due.'),
  objects: count,
  waiting: count.describe('Objects that should start now, timers that have come due included.'),
  running: count,
  scheduled: count.describe('Timers that are not due yet.'),
  failing: count,
  pausedObjects: count,
  workers: count,
});

const member = z.object({
  id: z.string(),
  role: z.enum(['gateway', 'worker']),
  controllers: z.array(
    z.object({
      name: z.string(),
      version: z.string().describe('A hash of its code and settings.'),
      running: count.optional(),
      concurrency: count.optional(),
    }),
  ),
});

const watch = z.object({
  name: z.string(),
  phase: z.enum(['listing', 'watching', 'absent', 'forbidden', 'failing']),
  objects: count,
});

const problem = z.object({
  severity: z.enum(['error', 'warning']),
  message: z.string(),
  controller: z.string().optional(),
  state: z.enum(stateFilters).optional().describe('The filter that lists the objects concerned.'),
});

export const overview = z.object({
  now,
  demand: count.describe('Objects that are due or running, over all controllers. Scale workers by this.'),
  problems: z.array(problem).describe('The worst first.'),
  controllers: z.array(controller),
  members: z.array(member),
  watches: z.array(watch).describe('Those of the gateway that answered.'),
});

export const activity = z.object({
  points: z.array(
    z.object({
      at: time,
      runsPerSecond: z.number(),
      failuresPerSecond: z.number(),
      waitMs: quantiles,
      runMs: quantiles,
    }),
  ),
});

const objectRow = z.object({
  controller: z.string(),
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
  state: z
    .enum([...stateFilters, 'idle'])
    .describe('The first that holds of: paused, failing, running, waiting, scheduled.'),
  running: z.boolean(),
  nextRunAt: time.optional().describe('At or before the present if it is waiting for a worker.'),
  contested: z
    .object({ ref, field: z.string().optional(), manager: z.string().optional() })
    .optional()
    .describe('What somebody keeps undoing, while the object backs off from repairing it.'),
  last: z.object({ result, reason: z.string().optional(), at: time, failures: count.optional() }).optional(),
});

export const objectQuery = z.object({
  controller: z.string().optional(),
  search: z.string().max(320).optional().describe('Part of namespace/name, in any case.'),
  namespace: z.string().optional(),
  name: z.string().optional(),
  state: z.enum(stateFilters).optional(),
  result: result.optional().describe('How the last run ended.'),
  offset: z.coerce.number().int().min(0).default(0),
  limit: z.coerce.number().int().min(1).max(500).default(50),
});

export const objectList = z.object({
  now,
  total: count,
  objects: z.array(objectRow).describe('Those that fail first, then by controller, namespace and name.'),
});

const cause = z.object({
  type: z.string().describe('Such as edit, child, read, timer, retry, resync or manual.'),
  explanation: z.string(),
  ref: ref.optional(),
  by: z.string().optional().describe('The field manager behind the change.'),
  at: time.optional(),
});

const run = z.object({
  result,
  reason: z.string().optional(),
  startedAt: z.number().describe("Milliseconds since 1970, by the worker's clock."),
  durationMs: z.number(),
  waitedMs: z.number(),
  worker: z.string(),
  causes: z.array(cause),
  writes: z.array(z.object({ action: z.string(), ref })).describe('The first few of writeCount.'),
  writeCount: count,
  error: z.object({ step: z.string(), object: z.string().optional(), field: z.string().optional() }).optional(),
  traceId: z.string().optional(),
});

/** Any kind can be reconciled, so nothing but the type is taken for granted. */
export const condition = z.object({
  type: z.string(),
  status: z.string().optional(),
  reason: z.string().optional(),
  message: z.string().optional(),
  lastTransitionTime: z.string().optional(),
});

/** Another object, or a list, that an object owns or reads. */
const link = z.object({
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string().optional().describe('Absent for a list.'),
  selective: z.boolean().optional().describe('The list has a label selector.'),
  absent: z.boolean().optional().describe('There is no such object.'),
  controller: z.string().optional().describe('The controller that reconciles it, if this gateway serves one.'),
});

export const objectDetail = objectRow.extend({
  now,
  diagnosis: z.string().describe('What it is doing or waiting for, in a sentence.'),
  message: z.string().optional().describe('Of the condition that goes with the last run, if that did not end as done.'),
  conditions: z.array(condition).describe('Read from the API server for this request.'),
  conditionsProblem: z.string().optional(),
  pending: z.array(cause).describe('What has asked for the next run.'),
  runs: z.array(run).describe('Newest first. After a long series of failures, the oldest is the first of them.'),
  omittedRuns: count.describe('Failures between the oldest run and the others.'),
  owner: link.optional(),
  owns: z.array(link).describe('The first few of ownsCount.'),
  ownsCount: count,
  reads: z.array(link).describe('The first few of readsCount.'),
  readsCount: count,
});

export const queued = z.object({ queued: count });
export const rollbackQuery = z.object({
  to: z
    .string()
    .optional()
    .describe('The start of a version. Default: the latest that has a live worker, or else the last.'),
});
export const rollback = z.object({ from: z.string(), to: z.string() });
export const pauseResult = z.object({ paused: z.boolean() });

export type Session = z.output<typeof session>;
export type Overview = z.output<typeof overview>;
export type ControllerView = z.output<typeof controller>;
export type MemberView = z.output<typeof member>;
export type Problem = z.output<typeof problem>;
export type Activity = z.output<typeof activity>;
export type ObjectRow = z.output<typeof objectRow>;
export type ObjectQuery = z.output<typeof objectQuery>;
export type ObjectList = z.output<typeof objectList>;
export type ObjectDetail = z.output<typeof objectDetail>;
export type CauseView = z.output<typeof cause>;
export type RunView = z.output<typeof run>;
export type Link = z.output<typeof link>;
export type Rollback = z.output<typeof rollback>;
export type Queued = z.output<typeof queued>;
