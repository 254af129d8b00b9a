import { z } from 'zod';

const time = z.number().describe("Milliseconds since 1970, by Redis's clock.");
const now = time.describe('The present by that same clock.');
const count = z.int().min(0);
const ref = z.string().describe('Kind.group/namespace/name');
const quantiles = z.array(z.number()).length(2).nullable().describe('The median and the 95th percentile.');

const runResults = ['done', 'waiting', 'failed', 'stalled', 'conflict', 'paused', 'handedBack', 'gone'] as const;
const states = ['failing', 'running', 'waiting', 'scheduled', 'paused', 'deleting', 'idle'] as const;
const stateFilter = z.enum([...states, 'contested']);
const result = z.enum(runResults);

export const refusal = z.object({ message: z.string() });

export const session = z.object({ right: z.enum(['read', 'act']), version: z.string() });

/** A number that is not known is left out. */
const known = count.optional();

const controller = z.object({
  name: z.string(),
  kind: z.string().describe('Kind.group'),
  plural: z.string(),
  namespaced: z.boolean(),
  paused: z.boolean().optional(),
  version: z.string().optional().describe('Of the code and settings that may run.'),
  demand: known.describe('Objects that are due or running. Those of a paused controller are not due.'),
  objects: known,
  waiting: known.describe('Objects that should start now, timers that have come due included.'),
  running: known,
  scheduled: known.describe('Timers that are not due yet. The overview leaves out the retries of objects that fail.'),
  failing: known,
  pausedObjects: known,
  deleting: known,
  notReady: known.describe('Objects whose last run ended as not ready. Only in the overview.'),
  versions: z
    .record(z.string(), count)
    .optional()
    .describe('Objects by the version that ran last. Only in the overview.'),
  workers: known.describe('Those of the current version that are alive.'),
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
      shortOf: z.enum(['cpu', 'memory']).optional().describe('Why it holds back runs.'),
      stopping: z.boolean().optional().describe('It finishes its runs, and starts no more.'),
    }),
  ),
});

const watch = z.object({
  name: z.string(),
  phase: z.enum(['listing', 'watching', 'absent', 'forbidden', 'failing']),
  objects: known,
});

const problem = z.object({
  severity: z.enum(['error', 'warning']),
  message: z.string(),
  controller: z.string().optional(),
  example: z.string().optional().describe('One of the objects concerned, and its message.'),
  outage: z.boolean().optional().describe('The API server or Redis is away, which bears on every view.'),
  state: stateFilter.optional().describe('With result and reason, the filter that lists the objects concerned.'),
  result: result.optional(),
  reason: z.string().optional(),
});

export const overview = z.object({
  now,
  demand: known,
  counting: z.boolean().optional().describe('The objects are still being counted, so problems may be missing.'),
  problems: z.array(problem).describe('The worst first.'),
  controllers: z.array(controller),
  members: z.array(member).optional().describe('Left out while Redis is away or refuses their heartbeats.'),
  watches: z.array(watch).describe('Those of the gateway that answered.'),
});

export const overviewQuery = z.object({
  wait: z.stringbool().optional().describe('Wait until the objects are counted.'),
});

export const queues = overview.extend({
  demand: count.describe('Objects that are due or running, over all controllers. Scale workers by this.'),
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
    .enum([...states, 'unknown'])
    .describe(
      'The first that holds of: paused, failing, running, waiting, scheduled, deleting, idle. Without Redis, some are unknown.',
    ),
  deletingSince: z.number().optional().describe('Its deletionTimestamp, in milliseconds since 1970.'),
  missing: z
    .boolean()
    .optional()
    .describe('It fails, and no watch shows it. It has gone, or left the selection, before its cleanup.'),
  running: z.boolean(),
  nextRunAt: time.optional().describe('At or before the present if it is waiting for a worker.'),
  contested: z
    .object({ ref, field: z.string().optional(), manager: z.string().optional() })
    .optional()
    .describe('What somebody keeps undoing, while the object backs off from repairing it.'),
  last: z
    .object({
      result,
      reason: z.string().optional(),
      at: time,
      failures: count.optional(),
      failingSince: time.optional(),
      waitingSince: time.optional(),
    })
    .optional(),
});

export const objectFilter = z.object({
  search: z.string().max(320).optional().describe('Part of namespace/name, in any case.'),
  namespace: z.string().optional(),
  name: z.string().optional(),
  result: result.optional().describe('How the last run ended.'),
  reason: z.string().optional().describe('Of the last run.'),
});

export const objectQuery = objectFilter.extend({
  controller: z.string().optional(),
  state: stateFilter.optional(),
  offset: z.coerce.number().int().min(0).default(0),
  limit: z.coerce.number().int().min(1).max(500).default(50),
});

export const objectList = z.object({
  now,
  total: count,
  unlisted: z.array(z.string()).optional().describe('Controllers whose objects the gateway has not listed yet.'),
  objects: z.array(objectRow).describe('Those that fail first, then by controller, namespace and name.'),
});

const cause = z.object({
  type: z.string().describe('Such as edit, child, read, timer, retry, resync or manual.'),
  explanation: z.string(),
  ref: ref.optional(),
  by: z.string().optional().describe('The field manager behind the change, if that is certain.'),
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
  moreCauses: count.optional().describe('At least this many are left out.'),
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

const event = z.object({
  type: z.string().describe('Normal or Warning.'),
  reason: z.string().optional(),
  message: z.string().optional(),
  from: z.string().optional().describe('The component that reported it.'),
  count: count.describe('Events that say the same are given once.'),
  at: z.number().describe("When it was last seen, in milliseconds since 1970 by its reporter's clock."),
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
  message: z
    .string()
    .optional()
    .describe("Of the condition, or else the latest Event, with the last run's reason, if that did not end as done."),
  conditions: z.array(condition).describe('Read from the API server for this request.'),
  conditionsProblem: z.string().optional(),
  events: z.array(event).describe('The newest few of eventsCount, up to 10 s old unless the object has run since.'),
  eventsCount: count,
  eventsProblem: z.string().optional(),
  heldBy: z.array(z.string()).optional().describe('Its finalizers, while it is being deleted.'),
  queueProblem: z.string().optional().describe('Why nothing is known of its runs, or of what it owns and reads.'),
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
export type ObjectFilter = z.output<typeof objectFilter>;
export type ObjectQuery = z.output<typeof objectQuery>;
export type ObjectList = z.output<typeof objectList>;
export type ObjectDetail = z.output<typeof objectDetail>;
export type EventView = z.output<typeof event>;
export type CauseView = z.output<typeof cause>;
export type RunView = z.output<typeof run>;
export type Link = z.output<typeof link>;
export type Rollback = z.output<typeof rollback>;
export type Queued = z.output<typeof queued>;
