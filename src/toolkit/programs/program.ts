import { spawn } from 'node:child_process';
import { basename } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { SetupError } from '../../model/resource/errors.ts';

/**
 * The shell becomes the program, so the pid is the program's own. It leaves a watcher reading descriptor 3, a pipe
 * that only we hold open: when we end, however that happens, the read returns and the process group is killed.
 */
const tether = '(read -r _ <&3; kill -s KILL 0) </dev/null >/dev/null 2>&1 & exec "$@" 3<&-';

const KEPT_LOG_CHARACTERS = 16_384;
const SHOWN_LOG_LINES = 15;
/** Start-up takes seconds, but a busy CI machine can stretch it many times over. */
const START_TIMEOUT_MS = 150_000;

export interface ProgramOptions {
  cwd?: string;
  /** Changes to our own environment: `undefined` removes a variable. */
  env?: NodeJS.ProcessEnv;
  /** Standard input: unlike arguments, other local users cannot read it. */
  input?: string;
}

/** A server process that cannot outlive this one. It is in its own session, so Ctrl-C reaches only the parent. */
export class Program {
  readonly #name: string;
  readonly #child: ReturnType<typeof spawn>;
  readonly #closed: Promise<void>;
  #log = '';
  #ending: string | undefined;

  constructor(path: string, args: readonly string[], { cwd, env, input }: ProgramOptions = {}) {
    this.#name = basename(path);
    const child = spawn('/bin/sh', ['-c', tether, 'evenkeel-tether', path, ...args], {
      cwd,
      env: { ...process.env, ...env },
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    });
    this.#child = child;
    const record = (text: string): void => void (this.#log = (this.#log + text).slice(-KEPT_LOG_CHARACTERS));
    child.stdout.setEncoding('utf8').on('data', record);
    child.stderr.setEncoding('utf8').on('data', record);
    child.stdin.on('error', (error) => record(`standard input: ${error.message}\n`)).end(input);
    child.on('error', (error) => record(`${error.message}\n`));
    child.once('exit', () => child.stdio[3]?.destroy());
    this.#closed = new Promise((resolve) => {
      child.once('close', (code, signal) => {
        this.#ending = signal ?? `exit code ${code}`;
        resolve();
      });
    });
  }

  get pid(): number {
    if (this.#child.pid === undefined) throw this.#failure('could not be started');
    return this.#child.pid;
  }

  /** The end of what the program has printed. */
  get log(): string {
    return this.#log;
  }

  /** Waits for `isReady`. If the program ends or time runs out first, it is stopped and the error shows its log. */
  async waitUntil(isReady: () => boolean | Promise<boolean>, intervalMs: number): Promise<void> {
    const deadline = performance.now() + START_TIMEOUT_MS;
    while (!(await isReady())) {
      if (this.#ending) throw this.#failure(`stopped while starting (${this.#ending})`);
      if (performance.now() > deadline) {
        await this.stop();
        throw this.#failure(`was not ready after ${START_TIMEOUT_MS / 1000} s`);
      }
      await setTimeout(intervalMs);
    }
  }

  /** Resolves once the process has gone. A sandbox has nothing worth saving, hence the default. */
  async stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    this.#child.kill(signal);
    // A test may have frozen it, and a frozen process handles no signal.
    this.#child.kill('SIGCONT');
    await this.#closed;
  }

  #failure(what: string): SetupError {
    const tail = this.#log.trimEnd().split('\n').slice(-SHOWN_LOG_LINES).join('\n');
    return new SetupError(`${this.#name} ${what}. The end of its log:\n${tail}`);
  }
}
