import { randomUUID } from 'node:crypto';
import { closeSync, existsSync, fstatSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const probeModule = join(import.meta.dirname, 'probe.ts');

/** Holds the runs of a Probe whose `spec.gate` is its `path`, while it is closed, as it is at first. */
export function gateIn(folder: string) {
  const path = join(folder, randomUUID());
  return { path, open: () => writeFileSync(path, ''), close: () => rmSync(path) };
}

export interface JournalRun {
  key: string;
  pid: number;
  value: string;
  release: string;
  revision: number;
  /** The least that the pool held when the spec was written, and what the run's reads of it gave. */
  needs?: number;
  saw?: number[];
  start: number;
  /** Missing while it runs, and for ever if its worker was killed. */
  end?: number;
  aborted?: boolean;
}

/** By file. A long chaos run would otherwise spend its time parsing the same lines again. */
const read = new Map<string, { bytes: number; entries: any[] }>();

export function entriesOf(file: string): any[] {
  if (!existsSync(file)) return [];
  const known = read.get(file) ?? { bytes: 0, entries: [] };
  read.set(file, known);
  const descriptor = openSync(file, 'r');
  const added = Buffer.alloc(fstatSync(descriptor).size - known.bytes);
  readSync(descriptor, added, { position: known.bytes });
  closeSync(descriptor);
  // The last line may still be on its way.
  const whole = added.subarray(0, added.lastIndexOf('\n') + 1);
  known.bytes += whole.length;
  for (const line of whole.toString().split('\n').slice(0, -1)) known.entries.push(JSON.parse(line));
  return known.entries;
}

/** The Probe controller's runs, oldest first. */
export function runsIn(file: string): JournalRun[] {
  const runs = new Map<string, JournalRun>();
  for (const { event, run, at, aborted, saw, ...rest } of entriesOf(file)) {
    if (event === 'start') runs.set(run, { ...rest, start: at });
    if (event === 'end') Object.assign(runs.get(run)!, { end: at, aborted, saw });
  }
  return [...runs.values()].toSorted((a, b) => a.start - b.start);
}
