import type { Logger } from 'pino';
import type { Kind } from '../resource/kind.ts';
import type { ObjectName } from '../resource/object.ts';
import type { Context, Reader } from './context.ts';

/** A CloudEvent as it was sent to `POST /events`. Its extension attributes stand beside the standard ones. */
export interface PushedEvent {
  readonly id: string;
  readonly source: string;
  readonly type: string;
  readonly subject?: string | undefined;
  /** Parsed if it is JSON, and otherwise a string or bytes. Nothing has checked its shape. */
  readonly data?: unknown;
  readonly [attribute: string]: unknown;
}

/** Reads are live, and a list covers every namespace unless it names one. */
export interface EventContext<Read extends Kind = Kind, Settings = unknown>
  extends Reader<Read>, Pick<Context, 'mask' | 'unmask' | 'now'> {
  readonly settings: Settings;
  readonly log: Logger;
  /** Aborted at the deadline. */
  readonly signal: AbortSignal;
}

type Woken = ObjectName | readonly ObjectName[] | undefined;

/** By CloudEvent type, a function that names the objects to run. To refuse an event, let a zod `parse` throw. */
export type EventMappers<Ctx> = Record<string, (event: PushedEvent, ctx: Ctx) => Woken | Promise<Woken>>;
