// What the inspector shows of a queue.
import type { Member, Observed, Releases, Summary } from './records.ts';

/** One controller's queue as a whole. */
export interface QueueStatus {
  /** By Redis's clock, as are all times in the queue. */
  now: number;
  /** Objects that should start now, timers that have come due included. */
  waiting: number;
  running: number;
  /** Timers that are not due yet. */
  scheduled: number;
  failing: number;
  paused: boolean;
  /** Objects that need a worker now: due or running. Those of a paused controller are not due. */
  demand: number;
  members: Member[];
  releases: Releases | undefined;
}

/** Where an object is in the queue, and how its last run ended. */
export interface ObjectState {
  runningSince: number | undefined;
  /** In a lane. A timer that has only just come due is not. */
  queued: boolean;
  timerAt: number | undefined;
  last: Summary | undefined;
}

/** By key, how each object's last run ended and whether it has a timer. Nothing is on record for some. */
export type LastRunPage = [key: string, last: Summary | undefined, hasTimer: boolean][];

/** Some of the objects that have run since a moment. */
export interface RunsSince {
  page: LastRunPage;
  /** The moment to ask from next. */
  reached: number;
  hasMore: boolean;
  /** Of all objects that have a last run on record. */
  total: number;
}

/** All that the queue holds of an object, apart from its causes and history. */
export interface ObjectRecord extends ObjectState {
  observed: Observed;
  /** Its own version, as last delivered by a gateway. */
  delivered: string | undefined;
}
