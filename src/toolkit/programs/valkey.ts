import { randomBytes, randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { onFreePort } from './ports.ts';
import { Program } from './program.ts';
import { findTool } from './tools.ts';

export interface ValkeyOptions {
  /** A free one by default. */
  port?: number;
  /** Settings that override ours, as on the command line: `['--maxmemory', '10mb']`. */
  args?: string[];
}

export interface Valkey {
  /** Includes the password. */
  readonly url: string;
  readonly port: number;
  /** The current process, for a test that freezes it. */
  readonly pid: number;
  /** Ends the server, with SIGKILL unless told otherwise. */
  stop(signal?: NodeJS.Signals): Promise<void>;
  /** Starts an empty server at the same URL, in place of the current one. */
  start(): Promise<void>;
}

/** A private Valkey: on loopback, behind a random password, with nothing on disk. */
export async function startValkey({ port, args = [] }: ValkeyOptions = {}): Promise<Valkey> {
  const path = await findTool('valkey-server');
  const password = randomBytes(24).toString('hex');

  async function launch(port: number): Promise<Program> {
    const settings = [
      `port ${port}`,
      'bind 127.0.0.1',
      `requirepass ${password}`,
      'save ""',
      'appendonly no',
      // Even with saving off, a dump.rdb in the working folder would be loaded.
      `dbfilename evenkeel-${randomUUID()}.rdb`,
      'maxmemory-policy noeviction',
    ];
    // The server refuses to start under a locale that is not installed.
    const options = { input: settings.join('\n'), cwd: tmpdir(), env: { LC_ALL: 'C' } };
    const program = new Program(path, ['-', ...args], options);
    await program.waitUntil(() => program.log.includes('Ready to accept connections'), 2);
    return program;
  }

  async function serve(port: number): Promise<Valkey> {
    let program = await launch(port);
    return {
      url: `redis://:${password}@127.0.0.1:${port}`,
      port,
      get pid() {
        return program.pid;
      },
      stop: (signal) => program.stop(signal),
      async start() {
        await program.stop();
        program = await launch(port);
      },
    };
  }

  return port ? serve(port) : onFreePort(serve);
}
