import { setImmediate as nextTick, setTimeout as sleep } from 'node:timers/promises';
import { encode } from './codec.ts';

/** Redis ran the batch, and this one operation in it failed. Sending it again would not help. */
export class OperationError extends Error {}

interface Operation {
  parameters: [name: string, argument: string];
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** Redis does nothing else while it runs a batch, and this many take it about 10 ms. The script stops sooner if they are large. */
const MAX_BATCH = 200;

/** Carries operations to a script in order, one call at a time, so that batches grow with the load. */
export class Batcher {
  /** How long operations may gather between two batches. */
  gatherMs = 0;
  readonly #send: (parameters: string[]) => Promise<unknown[]>;
  readonly #unsent: Operation[] = [];
  #sending = false;
  #callWanted = false;

  /** `send` calls the script, and returns the result of each operation that it got to. */
  constructor(send: (parameters: string[]) => Promise<unknown[]>) {
    this.#send = send;
  }

  call<Result>(name: string, argument: unknown = {}): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#unsent.push({ parameters: [name, encode(argument)], resolve, reject });
      this.callSoon();
    });
  }

  /** Calls the script even if no operation is waiting. */
  callSoon(): void {
    this.#callWanted = true;
    if (this.#sending) return;
    this.#sending = true;
    setImmediate(() => void this.#sendAll());
  }

  async #sendAll(): Promise<void> {
    while (this.#callWanted || this.#unsent.length > 0) {
      this.#callWanted = false;
      await this.#sendBatch(this.#unsent.splice(0, MAX_BATCH));
      await (this.gatherMs > 0 ? sleep(this.gatherMs) : nextTick());
    }
    this.#sending = false;
  }

  async #sendBatch(batch: Operation[]): Promise<void> {
    try {
      const results = await this.#send(batch.flatMap(({ parameters }) => parameters));
      this.#unsent.unshift(...batch.splice(results.length));
      for (const [index, operation] of batch.entries()) {
        const result = results[index];
        if (!(result instanceof Error)) operation.resolve(result);
        else operation.reject(new OperationError(`The queue refused "${operation.parameters[0]}": ${result.message}`));
      }
    } catch (error) {
      for (const operation of batch) operation.reject(error);
    }
  }
}
