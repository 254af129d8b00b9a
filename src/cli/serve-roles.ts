import { flushCompileCache } from 'node:module';
import { setTimeout } from 'node:timers/promises';
import { untilIdle } from '../queue/idle.ts';
import type { Member } from '../queue/records.ts';
import { framesOf, ReconcileError, SetupError } from '../resource/errors.ts';
import { Engine } from '../runtime/engine.ts';
import { keepHeapSmall } from '../runtime/heap.ts';
import { createLogger } from '../runtime/logger.ts';
import type { Valkey } from '../sandbox/valkey.ts';
import { loadControllers } from './load.ts';
import type { RoleFlags } from './roles.ts';
import { stopRequested } from './signals.ts';
import { webhooksFrom } from './webhook-flags.ts';

const FIRST_RUNS_MS = 30;
const LATEST_SERVER_MS = 250;

/** The work of `run`, `gateway` and `worker`: starts the engine, and stops it in order when asked to. */
export async function serveRoles(
  names: string[],
  roles: Member['role'][],
  flags: RoleFlags,
  portIsDefault: boolean,
): Promise<void> {
  const { env } = process;
  keepHeapSmall();
  const stopped = stopRequested();
  const { controllers, codeVersion } = await loadControllers(names);
  const log = await createLogger({ level: flags.logLevel, format: flags.logFormat });
  // One handler's missing `await` must not end every run. No masker knows this error, so its message is left out.
  process.on('unhandledRejection', (error) => {
    const reason = error instanceof ReconcileError ? error.reason : undefined;
    log.error({ reason, stack: framesOf(error) }, 'A promise failed that nothing awaited. A handler may lack an await');
  });
  let valkey: Valkey | undefined;
  let engine: Engine | undefined;
  try {
    if (!env.REDIS_URL) valkey = await privateValkey(roles);
    engine = await Engine.create({
      controllers,
      codeVersion,
      roles,
      env,
      kubeconfig: env.KUBECONFIG,
      redis: {
        url: valkey?.url ?? env.REDIS_URL!,
        prefix: flags.redisPrefix,
        caFile: env.REDIS_CA_FILE || undefined,
        sentinelPassword: env.REDIS_SENTINEL_PASSWORD || undefined,
      },
      namespaces: flags.namespace,
      webhooks: webhooksFrom(flags),
      leaseMs: flags.lease ?? 0,
      log,
    });
    const starting = engine.start();
    const workerOnly = !roles.includes('gateway');
    // A worker's server is only for probes, and loading it would hold up the first runs.
    if (workerOnly) await Promise.race([starting.then(() => setTimeout(FIRST_RUNS_MS)), setTimeout(LATEST_SERVER_MS)]);
    // Several workers on one machine should not each need a flag.
    const serving = engine.serve(flags, { orAnyPort: workerOnly && portIsDefault });
    const announced = serving.then((url) => {
      log.info({ url, roles, controllers: controllers.map(({ name }) => name) }, 'Listening');
      if (engine!.gateway) log.info(`The dashboard is at ${engine!.access.signInLink(url)}`);
    });
    await Promise.race([stopped, Promise.all([starting, announced])]);
    // Node would write it only at a clean exit, and it is a restart after a crash that should be quick.
    flushCompileCache();
    const ledgers = engine.controllers.map(({ ledger }) => ledger);
    await (flags.exitWhenIdle ? Promise.race([stopped, untilIdle(ledgers, flags.idleFor!)]) : stopped);
    log.info('Stopping');
  } finally {
    await engine?.stop(flags.shutdownGrace);
    await valkey?.stop();
  }
}

async function privateValkey(roles: Member['role'][]): Promise<Valkey> {
  if (roles.length === 1) {
    throw new SetupError(
      `A ${roles[0]} needs the Redis that it shares with the others. Set REDIS_URL, or use "evenkeel run".`,
    );
  }
  return (await import('../sandbox/valkey.ts')).startValkey();
}
