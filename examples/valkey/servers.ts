import { type Context, findCondition, messageOf, type ObjectOf, type Pod } from 'evenkeel';
import type { Valkey } from './resources.ts';

type Executor = Pick<Context<typeof Valkey, never, never, never, unknown, unknown, 'exec'>, 'exec' | 'log'>;

/** A frozen server keeps valkey-cli waiting for ever. One that is only busy must not pass for silent, so this is long. */
const timeout = '30s';

export interface Server {
  name: string;
  pod: ObjectOf<typeof Pod>;
  isReady: boolean;
  isLeaving: boolean;
  /** The fields of INFO. A server that does not answer, or is still loading its data, has none. */
  info: Record<string, string> | undefined;
}

export async function inspect(pod: ObjectOf<typeof Pod>, ctx: Executor): Promise<Server> {
  const reply = pod.status?.containerStatuses?.[0]?.state?.running
    ? await ctx
        .exec(pod, ['valkey-cli', '-e', 'info', 'replication', 'persistence', 'keyspace'], { readOnly: true, timeout })
        .catch((error: unknown) => ctx.log.warn(messageOf(error)))
    : undefined;
  const info = reply && Object.fromEntries(reply.stdout.split('\r\n').map((line) => line.split(':')));
  return {
    name: pod.metadata.name,
    pod,
    isReady: findCondition(pod, 'Ready')?.status === 'True',
    isLeaving: pod.metadata.deletionTimestamp !== undefined,
    info: info?.loading === '0' ? info : undefined,
  };
}

export function replicaOf(server: Server, primary: [string, string], ctx: Executor): Promise<unknown> {
  return ctx.exec(server.pod, ['valkey-cli', '-e', 'replicaof', ...primary], { timeout });
}

/** The server with the most data, unless one that has not answered may well have more. */
export function successorAmong(servers: Server[], expected: number): Server | undefined {
  const hasKeys = ({ info }: Server): number => Number(Object.keys(info!).some((field) => /^db\d+$/.test(field)));
  const offset = ({ info }: Server): number => Number(info!.slave_repl_offset ?? info!.master_repl_offset);
  const ranked = servers
    .filter(({ info, isLeaving }) => info && !isLeaving)
    .toSorted((one, other) => hasKeys(other) - hasKeys(one) || offset(other) - offset(one));
  // Valkey gives -1 if it has followed nobody since it started. Its data is then as old as its volume.
  const hasFollowed = ranked[0]?.info!.master_link_down_since_seconds !== '-1';
  return hasFollowed || ranked.length >= expected ? ranked[0] : undefined;
}
