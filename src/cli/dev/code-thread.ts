import { setTimeout } from 'node:timers/promises';
import { inspect } from 'node:util';
import { Worker } from 'node:worker_threads';
import { builtPath } from '../../package-files.ts';
import { SetupError } from '../../model/resource/errors.ts';
import type { Activity, Order, Replies, Report, WarmUp } from './messages.ts';

/** A handler in an endless loop never lets its thread hear the order to stop. */
const STOP_WITHIN_MS = 1500;

export interface ThreadListener {
  imported(path: string): void;
  activity(activity: Activity): void;
  /** The running code threw outside any handler, or called `process.exit`. */
  crashed(message: string): void;
}

/**
 * One version of the controllers' code. Node cannot unload a module, so each gets a thread: whatever it leaves behind
 * ends with it, and nothing of it can outlive the command.
 */
export class CodeThread {
  readonly #worker: Worker;
  #pending: PromiseWithResolvers<unknown> | undefined;
  #started = false;
  #ending: SetupError | undefined;

  constructor(listener: ThreadListener) {
    const ended = (message: string): void => {
      if (this.#ending) return;
      this.#ending = new SetupError(message);
      this.#pending?.reject(this.#ending);
      if (this.#started) listener.crashed(message);
    };
    this.#worker = new Worker(builtPath('dev-thread.js'))
      .on('message', (report: Report) => {
        if (report.type === 'reply') this.#pending?.resolve(report.value);
        else if (report.type === 'refusal') this.#pending?.reject(new SetupError(report.message));
        else if (report.type === 'import') listener.imported(report.path);
        else listener.activity(report);
      })
      .on('error', (error) => ended(`The code threw outside a handler. ${inspect(error)}`))
      .on('exit', (code) => ended(`The code ended its process, with exit code ${code}.`));
  }

  warmUp(): this {
    this.#worker.postMessage({ type: 'warmUp' } satisfies WarmUp);
    return this;
  }

  /** One order at a time. Rejects with a `SetupError`. */
  async order<O extends Order>(order: O): Promise<Replies[O['type']]> {
    if (this.#ending) throw this.#ending;
    this.#pending = Promise.withResolvers();
    this.#worker.postMessage(order);
    const reply = await this.#pending.promise;
    this.#started = order.type === 'start';
    return reply as Replies[O['type']];
  }

  async stop(): Promise<void> {
    const started = this.#started;
    this.#started = false;
    // An orderly stop hands the runs under way back to the queue, which spares them the wait for their leases.
    if (started) await Promise.race([Promise.allSettled([this.order({ type: 'stop' })]), setTimeout(STOP_WITHIN_MS)]);
    await this.#worker.terminate();
  }
}
