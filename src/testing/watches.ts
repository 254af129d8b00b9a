// Whether the gateways in this process have passed on what the API server holds.
import type { Engine } from '../engine/engine.ts';
import type { EventHandler } from '../engine/gateway/event-handler.ts';
import type { Reflector } from '../engine/gateway/reflector.ts';
import type { KubeClient } from '../kube/client.ts';
import { isNewerVersion, keyOf } from '../model/resource/object.ts';
import { until, type WaitOptions } from './wait.ts';

export function isRunning(engine: Engine): boolean {
  return !engine.problems().process?.state;
}

/** The keys of the objects of which the reflector has yet to see the latest change. */
export async function keysBehind(kube: KubeClient, reflector: Reflector): Promise<Set<string>> {
  const { kind, namespace, basis } = reflector;
  if (basis !== 'list' || kind.inMemory) return new Set();
  const stored = await kube.list(kind, { namespace, within: kind.selector, metadataOnly: true });
  const versions = new Map(stored.map(({ metadata }) => [keyOf(metadata), metadata.resourceVersion]));
  const differs = (key: string): boolean => {
    const [version, seen] = [versions.get(key), reflector.objects.get(key)];
    return !version || !seen || isNewerVersion(version, seen.version);
  };
  return new Set([...versions.keys(), ...reflector.objects.keys()].filter(differs));
}

/** Waits until every change that was stored before this call has reached the queue, except through a watch that is failing. */
export async function caughtUp(kube: KubeClient, handler: EventHandler, options?: WaitOptions): Promise<void> {
  await Promise.all(handler.reflectors.map((reflector) => watchCaughtUp(kube, reflector, options)));
  await until(
    () => hasDelivered(handler),
    () => `Changes are still on their way to ${handler.controller.name}.`,
    options,
  );
}

/** A gateway's first pass over the objects would otherwise add a run to any that a test creates at once. */
export async function firstPassOf(engine: Engine): Promise<void> {
  const isHindered = (): boolean => {
    const { process, redis, watches } = engine.problems();
    return Object.values({ ...process, ...redis, ...watches }).some((problem) => problem !== 'listing');
  };
  for (const handler of engine.gateway?.handlers ?? []) {
    await until(
      () => isHindered() || hasDelivered(handler),
      () => `The gateway has not queued the objects of ${handler.controller.name}.`,
      { timeoutMs: 120_000 },
    );
  }
}

/** Other tests may go on writing, so each object has to be current only once, and not all of them at one moment. */
async function watchCaughtUp(kube: KubeClient, reflector: Reflector, options: WaitOptions | undefined): Promise<void> {
  let awaited: Set<string> | undefined;
  const probe = async (): Promise<boolean> => {
    if (reflector.state.phase !== 'watching') return reflector.state.phase !== 'listing';
    // The kind can be listed no longer if its CRD has just gone, or its conversion webhook is down.
    const behind = await keysBehind(kube, reflector).catch(() => new Set<string>());
    awaited = awaited?.intersection(behind) ?? behind;
    return awaited.size === 0;
  };
  await until(probe, () => `The watch of ${reflector.name} is behind.`, options);
}

/** A pass over the objects does not end until the runs under way do, and the test itself may be holding those. */
async function hasDelivered({ outbox, queue, reflectors }: EventHandler): Promise<boolean> {
  if (outbox.drained) return true;
  if (outbox.isSending || reflectors.some(({ basis }) => basis === 'nothing')) return false;
  return (await queue.inspect.status()).running > 0;
}
