import type { StartContext } from '../../model/controller/life.ts';
import { inTime } from '../../toolkit/abort.ts';
import type { Masker } from '../../toolkit/masking/masker.ts';
import { type CallEnvironment, HandlerCall } from '../gateway/handler-call.ts';

/** How long an `onStop` function is waited for. */
export const ON_STOP_MS = 4000;

/** What a start hook leaves for runs and the source. Its services may quote the secrets that it opened them with. */
export interface Started {
  services: unknown;
  masker: Masker;
}

/** A call to a start hook or a source, which lasts until it is ended and has no deadline. */
export class LongCall extends HandlerCall {
  readonly #ending = new AbortController();

  constructor(environment: CallEnvironment) {
    super(environment, undefined);
  }

  override get signal(): AbortSignal {
    return this.#ending.signal;
  }

  end(): void {
    this.#ending.abort();
  }
}

/** One attempt at a controller's start hook. It is the hook's `ctx`, and closes what the hook has opened. */
export class StartCall extends LongCall implements StartContext {
  readonly #closers: (() => unknown)[] = [];
  readonly #listEffect: ((description: string) => void) | undefined;

  /** With `listEffect`, outside changes are told to it and not made. */
  constructor(environment: CallEnvironment, listEffect?: (description: string) => void) {
    super(environment);
    this.#listEffect = listEffect;
  }

  onStop = (close: () => unknown): void => void this.#closers.push(close);

  effect = async (description: string, change: () => Promise<unknown>): Promise<void> => {
    this.signal.throwIfAborted();
    if (this.#listEffect) this.#listEffect(this.masked(description));
    else await change();
  };

  /** Never rejects. One closer that fails or hangs keeps no other from being called. */
  async close(): Promise<void> {
    this.end();
    for (const close of this.#closers.splice(0).toReversed()) {
      const closed = Promise.try(close).catch((error: unknown) => this.failure('An onStop function', error));
      if (!(await inTime(closed, ON_STOP_MS))) this.log.warn(`An onStop function did not end within ${ON_STOP_MS} ms`);
    }
  }
}
