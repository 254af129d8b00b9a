import type { Logger } from 'pino';
import { messageOf } from '../model/resource/errors.ts';
import { LAYOUT } from './keys.ts';
import type { Heartbeat, Member, Release, Wish } from './records.ts';
import { ReleaseTracker } from './releases.ts';
import type { WorkQueue } from './work-queue.ts';
import type { WorkerLease } from './worker-lease.ts';

export interface MembershipOptions {
  queue: WorkQueue;
  member: Pick<Member, 'id' | 'version'>;
  lease: WorkerLease;
  /** The deployer's number for this worker's release. It is asked again while the worker waits, as a rollback raises it. */
  order(again: boolean): Promise<Release['order']>;
  log: Logger;
  /** What the next heartbeat says of the worker and its runs. */
  describe(): { detail: object; held: Record<string, number>; avoid: Wish['avoid'] };
  onHeartbeat(heartbeat: Heartbeat, held: Record<string, number>): void;
}

const HEARTBEAT_MS = 500;

/** A worker's heartbeat for one controller, and whether the answers let it start runs. */
export class Membership {
  readonly #options: MembershipOptions;
  readonly #releases: ReleaseTracker;
  #timer: NodeJS.Timeout | undefined;
  #beatAt = 0;
  #beating = false;
  #left = false;
  #heard = false;
  /** Why this worker must leave the work to others, if it must. */
  #waitsFor: string | undefined;
  #failure: string | undefined;

  constructor(options: MembershipOptions) {
    this.#options = options;
    this.#releases = new ReleaseTracker(options.queue);
    options.lease.onGranted = () => this.beatNow();
    this.beatNow();
  }

  get mayStart(): boolean {
    return this.#heard && !this.#waitsFor && this.#options.lease.allowsStarts;
  }

  /** Why the last heartbeat failed, if it did. */
  get problem(): string | undefined {
    return this.#failure;
  }

  beatNow(): void {
    this.#beatAt = 0;
    if (!this.#beating && !this.#left) this.#schedule();
  }

  async leave(): Promise<void> {
    const { queue, member, lease } = this.#options;
    this.#left = true;
    clearTimeout(this.#timer);
    lease.release();
    await queue.leave('worker', member.id);
  }

  #schedule(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.#beat(), Math.max(0, this.#beatAt - performance.now()));
  }

  async #beat(): Promise<void> {
    this.#beatAt = performance.now() + HEARTBEAT_MS;
    this.#beating = true;
    // The next heartbeat tries again.
    this.#failure = await this.#exchange().then(
      () => undefined,
      (error: unknown) => this.#failed(error),
    );
    this.#beating = false;
    if (!this.#left) this.#schedule();
  }

  #failed(error: unknown): string | undefined {
    const { log, queue } = this.#options;
    // The connection reports its own outages.
    if (this.#left || queue.redis.problem) return undefined;
    const failure = `The worker cannot join the queue, retrying: ${messageOf(error)}`;
    if (!this.#failure) log.error({ controller: queue.name }, failure);
    return failure;
  }

  async #exchange(): Promise<void> {
    const { queue, member } = this.#options;
    const order = await this.#options.order(this.#waitsFor !== undefined);
    if (this.#left) return;
    const { detail, ...work } = this.#options.describe();
    const heartbeat = await queue.heartbeat(
      { ...member, role: 'worker', detail: { ...detail, waitsFor: this.#waitsFor } },
      work,
    );
    await this.#releases.sync(heartbeat.releases, { version: member.version, ...(order && { order }) });
    this.#heard = true;
    this.#waitFor(this.#obstacleIn(heartbeat));
    this.#options.onHeartbeat(heartbeat, work.held);
  }

  #obstacleIn({ otherLayout }: Heartbeat): string | undefined {
    if (otherLayout) {
      return `Workers that use layout ${otherLayout} of the queue are still there, and this one uses layout ${LAYOUT}. It starts when they have gone`;
    }
    const { version } = this.#releases.record!.current;
    if (version === this.#options.member.version) return undefined;
    return `Newer code or settings (version ${version}) have taken over, so this worker starts no runs. To go back to it, roll back the Deployment or use "evenkeel rollback"`;
  }

  #waitFor(obstacle: string | undefined): void {
    const { log, queue } = this.#options;
    if (obstacle === this.#waitsFor) return;
    this.#waitsFor = obstacle;
    if (obstacle) log.warn({ controller: queue.name }, obstacle);
    else log.info({ controller: queue.name }, 'This worker now starts runs');
  }
}
