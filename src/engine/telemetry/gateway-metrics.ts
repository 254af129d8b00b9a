import { Gauge, Registry } from '@prometheus-io/client';
import { currentWorkers } from '../../queue/releases.ts';
import type { Gateway } from '../gateway/gateway.ts';
import { hasListed } from '../http/api/sources.ts';

/**
 * The state of the watches and the shared queues, made afresh for each scrape. What is not known is
 * left out, since a zero would tell a scaler that there is no work.
 */
export async function gatewayMetrics(gateway: Gateway): Promise<Registry> {
  const registry = new Registry();
  const gauge = (name: string, help: string, labelNames = ['controller']): Gauge<string> =>
    new Gauge({ name, help, labelNames, registers: [registry] });

  const watchUp = gauge('evenkeel_watch_up', '1 unless a kind that is needed is not being watched.', ['watch']);
  const problems = gateway.problems();
  for (const { name } of gateway.reflectors) watchUp.set({ watch: name }, name in problems ? 0 : 1);

  const depth = gauge('workqueue_depth', 'Objects that wait for a run, in the shared queue.', ['controller', 'name']);
  const demand = gauge('evenkeel_demand', 'Objects that are due or running. Scale workers by this.');
  const objects = gauge('evenkeel_objects', 'Objects of the reconciled kind.');
  const failing = gauge('evenkeel_failing_objects', 'Objects whose last run failed.');
  const scheduled = gauge('evenkeel_scheduled_objects', 'Objects with a timer that is not due yet.');
  const pausedObjects = gauge('evenkeel_paused_objects', 'Objects that are paused by their annotation.');
  const paused = gauge('evenkeel_controller_paused', '1 while the controller is paused.');
  const workers = gauge('evenkeel_workers', 'Workers of the current version that are alive.');
  await Promise.all(
    gateway.handlers.map(async (handler) => {
      const { queue } = handler;
      const controller = handler.controller.name;
      if (hasListed(handler)) {
        const counts = handler.countObjects();
        objects.set({ controller }, counts.objects);
        pausedObjects.set({ controller }, counts.pausedObjects);
      }
      const status = await queue.redis.promptly(() => queue.inspect.status()).catch(() => undefined);
      if (!status) return;
      failing.set({ controller }, status.failing);
      scheduled.set({ controller }, status.scheduled);
      paused.set({ controller }, Number(status.paused));
      // While Redis refuses work, changes wait in the gateways, and workers cannot say that they are alive.
      if (queue.redis.problem) return;
      depth.set({ controller, name: controller }, status.waiting);
      demand.set({ controller }, status.demand);
      workers.set({ controller }, currentWorkers(status.members, status.releases?.current.version).length);
    }),
  );
  return registry;
}
