import { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { backoffMs } from '../resource/backoff.ts';
import { messageOf, SetupError } from '../resource/errors.ts';
import { addressOf, type RedisSettings } from './address.ts';

/** No command of ours blocks for more than half a second, so a longer silence means a dead connection. */
const SILENCE_MS = 5000;

/** BullMQ sends each job's commands singly, and a system call for each costs both sides more than the command does. */
class CoalescingRedis extends Redis {
  override sendCommand(...command: Parameters<Redis['sendCommand']>): unknown {
    const { stream } = this;
    if (this.status === 'ready' && !stream.writableCorked) {
      stream.cork();
      setImmediate(() => stream.uncork());
    }
    return super.sendCommand(...command);
  }
}

/** The one connection that a process shares between its controllers. It reconnects for ever, and commands wait for it. */
export class RedisConnection {
  readonly client: Redis;
  readonly prefix: string;
  readonly #log: Logger;
  #problem: string | undefined = 'connecting';

  constructor(settings: RedisSettings, log: Logger) {
    if (!/^[\w.-]{1,64}$/.test(settings.prefix)) {
      throw new SetupError('The Redis prefix may hold only letters, digits, dots, dashes and underscores.');
    }
    this.prefix = settings.prefix;
    this.#log = log;
    this.client = new CoalescingRedis({
      ...addressOf(settings),
      replyMapping: 'legacy',
      maxRetriesPerRequest: null,
      socketTimeout: SILENCE_MS,
      connectTimeout: SILENCE_MS,
      sentinelCommandTimeout: SILENCE_MS,
      retryStrategy: (attempt) => backoffMs(attempt, 50, 1000),
      // After a failover the old primary answers as a replica. The refused command is sent again to the new one.
      reconnectOnError: (error) => (/\b(READONLY|UNBLOCKED)\b/.test(error.message) ? 2 : false),
    });
    this.client.on('error', (error) => this.report(error));
    this.client.on('ready', () => this.report(undefined));
  }

  /** Why Redis cannot be used now, if it cannot. */
  get problem(): string | undefined {
    return this.#problem ?? (this.client.status === 'ready' ? undefined : 'reconnecting');
  }

  /** Records how the last use of Redis went. An outage is logged when it starts and when it ends. */
  report(error: unknown): void {
    const before = this.#problem;
    this.#problem = error === undefined ? undefined : messageOf(error).replace(/ script: \w+.*/, '');
    const wasFailing = before !== undefined && before !== 'connecting';
    if (this.#problem && !wasFailing) this.#log.error(`Redis cannot be used, retrying: ${this.#problem}`);
    if (!this.#problem && wasFailing) this.#log.info('Redis works again');
  }

  /** Waits for Redis, then refuses one that would lose keys or that serves another cluster. */
  async verify(clusterId: Promise<string | undefined>): Promise<void> {
    await new Promise<void>((resolve, reject) => {
      if (this.client.status === 'ready') return resolve();
      this.client.once('ready', resolve).on('error', (error) => {
        if (!/^(WRONGPASS|NOAUTH|NOPERM)|without any password configured/.test(error.message)) return;
        reject(new SetupError(`Redis refused the login (${error.message}). Check the user and password in REDIS_URL.`));
      });
    });
    const info = await this.client.info().catch(refusedCommand);
    const policy = /^maxmemory_policy:(\S+)/m.exec(info)?.[1] ?? 'noeviction';
    if (policy !== 'noeviction') {
      throw new SetupError(`Redis has maxmemory-policy ${policy}, which drops queued work. Set it to noeviction.`);
    }
    if (/^cluster_enabled:1/m.test(info)) {
      throw new SetupError('Redis Cluster is not supported. Use a single primary, with Sentinel if it must fail over.');
    }
    const id = await clusterId;
    if (id) await this.claimFor(id).catch(refusedCommand);
  }

  /** Marks the prefix as this cluster's, unless it is another's. */
  async claimFor(clusterId: string): Promise<void> {
    const key = `${this.prefix}:cluster`;
    let holder = await this.client.get(key);
    // A full Redis refuses the mark. That must not stop a start, and the next check makes it.
    holder ??= await this.client.set(key, clusterId, 'NX').then(
      () => this.client.get(key),
      () => null,
    );
    if (holder === null || holder === clusterId) return;
    throw new SetupError(
      `The Redis prefix "${this.prefix}" belongs to another cluster. Choose another with --redis-prefix, or delete the keys ${this.prefix}:* if that cluster is gone.`,
    );
  }

  close(): void {
    this.client.disconnect();
  }
}

function refusedCommand(error: unknown): never {
  if (error instanceof SetupError) throw error;
  throw new SetupError(`Redis refused a command (${messageOf(error)}). Check the user's ACL and the prefix.`);
}
