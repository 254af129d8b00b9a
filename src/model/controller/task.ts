// A task is a controller of one object, which exists only in memory. That gives it a queue, and with the queue a durable
// timer, one run at a time across all workers, retries, pauses, metrics and a history.
import type { z } from 'zod';
import { type Duration, toMilliseconds } from '../resource/duration.ts';
import { SetupError } from '../resource/errors.ts';
import { defineKind, type Kind } from '../resource/kind.ts';
import type { KubeObject } from '../resource/object.ts';
import type { Call } from './calls.ts';
import type { Context } from './context.ts';
import { type Controller, defineController, type Relations } from './controller.ts';
import type { Result } from './outcome.ts';

/** The `ctx` of a task. It has no object of its own, so a target needs its namespace, and a list covers them all. */
export type TaskContext<
  Edited extends Kind = Kind,
  Read extends Kind = Kind,
  Settings = unknown,
  Services = unknown,
  Calls extends Call = never,
> = Omit<
  Context<never, never, Edited, Read, Settings, Services, Calls>,
  | 'apply'
  | 'create'
  | 'deletionSignal'
  | 'prune'
  | 'owns'
  | 'cascade'
  | 'status'
  | 'saveStatus'
  | 'setCondition'
  | 'removeCondition'
>;

type Shared = 'calls' | 'permissions' | 'settings' | 'installSettings' | 'start';

export interface TaskDefinition<
  Edited extends Kind,
  Read extends Kind,
  Schema extends z.ZodObject,
  Services,
  Calls extends Call = never,
> extends Pick<Relations<never, never, Edited, Read, never, Schema, false, Services, Calls>, Shared> {
  /** Names the queue, the field manager and the metrics. No controller may have the same. */
  name: string;
  /** How long after the end of one run the next begins. */
  every: Duration;
  /** Kinds that it reads. They are not watched. */
  reads?: readonly Read[];
  /** Kinds that it changes with `ctx.update`, and reads. They are not watched. */
  edits?: readonly Edited[];
  /** Aborts a run through `ctx.signal`. Default: 5 minutes. */
  timeout?: Duration;
  run(
    this: void,
    ctx: NoInfer<TaskContext<Edited, Read, z.output<Schema>, Services, Calls>>,
  ): Result | void | Promise<Result | void>;
}

const OPTIONS = [
  'name',
  'every',
  'reads',
  'edits',
  'timeout',
  'run',
  'calls',
  'permissions',
  'settings',
  'installSettings',
  'start',
];

/** Work that is done at intervals, once for the whole install. Export it beside the controllers, or alone. */
export function defineTask<
  Edited extends Kind = never,
  Read extends Kind = never,
  Schema extends z.ZodObject = z.ZodObject<Record<never, never>>,
  Services = undefined,
  Calls extends Call = never,
>(definition: TaskDefinition<Edited, Read, Schema, Services, Calls>): Controller {
  const { name, every, reads, run, ...rest } = { ...definition };
  const label = `Task ${name ?? 'definition'}`;
  const stray = Object.keys(rest).find((option) => !OPTIONS.includes(option));
  if (stray) throw new SetupError(`${label} has no option "${stray}". Its options are ${OPTIONS.join(', ')}.`);
  if (typeof name !== 'string' || every === undefined || typeof run !== 'function')
    throw new SetupError(`${label} needs "name", "every" and "run".`);
  toMilliseconds(every, `${label}: every`);

  const kind = defineKind({ apiVersion: 'tasks.evenkeel.dev/v1', kind: 'Task', scope: 'Cluster' });
  const metadata = { name, uid: name, resourceVersion: '1', creationTimestamp: '1970-01-01T00:00:00Z' };
  const inMemory: KubeObject = { apiVersion: kind.apiVersion, kind: kind.kind, metadata };
  return defineController({
    ...(rest as object),
    // Each task has a kind of its own, as controllers of one kind share its objects.
    resource: { ...kind, id: `Task.${name}.evenkeel.dev`, inMemory },
    name,
    every,
    peeks: reads ?? [],
    reconcile: (_object, ctx) => run(ctx as never),
  });
}
