import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { builtPath } from '../package-files.ts';
import { until } from './wait.ts';

export type Command = 'run' | 'gateway' | 'worker';

/** The built command of this package. */
export function commandPath(): string {
  return builtPath('evenkeel.js');
}

/** `evenkeel` as a real process. */
export class EngineProcess {
  /** Everything that it has printed. */
  output = '';
  /** The exit code, or the signal that ended it. */
  readonly exited: Promise<number | NodeJS.Signals>;
  readonly #child: ChildProcess;

  constructor(args: readonly string[], env: NodeJS.ProcessEnv, cwd?: string, command: string = commandPath()) {
    this.#child = spawn(process.execPath, [command, ...args], {
      env: { ...process.env, ...env },
      cwd,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    for (const stream of [this.#child.stdout!, this.#child.stderr!]) {
      stream.setEncoding('utf8').on('data', (text: string) => (this.output += text));
    }
    this.exited = once(this.#child, 'close').then(([code, signal]) => (code ?? signal) as number | NodeJS.Signals);
  }

  get pid(): number {
    return this.#child.pid!;
  }

  get alive(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  /** Waits until it listens, and gives the address. */
  url(): Promise<string> {
    return this.#until(() => /"url":"([^"]+)"/.exec(this.output)?.[1], 'listen');
  }

  /** Waits until `/readyz` is green. */
  async ready(): Promise<this> {
    const url = await this.url();
    await this.#until(
      () =>
        fetch(`${url}/readyz`).then(
          ({ ok }) => ok,
          () => false,
        ),
      'become ready',
    );
    return this;
  }

  signal(signal: NodeJS.Signals): void {
    this.#child.kill(signal);
  }

  stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | NodeJS.Signals> {
    this.signal(signal);
    return this.exited;
  }

  #until<T>(probe: () => T | Promise<T>, what: string): Promise<Exclude<T, false | undefined | null>> {
    const explain = (): string => `evenkeel did not ${what}. It printed:\n${this.output.slice(-4000)}`;
    return until(() => (this.alive ? probe() : this.exited.then(() => Promise.reject(new Error(explain())))), explain, {
      timeoutMs: 60_000,
    });
  }
}
