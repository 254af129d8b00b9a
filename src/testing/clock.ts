import type { Engine } from '../engine/engine.ts';
import type { Reflector } from '../engine/gateway/reflector.ts';
import type { KubeClient } from '../kube/client.ts';
import type { RunRecord } from '../queue/records.ts';
import type { WorkQueue } from '../queue/work-queue.ts';
import { until, type WaitOptions } from './wait.ts';
import { isRunning, keysBehind } from './watches.ts';

/** What waits on the clock, or may yet set a timer. */
export interface Timed {
  readonly kube: KubeClient;
  readonly queues: readonly WorkQueue[];
  readonly engines: readonly Engine[];
}

/** More than a month of hourly timers, or a week of retries. A timer that keeps lying in the past would never end. */
const MAX_STOPS = 2500;

/** The time as a test cluster's handlers see it. It runs as the real clock does, and can be moved ahead of it. */
export class TestClock {
  aheadMs = 0;
  readonly #timed: Timed;
  #moving: Promise<unknown> = Promise.resolve();
  #writes = 0;

  constructor(timed: Timed) {
    this.#timed = timed;
  }

  readonly now = (): number => Date.now() + this.aheadMs;

  /** Must be told of each run, before the queue is. */
  noteRun({ writeCount }: Pick<RunRecord, 'writeCount'>): void {
    this.#writes += writeCount;
  }

  /** Stops at each timer on the way, and lets its run and all that follows from it end. Calls take turns. */
  advance(ms: number, options?: WaitOptions): Promise<void> {
    const moved = this.#moving.then(() => this.#advance(ms, options));
    this.#moving = moved.catch(() => undefined);
    return moved;
  }

  async #advance(ms: number, options: WaitOptions | undefined): Promise<void> {
    const { queues } = this.#timed;
    await this.#rest(options);
    for (let leftMs = ms, stops = 0; leftMs > 0; stops++) {
      if (stops === MAX_STOPS) {
        throw new Error(
          `The clock has stopped at ${MAX_STOPS} timers, and has ${leftMs} ms to go. Move it less far, or look for a handler that works out requeueAt from Date.now() and not from ctx.now().`,
        );
      }
      const waits = await Promise.all(queues.map((queue) => queue.advance(0)));
      const stepMs = Math.min(leftMs, ...waits.filter((wait) => wait !== null));
      // The handlers' time moves first, so that no timer fires before its time has come.
      this.aheadMs += stepMs;
      leftMs -= stepMs;
      await Promise.all(queues.map((queue) => queue.advance(stepMs)));
      await this.#rest(options);
    }
  }

  /** Waits until every change has reached the queue, and nothing that can run is due. */
  async #rest(options: WaitOptions | undefined): Promise<void> {
    let obstacle: string | undefined;
    const probe = async (): Promise<boolean> => {
      const writes = this.#writes;
      obstacle = (await this.#busyQueue()) ?? (await this.#laggingWatch()) ?? (await this.#busyQueue());
      // A run can begin and end between the two looks at the queues, and write after the watches were compared.
      if (this.#writes !== writes) obstacle ??= 'runs keep writing';
      return !obstacle;
    };
    await until(probe, () => `The clock cannot move on, because ${obstacle}.`, options);
  }

  get #running(): Engine[] {
    return this.#timed.engines.filter(isRunning);
  }

  async #busyQueue(): Promise<string | undefined> {
    for (const queue of this.#timed.queues) {
      const isWorked = this.#running.some(
        ({ worker, controllers }) => worker && controllers.some((one) => one.queue.name === queue.name),
      );
      if (isWorked && (await queue.inspect.status()).demand > 0) return `${queue.name} has runs due or under way`;
    }
    return undefined;
  }

  async #laggingWatch(): Promise<string | undefined> {
    for (const { reflectors, handlers } of this.#running.flatMap(({ gateway }) => gateway ?? [])) {
      const current = await Promise.all(reflectors.map((reflector) => this.#isCurrent(reflector)));
      if (current.includes(false)) return `the watch of ${reflectors[current.indexOf(false)]!.name} is behind`;
      const sending = handlers.find(({ outbox }) => !outbox.drained);
      if (sending) return `changes are on their way to ${sending.controller.name}`;
    }
    return undefined;
  }

  async #isCurrent(reflector: Reflector): Promise<boolean> {
    return reflector.basis !== 'nothing' && (await keysBehind(this.#timed.kube, reflector)).size === 0;
  }
}
