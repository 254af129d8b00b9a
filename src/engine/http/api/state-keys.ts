import type { WorkQueue } from '../../../queue/work-queue.ts';
import { Recent } from './recent.ts';

type State = 'waiting' | 'running' | 'failing';

/** Fewer keys than this are read for each request. */
const MANY = 10_000;
/** More are read less often: every 3 s for 100,000. */
const FRESH_MS_PER_KEY = 0.03;
const KEPT_MS = 60_000;

/** The keys of one controller's objects that are in one state. */
export class StateKeys {
  readonly #read: () => Promise<ReadonlySet<string>>;
  #many: Recent<ReadonlySet<string>> | undefined;
  #expiry: NodeJS.Timeout | undefined;
  #size = 0;

  constructor(read: () => Promise<ReadonlySet<string>>) {
    this.#read = async () => {
      const keys = await read();
      this.#size = keys.size;
      return keys;
    };
  }

  async get(): Promise<ReadonlySet<string>> {
    if (this.#many && this.#size >= MANY) {
      this.#expiry!.refresh();
      return this.#many.get();
    }
    const keys = await this.#read();
    clearTimeout(this.#expiry);
    this.#many = keys.size >= MANY ? new Recent(this.#read, () => FRESH_MS_PER_KEY * this.#size, keys) : undefined;
    this.#expiry = this.#many && setTimeout(() => (this.#many = undefined), KEPT_MS).unref();
    return keys;
  }
}

export function readKeys({ redis, inspect }: WorkQueue, state: State): Promise<ReadonlySet<string>> {
  return redis.promptly(async () => inspect.keysThatAre(state, state === 'waiting' ? await redis.now() : 0));
}

const readers = new WeakMap<WorkQueue, Partial<Record<State, StateKeys>>>();

/** For showing. Where there are many, they may be a few seconds old. */
export function keysThatAre(queue: WorkQueue, state: State): Promise<ReadonlySet<string>> {
  if (!readers.has(queue)) readers.set(queue, {});
  return (readers.get(queue)![state] ??= new StateKeys(() => readKeys(queue, state))).get();
}

/** Tells whether an object is due or running. */
export async function busyTest(queue: WorkQueue): Promise<(key: string) => boolean> {
  const [waiting, running] = await Promise.all([keysThatAre(queue, 'waiting'), keysThatAre(queue, 'running')]);
  return (key) => waiting.has(key) || running.has(key);
}
