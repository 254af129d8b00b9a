// Renews a worker's leases on a thread and a connection of its own, so that a handler which computes loses nothing.
//
// Promised: a worker's runs are aborted before Redis gives their keys to anybody else, unless the process is frozen.
// A silent Redis is waited for until most of the lease has passed. A closed connection leaves only a short grace,
// because Redis takes it for the worker's death (lua/leases.lua).
//
// Assumed: if Redis sees a direct connection close, so does the worker. Behind a proxy that need not be so, and there
// the worker does not let Redis watch its connection.
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { parentPort } from 'node:worker_threads';
import { Cluster, type Redis } from 'ioredis';
import { encode } from './codec.ts';
import { RedisConnection } from './connection.ts';
import { keySpaceOf, presenceChannelOf } from './keys.ts';
import { LeaseState, type LeaseThreadData, monotonicMs } from './lease-state.ts';
import { runScript } from './scripts.ts';

const [{ redis: settings, worker, leaseMs, leases: buffers }] = (await once(parentPort!, 'message')) as [
  LeaseThreadData,
];

const RENEW_MS = Math.min(500, leaseMs / 4);
/** How long Redis waits for a worker whose lease is in doubt. */
const GRACE_MS = Math.min(2000, leaseMs);
/** A run gives up at these shares of the lease and of the grace, so that it has stopped before a successor can start. */
const SAFE_SHARES = { lease: 0.8, grace: 0.6 };

// The handlers' thread has a connection too, and reports every outage.
const ignore = (): void => undefined;
const redis = new RedisConnection(settings, { error: ignore, warn: ignore, info: ignore });
const channel = presenceChannelOf(settings.prefix, worker);
const leases = Object.entries(buffers).map(([controller, buffer]) => ({
  keys: keySpaceOf(settings.prefix, controller),
  state: new LeaseState(buffer),
  renewing: false,
}));
const listening = new WeakMap<Redis, Promise<void>>();

/** Lets Redis watch this connection, if it is a direct one and the user has the rights. */
async function listenOn(node: Redis): Promise<void> {
  node.once('close', () => listening.delete(node));
  const seenAs = /\baddr=\[?(\S+?)]?:(\d+)/.exec(await node.client('INFO'));
  const { localAddress, localPort } = node.stream;
  if (seenAs?.[1] !== localAddress || Number(seenAs?.[2]) !== localPort) return;
  node.once('close', shortenLeases);
  await node.subscribe(channel).catch(() => node.off('close', shortenLeases));
}

function shortenLeases(): void {
  const latest = monotonicMs() + SAFE_SHARES.grace * GRACE_MS;
  for (const { state } of leases) state.set('validUntil', Math.min(state.get('validUntil'), latest));
  void renewAll();
}

async function renew(lease: (typeof leases)[number]): Promise<void> {
  const { keys, state } = lease;
  const askedAt = monotonicMs();
  const wantedAt = state.get('wantedAt');
  // A handler that never yields must not keep the worker's objects for ever.
  if (lease.renewing || wantedAt === 0 || askedAt - wantedAt > leaseMs) return;
  lease.renewing = true;
  try {
    const kept = await runScript(redis, 'renew', keys, [encode({ worker, leaseMs, graceMs: GRACE_MS, channel })]);
    const isFirst = state.get('validUntil') === 0;
    if (!kept && !isFirst) state.set('regainedAt', monotonicMs());
    state.set('validUntil', askedAt + SAFE_SHARES.lease * leaseMs);
    if (isFirst) parentPort!.postMessage('granted');
  } finally {
    lease.renewing = false;
  }
}

async function renewAll(): Promise<void> {
  await redis.opened;
  const { client } = redis;
  const listened = (client instanceof Cluster ? client.nodes('master') : [client]).map((node) => {
    if (!listening.has(node)) listening.set(node, listenOn(node).catch(ignore));
    return listening.get(node)!;
  });
  // A node that is away must not hold up the leases on the others.
  await Promise.race([Promise.all(listened), setTimeout(RENEW_MS)]);
  // A renewal that fails lets the lease run down, and the next one tries again.
  for (const lease of leases) renew(lease).catch(ignore);
}

// If Redis refuses the login, the handlers' thread says so and ends this one.
redis.opened.then(() => {
  parentPort!.on('message', () => void renewAll());
  setInterval(() => void renewAll(), RENEW_MS);
  // A request to renew may have come while nothing listened.
  void renewAll();
}, ignore);
