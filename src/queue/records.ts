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
  /** A gateway found that it changed while nobody watched or that Redis had lost data, or the periodic pass reached it. */
  | 'resync'
  /** It was last run by other code or settings. */
  | 'rollout'
  /** Another object's handler asked. */
  | 'enqueued'
  /** A create, update or delete was admitted, and `by` is the user that the review named. */
  | 'admission'
  /** An event was sent to `POST /events`, and `by` is its type. */
  | 'event'
  /** The controller's `source` yielded its name. */
  | 'source'
  | 'manual';

export interface Cause {
  type: CauseType;
  /** The object that changed or asked, as `Kind/namespace/name`. */
  ref?: string;
  version?: string;
  /** The UID of `ref`, when it was deleted or left a watch's selection. The event does not say which. */
  deleted?: string;
  /** `ref` is of the reconciled kind, and nothing but its status changed. */
  statusOnly?: boolean;
  /** Nothing changed but the annotation that pauses `ref`. */
  pause?: 'paused' | 'resumed';
  /** The deletion of `ref` was requested, and it is still there. */
  deleting?: boolean;
  /** The field manager or user behind the change, if that is certain. */
  by?: string;
  /** The W3C `traceparent` of the change, when traces are on. */
  trace?: string;
  /** The run must read its children again, whatever is remembered about them. */
  verify?: boolean;
  /** Milliseconds since 1970, by Redis's clock. */
  at?: number;
}

/** One watch event, as one controller sees it. */
export interface Change extends Pick<Cause, 'deleted' | 'statusOnly' | 'pause' | 'deleting' | 'by' | 'trace'> {
  ref: string;
  version: string;
  /** The version that the gateway saw before this one. */
  previous?: string | undefined;
  /** The object's key, if it is of the reconciled kind. */
  key?: string;
  owner?: string;
  formerOwner?: string;
  /** Those of the two that the gateway does not see in the controller's selection. */
  unselected?: string[];
  /** With `statusOnly`: the object must run, unless the status is what its own last run wrote. */
  statusWakes?: boolean;
  /** A change of status that the controller has asked not to hear of. It only keeps the delivered version current. */
  ignored?: boolean;
  /** What a list could select the object by: its kind's ID, its namespace, and its `labelTokens` before and after. */
  selectable?: { kind: string; namespace: string | undefined; labels: string[] };
}

