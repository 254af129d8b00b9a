import { setTimeout } from 'node:timers/promises';
import type { Change, Correction, Member, PauseState } from '../../queue/records.ts';
import { ReleaseTracker } from '../../queue/releases.ts';
import type { WorkQueue } from '../../queue/work-queue.ts';
import { type Extent, EXTENTS, type Resync } from './resync.ts';

export interface OutboxOptions {
  queue: WorkQueue;
  member(): Member;
  pause(): PauseState | undefined;
  /** `undefined` while the reflectors have yet to list. */
  resync(extent: Extent): Resync | undefined;
  onDataLoss(): void;
  /** Workers of the gateway's own version have taken over from others. */
  onTakeOver(): void;
}

/** Past this many unsent changes, one resync costs less than keeping them. */
const MAX_UNSENT = 20_000;
const BATCH = 200;
const HEARTBEAT_MS = 500;

/**
 * Carries one controller's changes to Redis, one batch at a time. While Redis is away they wait here, up to a limit.
 * Anything that may have been lost, here or there, is made good by a resync.
 */
export class Outbox {
  readonly #options: OutboxOptions;
  readonly #releases: ReleaseTracker;
  #unsent: Change[] = [];
  /** How many changes the batch that is on its way holds. */
  #inFlight = 0;
  #resyncWanted: Extent | undefined = 'differences';
  #resync: { pass: Resync; pages: AsyncIterator<Correction[] | 'later'>; resumeAt: number } | undefined;
  /** Each batch has a number, which Redis stores. `confirmed` is the last that it is known to have got. */
  #count = { sent: 0, confirmed: 0 };
  #heartbeatAt = -Infinity;
  #wake: (() => void) | undefined;

  constructor(options: OutboxOptions) {
    this.#options = options;
    this.#releases = new ReleaseTracker(options.queue);
  }

  /** Whether Redis has everything that the reflectors have seen. */
  get drained(): boolean {
    return !this.#resyncWanted && !this.#resync && !this.isSending;
  }

  /** Whether there are changes that Redis has yet to confirm. */
  get isSending(): boolean {
    return this.#unsent.length + this.#inFlight > 0;
  }

  get unsent(): number {
    return this.#unsent.length;
  }

  add(change: Change): void {
    if (this.#unsent.push(change) > MAX_UNSENT) this.#dropUnsent();
    this.#wake?.();
  }

  /** A pass that is under way starts again, and still covers what it was to. */
  resync(extent: Extent): void {
    const asked = [extent, this.#resyncWanted, this.#resync?.pass.extent];
    this.#resyncWanted = EXTENTS.findLast((one) => asked.includes(one));
    this.#resync = undefined;
    this.#wake?.();
  }

  async run(signal: AbortSignal): Promise<void> {
    using _heartbeat = setInterval(() => this.#wake?.(), HEARTBEAT_MS / 2).unref();
    while (!signal.aborted) {
      try {
        await this.#send();
      } catch {
        // The connection has reported it. Part of the batch may have been stored, and a resync needs none of it.
        this.#dropUnsent();
        await setTimeout(HEARTBEAT_MS);
      }
      this.#startResync();
      if (!this.#resyncIsDue && this.#unsent.length === 0) await new Promise<void>((resolve) => (this.#wake = resolve));
    }
  }

  get #resyncIsDue(): boolean {
    return this.#resync !== undefined && this.#resync.resumeAt <= performance.now();
  }

  #dropUnsent(): void {
    this.#unsent = [];
    this.resync('differences');
  }

  #startResync(): void {
    const pass = this.#resyncWanted && this.#options.resync(this.#resyncWanted);
    if (!pass) return;
    this.#resync = { pass, pages: pass[Symbol.asyncIterator](), resumeAt: 0 };
    this.#resyncWanted = undefined;
  }

  async #nextCorrections(): Promise<Correction[]> {
    this.#startResync();
    if (!this.#resyncIsDue) return [];
    const resync = this.#resync!;
    const { done, value: page } = await resync.pages.next();
    if (done && this.#resync === resync) this.#resync = undefined;
    if (page === 'later') resync.resumeAt = performance.now() + HEARTBEAT_MS;
    return done || page === 'later' ? [] : page;
  }

  async #syncReleases(stored: string | undefined, own: string): Promise<void> {
    const before = this.#releases.record?.current.version ?? own;
    await this.#releases.sync(stored);
    if (before !== own && this.#releases.record?.current.version === own) this.#options.onTakeOver();
  }

  async #send(): Promise<void> {
    const { queue } = this.#options;
    // It is the heartbeat that puts the record of releases back, and no work should reach an empty Redis before that.
    const corrections = this.#heartbeatAt > 0 ? await this.#nextCorrections() : [];
    const member = this.#options.member();
    const { confirmed } = this.#count;
    const number = ++this.#count.sent;
    const counted = queue.count(member.id, number, this.#releases.record?.retired.length ? confirmed : undefined);
    // In every batch, and ahead of its requests: this may be the first to reach an empty Redis.
    const pause = this.#options.pause();
    this.#inFlight = Math.min(this.#unsent.length, BATCH);
    const sent: unknown[] = [
      pause && queue.pause(pause),
      ...corrections.map((correction) => queue.correct(correction)),
      ...this.#unsent.splice(0, BATCH).map((change) => queue.change(change)),
    ];
    if (performance.now() - this.#heartbeatAt >= HEARTBEAT_MS) {
      this.#heartbeatAt = performance.now();
      sent.push(queue.heartbeat(member).then(({ releases }) => this.#syncReleases(releases, member.version)));
    }
    const [previous] = await Promise.all([counted, ...sent]);
    this.#count.confirmed = number;
    this.#inFlight = 0;
    // The batch was sent twice after a cut, so the answer says nothing of the time before.
    if (previous === number) this.resync('differences');
    if (previous >= confirmed) return;
    this.#heartbeatAt = -Infinity;
    if (this.#resyncWanted !== 'all') this.#options.onDataLoss();
    this.resync('all');
  }
}
