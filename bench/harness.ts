import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import type { TestCluster } from 'evenkeel/testing';
import { onFreePort } from '../src/toolkit/programs/ports.ts';

/** One line of the results: a measure, with its samples for each contender. */
export interface Row {
  work: string;
  unit: string;
  samples: Record<string, number[]>;
}

export class Report {
  readonly rows: Row[] = [];
  /** How many times a suite should repeat each measurement. */
  readonly rounds: number;
  /** By name, the shell commands that start other Widget controllers. */
  readonly peers: ReadonlyMap<string, string>;

  constructor(rounds: number, peers: ReadonlyMap<string, string>) {
    this.rounds = rounds;
    this.peers = peers;
  }

  add(work: string, unit: string, value: number, contender = 'evenkeel'): void {
    let row = this.rows.find((candidate) => candidate.work === work);
    if (!row) this.rows.push((row = { work, unit, samples: {} }));
    (row.samples[contender] ??= []).push(value);
    console.error(`  ${work}, ${contender}: ${format(value)} ${unit}`);
  }
}

/** The default export of each suite. */
export type Suite = (report: Report) => Promise<void>;

export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(share * values.length))]!;
}

export function format(value: number): string {
  return value >= 100 ? Math.round(value).toLocaleString('en') : String(Number(value.toPrecision(3)));
}

/** CPU seconds so far and peak resident memory of live processes, summed, from Linux's /proc. */
export function usageOf(...pids: number[]): { cpuSeconds: number; peakMiB: number } {
  const each = pids.map(usageOfOne);
  const sum = (field: 'cpuSeconds' | 'peakMiB'): number => each.reduce((total, usage) => total + usage[field], 0);
  return { cpuSeconds: sum('cpuSeconds'), peakMiB: sum('peakMiB') };
}

function usageOfOne(pid: number): { cpuSeconds: number; peakMiB: number } {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ');
  const peakKiB = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1];
  return { cpuSeconds: (Number(fields[11]) + Number(fields[12])) / 100, peakMiB: Number(peakKiB) / 1024 };
}

/** Finished requests for these resources (plural names; default all), from the API server's own metrics. Lists are reads. */
export async function requestCounts(
  cluster: TestCluster,
  resources?: readonly string[],
): Promise<{ reads: number; writes: number }> {
  const { stdout } = await cluster.controlPlane.kubectl(['get', '--raw', '/metrics']);
  const counts = { reads: 0, writes: 0 };
  for (const [, resource, verb, count] of stdout.matchAll(
    /^apiserver_request_total\{.*,resource="([^"]+)".*verb="(\w+)".*\} (\S+)$/gm,
  )) {
    if (verb === 'WATCH' || (resources && !resources.includes(resource!))) continue;
    counts[verb === 'GET' || verb === 'LIST' ? 'reads' : 'writes'] += Number(count);
  }
  return counts;
}

export function freePort(): Promise<number> {
  return onFreePort(async (port) => {
    await using server = createServer().listen(port, '127.0.0.1');
    await once(server, 'listening');
    return port;
  });
}

export async function inParallel(
  count: number,
  width: number,
  task: (index: number) => Promise<unknown>,
): Promise<void> {
  let next = 0;
  await Promise.all(
    Array.from({ length: width }, async () => {
      while (next < count) await task(next++);
    }),
  );
}

/** Waits until these processes together use under a tenth of a core, so that one phase does not bill the next. */
export async function quiet(...pids: number[]): Promise<void> {
  const used = (): number => usageOf(...pids).cpuSeconds;
  for (let before = -1; used() - before > 0.03; await setTimeout(300)) before = used();
}

/** A program whose output is dropped, as it would go to a log collector and not through this process. */
export class Measured {
  readonly #child: ChildProcess;
  readonly #exited: Promise<unknown>;

  constructor(args: readonly string[], env: NodeJS.ProcessEnv, command = process.execPath) {
    this.#child = spawn(command, args, {
      env: { ...process.env, ...env },
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    this.#exited = once(this.#child, 'exit');
  }

  get pid(): number {
    return this.#child.pid!;
  }

  async stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    this.#child.kill(signal);
    await this.#exited;
  }
}
