/** What Redis holds about objects and runs: names, versions, hashes and times, and never content. */

export type CauseType =
  /** The object itself was created, edited or deleted. */
  | 'edit'
  /** Something that it owns changed. */
  | 'child'
  /** Something that its last run read changed. */
  | 'read'
  | 'timer'
  | 'retry'
  | 'conflict'
  /** A worker stopped, or lost its lease, during the last run. */
  | 'interrupted'
  /** A gateway started, found that Redis had lost data, or made its periodic pass. */
  | 'resync'
  /** It was last run by other code or settings. */
  | 'rollout'
  /** Another object's handler asked. */
  | 'enqueued'
  /** A create, update or delete was admitted, and `by` is the user that the review named. */
  | 'admission'
  /** An event was sent to `POST /events`, and `by` is its type. */
  | 'event'
  | 'manual';

export interface Cause {
  type: CauseType;
  /** The object that changed or asked, as `Kind/namespace/name`. */
  ref?: string;
  version?: string;
  /** The UID of `ref`, when the change was its deletion. */
  deleted?: string;
  /** The field manager or user behind the change. */
  by?: string;
  /** The W3C `traceparent` of the change, when traces are on. */
  trace?: string;
  /** The run must read its children again, whatever is remembered about them. */
  verify?: boolean;
  /** Milliseconds since 1970, by Redis's clock. */
  at?: number;
}

/** One watch event, as one controller sees it. */
export interface Change extends Pick<Cause, 'deleted' | 'by' | 'trace'> {
  ref: string;
  version: string;
  /** The object's key, if it is of the reconciled kind. */
  key?: string;
  /** More than its status changed. */
  edited?: boolean;
  owner?: string;
  formerOwner?: string;
  /** Set if the change can concern readers: the kind's ID, its namespace, and `labelTokens` before and after. */
  audience?: { kind: string; namespace: string; labels: string[] };
}

/** One object as a gateway sees it during a resync. Without `version`, it is gone. */
export interface Sighting {
  key: string;
  ref: string;
  version?: string;
  /** How its `status.observedGeneration` compares with its generation, if they differ. */
  unobserved?: 'behind' | 'never' | undefined;
  /** The version of each object that it owns, by ref. */
  children: Record<string, string>;
}

export interface Request {
  key: string;
  cause: Cause;
}

/** An admitted request, whose change is not stored yet. */
export interface Hint {
  key: string;
  ref: string;
  /** The version that the request would replace. A create has none. */
  replaces: string | undefined;
  by: string;
}

export type RunResult = 'done' | 'waiting' | 'failed' | 'stalled' | 'conflict' | 'paused' | 'handedBack' | 'gone';

export type RunStep = 'read' | 'validate' | 'reconcile' | 'finalize' | 'status';

/** How an object's last run ended. */
export interface Summary {
  result: RunResult;
  reason?: string | undefined;
  at: number;
  /** Failed runs in a row. */
  failures?: number | undefined;
  /** Runs in a row that ended in a write conflict. */
  conflicts?: number | undefined;
  /** Of the code and settings that ran. */
  version: string;
  uid?: string | undefined;
  /** The kinds of its children that only a label ties to it. */
  labelled?: string[] | undefined;
  /** Whether it has a witness, which shows how it was deleted. */
  witness?: 'placed' | 'unsure' | undefined;
  /** The last version that had the controller's finalizer and was not being deleted. */
  heldAt?: string | undefined;
  /** Set if it went past that finalizer: the runs in a row that found no copy of it to finalize. */
  misses?: number | undefined;
}

export interface Write {
  action: 'created' | 'changed' | 'deleted' | 'status';
  ref: string;
}

/** One entry of an object's history. */
export interface RunRecord {
  result: RunResult;
  reason?: string | undefined;
  startedAt: number;
  durationMs: number;
  /** From the earliest cause to the start. */
  waitedMs: number;
  worker: string;
  causes: Cause[];
  /** The first few of `writeCount`. */
  writes: Write[];
  writeCount: number;
  error?: { step: RunStep; object?: string | undefined; field?: string | undefined } | undefined;
  traceId?: string;
}

/** What a worker learns when it starts a run. */
export interface RunState {
  key: string;
  causes: Cause[];
  last: Summary | undefined;
  /** Runs in a row that never ended. */
  interruptions: number;
  /** The object's memory: see `memoryFields`. */
  memory: Map<string, string>;
}

export interface RunEnd {
  summary: Summary;
  record: RunRecord;
  remember: Record<string, string>;
  forget: string[];
  /** Replaces the object's timer. */
  timerMs?: number | undefined;
  /** Run again at once, for this cause. */
  again?: Cause | undefined;
  /** The handler was not called, so the count of interruptions stands. */
  suspended?: boolean | undefined;
}

/** Whether a controller is paused, as of this version of the record in the API server. */
export interface PauseState {
  paused: boolean;
  version: string;
}

/** A gateway or worker that is alive. */
export interface Member {
  id: string;
  role: 'gateway' | 'worker';
  version: string;
  /** Whatever else a status page should show. */
  detail?: object;
}

/** The start of each field in an object's memory. */
export const memoryFields = {
  /** + ref: `VERSION` that the last run saw, `VERSION UID HASH` of what it applied, or `-UID` of what it deleted. */
  known: 'v ',
  /** + ref: a gateway has seen that this object is owned. */
  child: 'c ',
  /** + `TOPIC%KEY%LABELS`: the object's entry among the readers. */
  subscription: 's ',
} as const;