/** What a gateway changes in an object's record, after comparing it with the cluster. */
export interface Correction {
  key: string;
  /** Of the object now. Without it, the object is gone. */
  version: string | undefined;
  /** By ref, the version of each child whose entry is wrong, or `false` for one that the object does not own any more. */
  children: Record<string, string | false>;
  /** The refs of which the last run's knowledge is out of date. */
  outdated: string[];
  /** Why it must run, if it must. What `missed` a change goes first, and what is `new` does not wait for the `rest`. */
  run: 'missed' | 'new' | 'rest' | undefined;
  verify?: boolean;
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
  /** Of a failure's masked message. It tells which condition or Event is about this failure. */
  messageDigest?: string | undefined;
  at: number;
  /** Failed runs in a row. */
  failures?: number | undefined;
  /** The start of the first of them. */
  failingSince?: number | undefined;
  /** The generation at which the last of them left the object, if it is sure of that. */
  failedGeneration?: number | undefined;
  /** The start of the first of the runs in a row that ended as not ready. A conflict, hand-back or pause keeps it. */
  waitingSince?: number | undefined;
  /** Runs in a row that ended in a write conflict. */
  conflicts?: number | undefined;
  fight?: Fight | undefined;
  /** The version at which a run that went well left the object, if it is sure of that. */
  leftAt?: string | undefined;
  /** Of the code and settings that ran. */
  version: string;
  /** The periodic pass leaves a task to its own period. */
  isTask?: true | undefined;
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

/** A longer calm ends a fight. */
export const FIGHT_CALM_MS = 5000;

/** Runs that follow one another closely, each making the same write because somebody has undone the one before. */
export interface Fight {
  /** What is written. */
  ref: string;
  /** A digest of what the runs want it to hold. */
  intent: string;
  rounds: number;
  /** The runs since the latest round that repaired only other objects. */
  absences?: number;
  /** When the latest round ended, or its backoff did, by Redis's clock. */
  quietFrom: number;
  backingOff?: true;
  /** Both are looked for only once the object backs off. */
  field?: string | undefined;
  manager?: string | undefined;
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
  /** How many more were noted. */
  moreCauses?: number | undefined;
  /** The first few of `writeCount`. */
  writes: Write[];
  writeCount: number;
  error?: { step: RunStep; object?: string | undefined; field?: string | undefined } | undefined;
  traceId?: string;
}

/** What an object's last run knew of one object. lua/echo.lua judges changes by it. */
export interface Known {
  /** At which the run saw it, or left it. */
  version?: string;
  /** Its UID, if the run deleted it. */
  deleted?: string;
  /** If it is a child, its UID and the hash of the manifest that was applied. */
  applied?: { uid: string; hash: string } | undefined;
}

/**
 * What a list held, so that a gateway can tell later whether it still would. It is empty if that cannot be told, and
 * for the topic of a single object. Objects that are `Known` by name are left out of it.
 */
export interface Listed {
  /** Of all the objects that the topic covers. */
  digest?: string;
  /** For a list that chose a few among those: the version of the list, and those of its members by ref. */
  chosen?: { version: string; members: Record<string, string> };
}

/** What an object's runs have seen of the cluster. */
export interface Observed {
  /** By ref. */
  known: Map<string, Known>;
  /** By ref, the version of each object that gateways have seen it own. */
  children: Map<string, string>;
  /** Its subscriptions, by topic. */
  topics: Map<string, Listed>;
}

/** The entries of `Observed` to store. `undefined` removes one. */
export interface ObservedChanges {
  known: Map<string, Known | undefined>;
  children: Map<string, undefined>;
  topics: Map<string, Listed | undefined>;
}

/** Microseconds by Redis's clock. Stamps put requests, changes and reads in order without comparing two clocks. */
export type Stamp = number;

/** What a worker learns when it starts a run. */
export interface RunState {
  key: string;
  causes: Cause[];
  last: Summary | undefined;
  observed: Observed;
  /** When the run was last requested, or when the object's last run ended if that is later. */
  requestedAt: Stamp;
  /** The same, or the latest change to what the object subscribes to. Only a read that was sent later serves the run. */
  freshAfter: Stamp;
  /** How many more objects of its namespace wait in the same flow. */
  due: number;
  /** Runs in a row that went down with their worker. */
  interruptions: number;
  /** The last of those ran apart from all other suspects. */
  isCulprit: boolean;
}

/** Names one run. A job's runs are numbered from 1. */
export interface RunId {
  worker: string;
  /** Of the worker's code and settings. */
  version: string;
  job: string;
  sequence: number;
}

/** A job's request for its next key. */
export interface Wish {
  id: RunId;
  /** No key in these namespaces. */
  avoid?: string[] | undefined;
  /** A suspect, and nothing else. */
  suspect?: boolean | undefined;
  rateLimit?: { max: number; perMs: number } | undefined;
}

export interface RunEnd {
  summary: Summary;
  record: RunRecord;
  observed: ObservedChanges;
  /** Replaces the object's timer. */
  timerMs?: number | undefined;
  /** Run again at once, for this cause. */
  again?: Cause | undefined;
  /** The topics that the run has newly subscribed to. */
  subscribed?: string[] | undefined;
  /** The controller is done with the object, but other finalizers still hold it. Its history stays until it goes. */
  lingers?: boolean | undefined;
  /** The handler was not called, so the count of interruptions stands. */
  suspended?: boolean | undefined;
  /** Changes to `refs` wait this long for their run, and a kind's ID stands for all its objects. With `siblings`, so do those to the status of its own kind. */
  hold?: { refs: string[]; siblings: boolean; forMs: number } | undefined;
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

/** The answer to a heartbeat. */
export interface Heartbeat {
  /** The record of releases as it is stored, for `decodeReleases`. */
  releases: string | undefined;
  /** The number of the layout whose workers hold the controller, if it is not this one. */
  otherLayout: string | undefined;
  /** Of the worker's jobs, those whose run Redis has no record of. */
  unknownJobs: string[];
  /** The count of waiting jobs may be wrong. */
  wantsRecount: boolean;
  hasSuspects: boolean;
  /** A key is due outside the namespaces that the worker named. */
  hasKeyOutside: boolean;
}

/** One version of a controller's code and settings, as somebody deployed it. */
export interface Release {
  version: string;
  /** Where the deployer numbers its releases: who numbers them, and this one's number. */
  order?: { deployment: string; revision: number } | undefined;
}

export interface Releases {
  /** Only workers of this version start runs. */
  current: Release;
  since: number;
  /** Those that it has replaced, latest first. */
  retired: Release[];
}
