import type { FastifyPluginAsync } from 'fastify';
import { z } from 'zod';
import type { PushedEvent } from '../../../model/controller/pushed-events.ts';
import type { Access } from '../auth.ts';
import type { WorkQueue } from '../../../queue/work-queue.ts';
import type { Request } from '../../../queue/records.ts';
import { describeIssues } from '../../../model/resource/errors.ts';
import { keyOf, type ObjectName, plausibleName } from '../../../model/resource/object.ts';
import { type CallEnvironment, HandlerCall } from '../../gateway/handler-call.ts';
import { BadRequest, MAX_BODY_BYTES } from '../json-body.ts';
import { eventsIn } from './decode.ts';
import { mentionIn, type Wake, wakesFor } from './object-events.ts';

export interface EventOptions extends Omit<CallEnvironment, 'controller' | 'settings' | 'now'> {
  controllers: readonly (Pick<CallEnvironment, 'controller' | 'settings' | 'now'> & { queue: WorkQueue })[];
  access: Access;
  /** Whether Redis is there, and has been found to be this cluster's. */
  queueIsOpen(): boolean;
}

/** For all the mapping of one request. */
const MAPPING_MS = 10_000;
/** A request that Redis has not confirmed by then may still arrive. The sender repeats it, and the two merge. */
const STORING_MS = 5000;

/** `POST /events`. A request is all checked and mapped before any of it is queued. */
export const eventRoute: FastifyPluginAsync<EventOptions> = async (server, options) => {
  server.removeAllContentTypeParsers();
  server.addContentTypeParser('*', { parseAs: 'buffer' }, async (_: unknown, body: Buffer) => body);

  const route = { onRequest: options.access.require('act'), bodyLimit: MAX_BODY_BYTES };
  server.post<{ Body: Buffer | undefined }>('/events', route, async ({ headers, body = Buffer.alloc(0) }, reply) => {
    const events = eventsIn(headers, body);
    const unavailable = (message: string): unknown => reply.code(503).header('retry-after', 1).send({ message });
    const away = 'The queue cannot be reached. Send the event again';
    if (!options.queueIsOpen()) return unavailable(away);

    const requests = await requestsFor(events, options);
    if (typeof requests === 'string') return unavailable(requests);
    const stored = Promise.withResolvers<boolean>();
    const timer = setTimeout(stored.resolve, STORING_MS, false);
    Promise.all(requests.map(([queue, request]) => queue.request(request))).then(
      () => stored.resolve(true),
      () => stored.resolve(false),
    );
    if (!(await stored.promise.finally(() => clearTimeout(timer)))) return unavailable(away);
    return reply.code(202).send({ events: events.length, queued: requests.length });
  });
};

/** Or why a controller could not map an event. */
async function requestsFor(events: PushedEvent[], options: EventOptions): Promise<[WorkQueue, Request][] | string> {
  const { kube, namespaces, log } = options;
  const deadline = performance.now() + MAPPING_MS;
  const requests: [WorkQueue, Request][] = [];
  for (const event of events) {
    const mention = mentionIn(event);
    for (const { controller, settings, queue, now } of options.controllers) {
      const wakes: Wake[] = mention ? wakesFor(controller, mention) : [];
      if (controller.events && Object.hasOwn(controller.events, event.type)) {
        const ctx = new HandlerCall({ controller, settings, kube, namespaces, log, now }, undefined);
        ctx.saw({ id: mention?.id ?? '' }, event.data as object);
        try {
          const leftMs = Math.max(0, Math.round(deadline - performance.now()));
          const names = await ctx.within(leftMs, () => controller.events![event.type]!(event, ctx));
          for (const name of [names ?? []].flat() as ObjectName[]) wakes.push({ name, cause: {} });
        } catch (error) {
          if (!(error instanceof z.ZodError)) return ctx.failure(`The mapping of ${event.type}`, error);
          throw new BadRequest(ctx.masked(`This is not a valid ${event.type}. ${describeIssues(error)}`));
        }
      }
      for (const { name: target, cause } of wakes) {
        const name = plausibleName(controller.resource.scope === 'Namespaced', target);
        if (!name)
          throw new BadRequest(
            `An event of type ${event.type} gives no valid name for a ${controller.resource.kind}, or no namespace`,
          );
        if (name.namespace && namespaces && !namespaces.includes(name.namespace)) continue;
        requests.push([queue, { key: keyOf(name), cause: { ...cause, type: 'event', by: event.type } }]);
      }
    }
  }
  return requests;
}
