// What a controller does in a worker apart from its runs: the start hook and the source.
import type { Logger } from 'pino';
import type { Kind } from '../resource/kind.ts';
import type { ObjectName } from '../resource/object.ts';
import type { Context, Reader } from './context.ts';

/** Reads are live and subscribe to nothing. A list covers every namespace unless it names one. */
interface LifeContext<Read extends Kind, Settings> extends Reader<Read>, Pick<Context, 'mask' | 'unmask' | 'now'> {
  readonly settings: Settings;
  readonly log: Logger;
}

/** The `ctx` of `start`. */
export interface StartContext<Read extends Kind = Kind, Settings = unknown> extends LifeContext<Read, Settings> {
  /** Aborted when the worker stops, after its last run, or when this attempt to start has failed. */
  readonly signal: AbortSignal;
  /** `close` is awaited just after `signal` is aborted. Several are called in reverse order. */
  onStop(this: void, close: () => unknown): void;
  /** Wraps a change to a system outside Kubernetes, such as a migration. `evenkeel plan` lists it and leaves it out. */
  effect(this: void, description: string, change: () => Promise<unknown>): Promise<void>;
}

/** The `ctx` of `source`. */
export interface SourceContext<Read extends Kind = Kind, Settings = unknown, Services = unknown> extends LifeContext<
  Read,
  Settings
> {
  /** What `start` returned. */
  readonly services: Services;
  /** Aborted when the worker begins to stop, or when this call has ended. */
  readonly signal: AbortSignal;
}

/** Yields the names of the objects that should run. */
export type Source<Ctx> = (ctx: Ctx) => AsyncIterable<ObjectName>;
