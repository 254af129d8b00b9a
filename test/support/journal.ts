import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const probeModule = join(import.meta.dirname, 'probe.ts');

export interface JournalRun {
  key: string;
  pid: number;
  value: string;
  release: string;
  start: number;
  /** Missing while it runs, and for ever if its worker was killed. */
  end?: number;
  aborted?: boolean;
}

export function entriesOf(file: string): any[] {
  // The last line may still be on its way.
  return existsSync(file)
    ? readFileSync(file, 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line))
    : [];
}

/** The Probe controller's runs, oldest first. */
export function runsIn(file: string): JournalRun[] {
  const runs = new Map<string, JournalRun>();
  for (const { event, run, at, aborted, ...rest } of entriesOf(file)) {
    if (event === 'start') runs.set(run, { ...rest, start: at });
    if (event === 'end') Object.assign(runs.get(run)!, { end: at, aborted });
  }
  return [...runs.values()].toSorted((a, b) => a.start - b.start);
}
