import type { Summary } from '../../../queue/records.ts';
import type { LastRunPage } from '../../../queue/views.ts';
import type { EventHandler } from '../../gateway/event-handler.ts';

/** What counts and filters need of an object's last run. */
export interface LastRun extends Pick<
  Summary,
  'result' | 'reason' | 'messageDigest' | 'version' | 'isTask' | 'waitingSince' | 'fight'
> {
  /** As of the end of that run. A timer goes only when the object becomes due. */
  hasTimer: boolean;
}

export type LastRunsByKey = ReadonlyMap<string, LastRun>;

type Source = Pick<EventHandler, 'queue' | 'dataLostAt' | 'fingerprintOf'>;

const KEPT_MS = 10 * 60 * 1000;
const KEYS_PER_CALL = 2000;
/** A copy that has entries too many is read again no sooner than this: after 10 s for 100,000. */
const RELOAD_MS_PER_OBJECT = 0.1;

/**
 * A copy of one controller's last runs, which is kept only while somebody looks. The first look reads them all. Later
 * ones ask Redis what has run since, so they cost it the same however many objects there are.
 */
export class LastRuns {
  readonly #source: Source;
  #runs = new Map<string, LastRun>();
  /** `history` changes whenever Redis may have forgotten something. `since` is by Redis's clock. */
  #read: { history: string; since: number; loadedAt: number } | undefined;
  #updating: Promise<unknown> = Promise.resolve();
  #next: Promise<LastRunsByKey> | undefined;
  #expiry: NodeJS.Timeout | undefined;

  constructor(source: Source) {
    this.#source = source;
  }

  /** No older than the call. Those who ask during one update share the next. */
  current(): Promise<LastRunsByKey> {
    return (this.#next ??= this.#updating.then(() => {
      this.#next = undefined;
      clearTimeout(this.#expiry);
      const updated = this.#update().finally(() => (this.#expiry = setTimeout(() => this.#drop(), KEPT_MS).unref()));
      this.#updating = updated.catch(() => undefined);
      return updated;
    }));
  }

  async #update(): Promise<LastRunsByKey> {
    const history = `${this.#source.queue.epoch} ${this.#source.dataLostAt}`;
    if (this.#read?.history !== history || !(await this.#catchUp(this.#read))) await this.#load(history);
    return this.#runs;
  }

  async #load(history: string): Promise<void> {
    const { redis, inspect } = this.#source.queue;
    const { now: since } = await redis.promptly(() => inspect.status());
    const [runs, pages] = [new Map<string, LastRun>(), inspect.lastRuns()];
    for (let page; !(page = await redis.promptly(() => pages.next())).done;) store(runs, page.value);
    this.#runs = runs;
    this.#read = { history, since, loadedAt: performance.now() };
  }

  /** Returns whether that was enough. */
  async #catchUp(read: { since: number; loadedAt: number }): Promise<boolean> {
    const { redis, inspect } = this.#source.queue;
    const runs = this.#runs;
    let news;
    do {
      news = await redis.promptly(() => inspect.runsSince(read.since));
      if (!news) return false;
      store(runs, news.page);
      read.since = news.reached;
    } while (news.hasMore);

    // Two things happen without a run on record: an object that has gone is forgotten, and one in a fight gets a timer.
    const someAreForgotten = runs.size > news.total;
    const doubtful: string[] = [];
    runs.forEach(({ fight }, key) => {
      if (fight?.backingOff || (someAreForgotten && !this.#source.fingerprintOf(key))) doubtful.push(key);
    });
    while (doubtful.length > 0)
      store(runs, await redis.promptly(() => inspect.lastRunsOf(doubtful.splice(-KEYS_PER_CALL))));
    return runs.size <= news.total || performance.now() - read.loadedAt < RELOAD_MS_PER_OBJECT * runs.size;
  }

  #drop(): void {
    this.#runs = new Map();
    this.#read = undefined;
  }
}

function store(runs: Map<string, LastRun>, page: LastRunPage): void {
  for (const [key, last, hasTimer] of page) {
    if (last) {
      const { result, reason, messageDigest, version, isTask, waitingSince, fight } = last;
      runs.set(key, { result, reason, messageDigest, version, isTask, waitingSince, fight, hasTimer });
    } else {
      runs.delete(key);
    }
  }
}

const copies = new WeakMap<EventHandler, LastRuns>();

export function lastRunsOf(handler: EventHandler): Promise<LastRunsByKey> {
  if (!copies.has(handler)) copies.set(handler, new LastRuns(handler));
  return copies.get(handler)!.current();
}
