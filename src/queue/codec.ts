// Everything that crosses between TypeScript and the Lua scripts. Arguments and stored values are JSON. Replies are
// arrays, because Lua's JSON would round a stamp, and would have to parse what it only passes on.
import type {
  Cause,
  Heartbeat,
  Known,
  Listed,
  Member,
  Observed,
  Releases,
  RunEnd,
  RunRecord,
  RunState,
  Summary,
} from './records.ts';
import type { LastRunPage, ObjectRecord, ObjectState, QueueStatus, RunsSince } from './views.ts';

type Flag = 1 | null;
type Text = string | null;
/** Name, value, name, value. */
type Pairs = string[];

/** Lua's JSON parser refuses half of a surrogate pair, which is the only thing that JavaScript escapes like this. */
export function encode(value: unknown): string {
  const text = JSON.stringify(value);
  if (!text.includes('\\ud')) return text;
  return text.replaceAll(/\\(?:ud[89a-f]..|.)/g, (escape) => (escape.length > 2 ? '\ufffd' : escape));
}

function parsed<Value>(text: Text): Value | undefined {
  return text ? (JSON.parse(text) as Value) : undefined;
}

export function decodeEach<Value extends Cause | Member | RunRecord>(texts: string[]): Value[] {
  return texts.map((text) => JSON.parse(text) as Value);
}

export function mapOf<Value>(pairs: Pairs, decode: (text: string) => Value): Map<string, Value> {
  const map = new Map<string, Value>();
  for (let index = 0; index < pairs.length; index += 2) map.set(pairs[index]!, decode(pairs[index + 1]!));
  return map;
}

export function decodeSummary(text: string): Summary {
  return JSON.parse(text) as Summary;
}

export function decodeReleases(text: Text): Releases | undefined {
  return parsed(text);
}

type ObservedReply = [known: Pairs, children: Pairs, topics: Pairs];

function decodeObserved([known, children, topics]: ObservedReply): Observed {
  return {
    known: mapOf(known, (text) => JSON.parse(text) as Known),
    children: mapOf(children, String),
    topics: mapOf(topics, (text) => parsed<Listed>(text) ?? {}),
  };
}

export type BeginReply = [string, string[], Text, ObservedReply, number, number, number, number, Text] | null;

export function decodeRunState(reply: BeginReply): RunState | undefined {
  if (!reply) return undefined;
  const [key, causes, last, observed, requestedAt, freshAfter, due, interruptions, culprit] = reply;
  return {
    key,
    causes: decodeEach(causes),
    last: parsed(last),
    observed: decodeObserved(observed),
    requestedAt,
    freshAfter,
    due,
    interruptions,
    isCulprit: culprit !== null,
  };
}

/** What the script stores as it is goes as text, and what it acts on goes beside that. */
export function encodeRunEnd({ summary, record, observed, ...rest }: RunEnd): object {
  const texts = (entries: Map<string, object | undefined>): Record<string, string | false> =>
    Object.fromEntries(entries.entries().map(([name, value]) => [name, value ? encode(value) : false]));
  return {
    ...rest,
    summary: encode(summary),
    record: encode(record),
    observed: { known: texts(observed.known), child: texts(observed.children), topic: texts(observed.topics) },
    failingSince: summary.failingSince,
    gone: summary.result === 'gone',
    failing: summary.result === 'failed' || summary.result === 'stalled',
  };
}

export type HeartbeatReply = [Text, Text, string[], Flag, Flag, Flag];

export function decodeHeartbeat([
  releases,
  layout,
  unknownJobs,
  recount,
  suspects,
  outside,
]: HeartbeatReply): Heartbeat {
  return {
    releases: releases ?? undefined,
    otherLayout: layout ?? undefined,
    unknownJobs,
    wantsRecount: recount === 1,
    hasSuspects: suspects === 1,
    hasKeyOutside: outside === 1,
  };
}

export type UpdateReply = [
  results: unknown[],
  stamp: number,
  now: number,
  jobsWanted: number,
  jobsWaiting: number,
  wakeInMs: number | null,
  unfinished: Flag,
];

export type StatusReply = [number, number, number, number, number, Flag, string[], Text];

export function decodeStatus(reply: StatusReply): QueueStatus {
  const [now, waiting, running, scheduled, failing, paused, members, releases] = reply;
  return {
    now,
    waiting,
    running,
    scheduled,
    failing,
    paused: paused === 1,
    demand: running + (paused ? 0 : waiting),
    members: decodeEach(members),
    releases: decodeReleases(releases),
  };
}

export type StateReply = [runningSince: Text, queued: Flag, timerAt: Text, last: Text];

export function decodeState([runningSince, queued, timerAt, last]: StateReply): ObjectState {
  return { runningSince: parsed(runningSince), queued: queued === 1, timerAt: parsed(timerAt), last: parsed(last) };
}

export type LastRunsReply = [keys: string[], results: Text[], timers: Text[]];

export function decodeLastRuns([keys, results, timers]: LastRunsReply): LastRunPage {
  return keys.map((key, index) => [key, parsed(results[index]!), timers[index] !== null]);
}

export type RunsSinceReply = [LastRunsReply, reached: number, hasMore: Flag, total: number];

export function decodeRunsSince([page, reached, hasMore, total]: RunsSinceReply): RunsSince {
  return { page: decodeLastRuns(page), reached, hasMore: hasMore === 1, total };
}

export type RecordReply = [StateReply, ObservedReply, delivered: Text];

export function decodeRecord([state, observed, delivered]: RecordReply): ObjectRecord {
  return { ...decodeState(state), observed: decodeObserved(observed), delivered: delivered ?? undefined };
}
