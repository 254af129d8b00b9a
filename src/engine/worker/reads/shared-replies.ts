// Shared reads (G15). When one Secret wakes 2,000 objects, a single read that is sent after that moment is as good for
// all of them as 2,000 reads. A worker therefore keeps recent replies, and those in flight, with when each was sent.
//
// Promised: a reply serves a run only if it was sent after all of these:
//   - the run's latest request, the end of the object's last run, and the last change that the queue has heard of to
//     anything that the run subscribes to. These are stamps of Redis's clock;
//   - the arrival of every reply that the run has had, and the end of its own writes and effects. These are ticks of
//     this process's own count.
// So a run sees all that was stored before it was asked for, and never sees something older after something newer.
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { KubeClient } from '../../../kube/client.ts';
import type { Stamp } from '../../../queue/records.ts';

/** A moment by both clocks. */
export interface Moment {
  stamp: Stamp;
  tick: number;
}

export interface Reply<Value> {
  readonly sentAt: Moment;
  readonly arrival: Promise<{ value: Value; tick: number }>;
}

interface Entry {
  reply: Reply<unknown>;
  inFlight: boolean;
  /** The request that follows this one, for those who came too late for it. */
  next?: Promise<Reply<unknown>>;
  bytes: number;
}

/** Where a reply is kept. */
export interface Place {
  /** The object's ref, or the kind's ID for a list. A write to it drops the reply. */
  target: string;
  /** Tells apart the requests for one target. */
  request: string;
}

/** Of reply text. Parsed, that takes up to three times as much. A larger reply is shared only while it is in flight. */
const MAX_BYTES = 16 * 1024 * 1024;
const ENTRY_BYTES = 500;
/** For one target, such as the lists of one kind with different selectors. */
const MAX_REQUESTS = 64;
/** Only to give memory back. How old a reply is never decides whether it is fresh. */
const KEPT_MS = 3000;
/** How long a run waits for a request that it cannot use to end, before the next one is sent anyway. */
const JOIN_NEXT_MS = 100;

let ticks = 0;

/** Later than every tick before it. */
export function tick(): number {
  return ++ticks;
}

/** How fresh a reply must be for one run. It only ever rises. */
export class Freshness implements Moment {
  stamp: Stamp;
  tick = 0;

  constructor(stamp: Stamp) {
    this.stamp = stamp;
  }

  /** Without an argument, nothing that was sent before now will do. */
  raise({ stamp = 0, tick: at = 0 }: Partial<Moment> = { tick: tick() }): void {
    this.stamp = Math.max(this.stamp, stamp);
    this.tick = Math.max(this.tick, at);
  }

  allows(sentAt: Moment): boolean {
    return sentAt.stamp >= this.stamp && sentAt.tick > this.tick;
  }
}

/** The replies that one worker's runs share. */
export class SharedReplies {
  readonly #targets = new LRUCache<string, Map<string, Entry>>({
    maxSize: MAX_BYTES,
    sizeCalculation: (entries) => entries.values().reduce((sum, { bytes }) => sum + bytes, 1),
    ttl: KEPT_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });

  /** `request` is called with a view of `kube`. `now` is the latest stamp that the worker has had. */
  async read<Value>(
    place: Place,
    freshness: Freshness,
    kube: KubeClient,
    now: () => Stamp,
    request: (kube: KubeClient) => Promise<Value>,
  ): Promise<Value> {
    const send = async (): Promise<{ value: Value; bytes: number }> => {
      let bytes = 0;
      const value = await request(kube.with({ onCall: (call) => (bytes += call.bytes) }));
      return { value, bytes };
    };
    const entry = this.#targets.get(place.target)?.get(place.request);
    let reply: Reply<unknown>;
    if (entry && freshness.allows(entry.reply.sentAt)) reply = entry.reply;
    else if (!entry?.inFlight) reply = this.#send(place, now(), send);
    else {
      const ended = Promise.race([Promise.allSettled([entry.reply.arrival]), sleep(JOIN_NEXT_MS)]);
      reply = await (entry.next ??= ended.then(() => this.#send(place, now(), send)));
    }
    const { value, tick: arrivedAt } = await reply.arrival;
    freshness.raise({ tick: arrivedAt });
    return value as Value;
  }

  /** After a write, so that the next run of this worker sees it even if nothing has requested that run since. */
  drop(...targets: string[]): void {
    for (const target of targets) this.#targets.delete(target);
  }

  #send(place: Place, stamp: Stamp, send: () => Promise<{ value: unknown; bytes: number }>): Reply<unknown> {
    const sentAt = { stamp, tick: tick() };
    const settle = (bytes: number | undefined): void => {
      entry.inFlight = false;
      if (this.#targets.peek(place.target)?.get(place.request) !== entry) return;
      this.#store(place, bytes === undefined ? undefined : Object.assign(entry, { bytes: ENTRY_BYTES + bytes }));
    };
    const arrival = send().then(
      ({ value, bytes }) => (settle(bytes), { value, tick: tick() }),
      (error: unknown) => (settle(undefined), Promise.reject(error)),
    );
    const entry: Entry = { reply: { sentAt, arrival }, inFlight: true, bytes: ENTRY_BYTES };
    this.#store(place, entry);
    return entry.reply;
  }

  #store({ target, request }: Place, entry: Entry | undefined): void {
    // The cache weighs a value only when it is another one. Few requests are kept for a target, so the copy is cheap.
    const others = [...(this.#targets.peek(target) ?? [])]
      .filter(([other]) => other !== request)
      .slice(1 - MAX_REQUESTS);
    this.#targets.set(target, new Map(entry ? [...others, [request, entry]] : others));
  }
}
