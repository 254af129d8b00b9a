// The API answers from the gateway's watches, the API server and Redis. Each of them can be away.
import type { KubeClient } from '../../../kube/client.ts';
import { Namespace } from '../../../model/resource/builtin.ts';
import { hasStatus, messageOf } from '../../../model/resource/errors.ts';
import type { Kind } from '../../../model/resource/kind.ts';
import type { KubeObject, ObjectName } from '../../../model/resource/object.ts';
import { RedisAwayError, type RedisConnection, RedisSilentError } from '../../../queue/connection.ts';
import type { EventHandler } from '../../gateway/event-handler.ts';
import type { Reflector } from '../../gateway/reflector.ts';
import { within } from '../../../toolkit/abort.ts';
import { MAY_TAKE_EFFECT } from './wording.ts';

const READ_MS = 2000;
/** With a read before it, this is still less than the page waits. */
const WRITE_MS = 4000;

export class Refusal extends Error {
  readonly statusCode: number;

  constructor(statusCode: number, message: string) {
    super(message);
    this.statusCode = statusCode;
  }
}

/** Until then, an object that the gateway does not see may well exist. */
export function hasListed({ primaryReflectors }: EventHandler): boolean {
  return primaryReflectors.every(isListed);
}

export function isListed({ basis }: Pick<Reflector, 'basis'>): boolean {
  return basis === 'list' || basis === 'absence';
}

export async function fromRedis<Value>(
  redis: RedisConnection,
  read: () => Promise<Value>,
): Promise<{ value?: Value; problem?: string }> {
  try {
    return { value: await redis.promptly(read) };
  } catch (error) {
    if (error instanceof RedisAwayError) return { problem: error.message };
    throw error;
  }
}

export function ifRedisIsAway(error: unknown): undefined {
  if (error instanceof RedisAwayError) return undefined;
  throw error;
}

/** A read for somebody who is looking, and cannot wait for an API server that hangs. */
export async function readPromptly<Value>(
  kube: KubeClient,
  read: (kube: KubeClient) => Promise<Value>,
): Promise<Value> {
  const signal = AbortSignal.timeout(READ_MS);
  // The signal does not end a request for discovery, which others share.
  const answer = await within(
    READ_MS,
    read(kube.with({ guard: { signal } })).then(
      (value) => ({ value }),
      (error: unknown) => (signal.aborted ? undefined : Promise.reject(error as Error)),
    ),
  );
  if (!answer) throw new Refusal(504, `The API server has not answered within ${READ_MS / 1000} s`);
  return answer.value;
}

export function getPromptly(kube: KubeClient, kind: Kind, name: ObjectName): Promise<KubeObject | undefined> {
  return readPromptly(kube, (client) => client.get(kind, name));
}

/** A watch cannot tell: it stays open while the server shuts down, and is as silent when it hangs as when nothing happens. */
export function apiServerProblem(kube: KubeClient): Promise<string | undefined> {
  return getPromptly(kube, Namespace, { name: 'kube-system' }).then(
    () => undefined,
    (error: unknown) => (hasStatus(error, 403) ? undefined : `${messageOf(error).replace(/\.$/, '')}.`),
  );
}

/** A write to a server that hangs cannot be called back, and would take effect much later. So none is sent to one. */
export async function writePromptly<Value extends object>(
  kube: KubeClient,
  write: () => Promise<Value>,
): Promise<Value> {
  const problem = await apiServerProblem(kube);
  if (problem) throw new Refusal(502, `${problem} Nothing was changed.`);
  const written = await within(WRITE_MS, write());
  if (written) return written;
  throw new Refusal(504, `The API server has not confirmed the change. ${MAY_TAKE_EFFECT}`);
}

/** The same for Redis. */
export async function writeToRedis<Value>(redis: RedisConnection, write: () => Promise<Value>): Promise<Value> {
  await redis.promptly(() => redis.now());
  return redis.promptly(write).catch((error: unknown) => {
    if (!(error instanceof RedisSilentError)) throw error;
    throw new Refusal(504, `Redis has not confirmed the change. ${MAY_TAKE_EFFECT}`);
  });
}
