import { setTimeout } from 'node:timers/promises';
import { Cluster, Redis, type RedisOptions, ReplyError } from 'ioredis';
import type { Logger } from 'pino';
import { backoffMs } from '../toolkit/backoff.ts';
import { messageOf, SetupError } from '../model/resource/errors.ts';
import { type Address, addressOf, type RedisSettings } from './address.ts';
import { clusterKeyOf } from './keys.ts';
import { factsOf, isPassing, requireSuitable, type ServerFacts } from './server-facts.ts';

/** No command of ours blocks for long, so this much silence is a dead connection. A stall of 5 s is still ridden out. */
const SILENCE_MS = 8000;
/** How long somebody who is looking waits for Redis. */
const PATIENCE_MS = 3000;

export class RedisAwayError extends Error {}

/** The commands have been sent and cannot be called back, so they may still be carried out. */
export class RedisSilentError extends RedisAwayError {}

const retryStrategy = (attempt: number): number => backoffMs(attempt, 50, 1000);

const OPTIONS = {
  replyMapping: 'legacy',
  maxRetriesPerRequest: null,
  socketTimeout: SILENCE_MS,
  connectTimeout: SILENCE_MS,
  // A Sentinel may hang together with the primary, and the next one knows as much.
  sentinelCommandTimeout: 2000,
  // It would cost a round trip, and the right to call INFO.
  enableReadyCheck: false,
  autoResubscribe: false,
  // After a failover the old primary answers as a replica. The refused command is sent again to the new one.
  reconnectOnError: (error) => (/\b(READONLY|UNBLOCKED)\b/.test(error.message) ? 2 : false),
} satisfies RedisOptions;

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
  readonly settings: RedisSettings;
  readonly prefix: string;
  /** It is replaced if the server proves to be a node of a cluster, so keep no copy of it before `opened`. */
  client: Redis | Cluster;
  /** Rejects with a `SetupError` if Redis refuses the login. */
  readonly opened: Promise<ServerFacts>;
  isOpen = false;
  /** Counts the connections that have closed. After each, the server may be another one, with another clock. */
  closings = 0;
  readonly #log: Pick<Logger, 'error' | 'warn' | 'info'>;
  /** By who met them. In a cluster, one controller's shard can be away while the others work. */
  readonly #problems = new Map<string, string>();

  constructor(settings: RedisSettings, log: Pick<Logger, 'error' | 'warn' | 'info'>) {
    if (!/^[\w.-]{1,64}$/.test(settings.prefix)) {
      throw new SetupError('The Redis prefix may hold only letters, digits, dots, dashes and underscores.');
    }
    const address = addressOf(settings);
    this.settings = settings;
    this.prefix = settings.prefix;
    this.#log = log;
    this.client = this.#follow(
      address.nodes ? clusterAt(address) : new CoalescingRedis({ ...address, ...OPTIONS, retryStrategy }),
    );
    this.opened = this.#open(address);
    // `verify` reports it.
    this.opened.catch(() => undefined);
  }

  /** Why Redis cannot be used now, if it cannot. */
  get problem(): string | undefined {
    const [problem] = this.#problems.values();
    return problem ?? (this.isOpen ? (this.client.status === 'ready' ? undefined : 'reconnecting') : 'connecting');
  }

  /** Records how the last use of Redis went. An outage is logged when it starts and when it ends. */
  report(error: unknown, user = 'connection'): void {
    const wasFailing = this.#problems.size > 0;
    if (error === undefined) this.#problems.delete(user);
    else this.#problems.set(user, complaintIn(error));
    if (error !== undefined && !wasFailing) this.#log.error(`Redis cannot be used, retrying: ${this.problem}`);
    if (wasFailing && this.#problems.size === 0) this.#log.info('Redis works again');
  }

  /** Commands wait for Redis for as long as it takes, which somebody who is looking cannot. */
  async promptly<T>(use: () => Promise<T>): Promise<T> {
    const why = (): string => `Redis cannot be used: ${this.problem ?? 'it is silent'}.`;
    if (this.client.status !== 'ready') throw new RedisAwayError(why());
    const answered = new AbortController();
    const patience = setTimeout(PATIENCE_MS, undefined, answered).then(() =>
      Promise.reject(new RedisSilentError(why())),
    );
    try {
      return await Promise.race([use(), patience]);
    } catch (error) {
      // A server that is full, or is loading its data, answers and is of no more use than one that does not.
      throw error instanceof ReplyError ? new RedisAwayError(`Redis cannot be used: ${complaintIn(error)}`) : error;
    } finally {
      answered.abort();
    }
  }

  /** Waits for Redis, then refuses one that would not work, would lose keys, or serves another cluster. */
  async verify(clusterId: Promise<string | undefined>): Promise<void> {
    requireSuitable(await this.opened, this.#log);
    const id = await clusterId;
    if (id) await this.#onceAble(() => this.claimFor(id));
  }

  /** Marks the prefix as this cluster's, unless it is another's. */
  async claimFor(clusterId: string): Promise<void> {
    const key = clusterKeyOf(this.prefix);
    // A full Redis refuses the mark. That must not stop a start, and the next check makes it.
    const [, holder] = await Promise.all([
      this.client.set(key, clusterId, 'NX').catch(() => null),
      this.client.get(key),
    ]);
    if (holder === null || holder === clusterId) return;
    throw new SetupError(
      `The Redis prefix "${this.prefix}" belongs to another cluster. Choose another with --redis-prefix, or delete the keys ${this.prefix}:* if that cluster is gone.`,
    );
  }

  /** Milliseconds since 1970, by Redis's clock. */
  async now(): Promise<number> {
    const [seconds, microseconds] = await this.client.time();
    return Number(seconds) * 1000 + Math.floor(Number(microseconds) / 1000);
  }

  close(): void {
    this.client.disconnect();
  }

  async #open(address: Address): Promise<ServerFacts> {
    await whenReady(this.client);
    const facts = await this.#onceAble(() => factsOf(this.client));
    if (facts.isCluster && this.client instanceof Redis) {
      this.client.removeAllListeners('close').disconnect();
      this.client = this.#follow(clusterAt(address));
      await whenReady(this.client);
    }
    this.isOpen = true;
    return facts;
  }

  /** Waits for a server that is loading its data, busy, or part of a cluster that is still forming. */
  async #onceAble<T>(use: () => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        const result = await use();
        this.report(undefined);
        return result;
      } catch (error) {
        if (error instanceof SetupError) throw error;
        if (!isPassing(error)) {
          throw new SetupError(`Redis refused a command (${messageOf(error)}). Check the user's ACL and the prefix.`);
        }
        this.report(error);
        await setTimeout(retryStrategy(attempt));
      }
    }
  }

  #follow<Client extends Redis | Cluster>(client: Client): Client {
    client.on('error', (error) => this.report(error));
    client.on('ready', () => this.report(undefined));
    for (const event of ['close', '-node']) client.on(event, () => this.closings++);
    return client;
  }
}

function complaintIn(error: unknown): string {
  return messageOf(error).replace(/ script: \w+.*/, '');
}

function clusterAt({ host, port, nodes = [{ host: host!, port: port! }], db, ...login }: Address): Cluster {
  if (db) throw new SetupError('A Redis Cluster has only database 0. Take the number off the end of REDIS_URL.');
  return new Cluster(nodes, {
    redisOptions: { ...login, ...OPTIONS },
    clusterRetryStrategy: retryStrategy,
    enableReadyCheck: false,
    slotsRefreshTimeout: PATIENCE_MS,
    // A certificate is made out to the name, and not to the address behind it.
    dnsLookup: (name, resolved) => resolved(null, name),
  });
}

function whenReady(client: Redis | Cluster): Promise<void> {
  return new Promise((resolve, reject) => {
    const onError = ({ message }: Error): void => {
      if (!/^(WRONGPASS|NOAUTH|NOPERM)|without any password configured/.test(message)) return;
      reject(new SetupError(`Redis refused the login (${message}). Check the user and password in REDIS_URL.`));
    };
    client.once('ready', resolve).on('error', onError).on('node error', onError);
  });
}
