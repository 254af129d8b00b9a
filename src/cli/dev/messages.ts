// What the `dev` command and the thread that runs the controllers say to each other.
import type { RedisSettings } from '../../queue/address.ts';
import type { RunRecord } from '../../queue/records.ts';

/** Kept from one version of the code to the next, so that the browser and the API server still find it. */
export interface Ports {
  http: number;
  webhook: number;
}

export interface Launch {
  /** Added to the thread's environment. */
  env: Record<string, string>;
  redis: RedisSettings;
  ports: Ports;
  /** Whether any free port may stand in for `ports.http`. */
  anyPort: boolean;
  /** Counts the saves, so that each runs every object again. */
  revision: number;
}

/** Each gets one `reply` or `refusal`. */
export type Order =
  | { type: 'load'; names: readonly string[] }
  | { type: 'check'; env: Launch['env'] }
  | ({ type: 'start' } & Launch)
  | { type: 'stop' };

/** Sent when the thread has time to load what the engine will need. It gets no reply. */
export type WarmUp = { type: 'warmUp' };

export interface Replies {
  load: { crds: object[] };
  check: undefined;
  start: { url: string; ports: Ports };
  stop: undefined;
}

/** A line of the engine's JSON log. */
export interface LogEntry extends Record<string, unknown> {
  level: string;
  time: number;
  msg?: string;
  err?: { stack?: string };
}

export type Activity =
  | { type: 'log'; entry: LogEntry }
  | { type: 'run'; kind: string; key: string; record: RunRecord; failure: LogEntry | undefined };

export type Report =
  | Activity
  /** A file that the code imports, or tried to. */
  | { type: 'import'; path: string }
  | { type: 'reply'; value: unknown }
  | { type: 'refusal'; message: string };
