import type { FastifyInstance } from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import { z } from 'zod';
import manifest from '../../../../package.json' with { type: 'json' };
import { ActivityReader } from '../../../queue/activity.ts';
import { rollBack } from '../../../queue/releases.ts';
import { keyOf, parseKey } from '../../../model/resource/object.ts';
import { PAUSED_ANNOTATION } from '../../../model/resource/ownership.ts';
import type { EventHandler } from '../../gateway/event-handler.ts';
import { detailOf } from './detail.ts';
import { failingKeys } from './filters.ts';
import type { ApiOptions } from './mount.ts';
import { listObjects } from './objects.ts';
import { Overviews } from './overview.ts';
import { hasFailed } from './row.ts';
import * as schemas from './schemas.ts';
import { fromRedis, hasListed, Refusal, writePromptly, writeToRedis } from './sources.ts';
import { NO_NAMESPACE, shortKind, unlistedText } from './wording.ts';

const CONTROLLER = '/api/controllers/:controller';
const OBJECT = `${CONTROLLER}/objects/:namespace/:name`;

/** Each such step of a retry must be answered promptly, where the whole may take long. */
const REQUESTS_AT_ONCE = 2000;

const controllerParams = z.object({ controller: z.string() });
const objectParams = controllerParams.extend({
  namespace: z.string().describe(`"${NO_NAMESPACE}" for a cluster-scoped object.`),
  name: z.string(),
});

function answers<Schema>(schema: Schema): { 200: Schema; default: typeof schemas.refusal } {
  return { 200: schema, default: schemas.refusal };
}

export function addReadRoutes(server: FastifyInstance, options: ApiOptions): void {
  const { gateway, kube, redis, access } = options;
  const overviews = new Overviews(options);
  const api = server.withTypeProvider<ZodTypeProvider>();
  const readers = new Map(gateway.handlers.map((handler) => [handler, new ActivityReader(handler.queue)]));

  api.get(
    '/api/session',
    { schema: { summary: 'What this token may do', response: answers(schemas.session) } },
    (request) => ({ right: access.rightOf(request)!, version: manifest.version }),
  );
  api.get(
    '/api/controllers',
    { schema: { summary: 'The queues, for scalers. It fails without Redis', response: answers(schemas.queues) } },
    () => overviews.ofQueues(),
  );
  api.get(
    '/api/overview',
    {
      schema: {
        summary: 'Problems, queues, processes and watches. What is not known is left out',
        querystring: schemas.overviewQuery,
        response: answers(schemas.overview),
      },
    },
    ({ query }) => overviews.ofEverything(query.wait === true),
  );
  api.get(
    `${CONTROLLER}/activity`,
    {
      schema: {
        summary: 'Rate, queue wait and run time over the last ten minutes',
        params: controllerParams,
        response: answers(schemas.activity),
      },
    },
    ({ params }) => {
      const reader = readers.get(handlerNamed(gateway.handlers, params.controller))!;
      return redis.promptly(async () => ({ points: await reader.points(await redis.now()) }));
    },
  );
  api.get(
    '/api/objects',
    { schema: { summary: 'Search objects', querystring: schemas.objectQuery, response: answers(schemas.objectList) } },
    ({ query }) => {
      const handlers = query.controller ? [handlerNamed(gateway.handlers, query.controller)] : gateway.handlers;
      return listObjects(redis, handlers, query);
    },
  );
  api.get(
    OBJECT,
    {
      schema: {
        summary: 'Why an object ran, and what it waits for',
        params: objectParams,
        response: answers(schemas.objectDetail),
      },
    },
    async ({ params }) => detailOf(gateway, kube, ...(await objectNamed(gateway.handlers, params))),
  );
}

export function addActionRoutes(server: FastifyInstance, { gateway, kube, redis, log }: ApiOptions): void {
  const api = server.withTypeProvider<ZodTypeProvider>();
  const run = async ({ queue }: EventHandler, keys: string[]): Promise<schemas.Queued> => {
    const request = (key: string): Promise<void> => queue.request({ key, cause: { type: 'manual', verify: true } });
    for (let start = 0; start < keys.length; start += REQUESTS_AT_ONCE)
      await writeToRedis(redis, () => Promise.all(keys.slice(start, start + REQUESTS_AT_ONCE).map(request)));
    return { queued: keys.length };
  };
  api.addHook('onResponse', async ({ method, url }, { statusCode }) => {
    if (method === 'POST' && statusCode === 200) log.info({ action: url }, 'An action was taken through the API');
  });

  api.post(
    `${OBJECT}/requeue`,
    { schema: { summary: 'Run an object now', params: objectParams, response: answers(schemas.queued) } },
    async ({ params }) => {
      const [handler, key] = await objectNamed(gateway.handlers, params);
      return run(handler, [key]);
    },
  );
  api.post(
    `${CONTROLLER}/retry`,
    {
      schema: {
        summary: 'Run the failing objects that pass the filters now',
        params: controllerParams,
        querystring: schemas.objectFilter,
        response: answers(schemas.queued),
      },
    },
    async ({ params, query }) => {
      const handler = handlerNamed(gateway.handlers, params.controller);
      return run(handler, await failingKeys(handler, query));
    },
  );
  api.post(
    `${CONTROLLER}/requeue`,
    {
      schema: { summary: 'Run every object, as backlog', params: controllerParams, response: answers(schemas.queued) },
    },
    async ({ params }) => {
      const handler = handlerNamed(gateway.handlers, params.controller);
      requireListed(handler);
      // The pass itself takes a while, and should not be promised while Redis is away.
      await redis.promptly(() => redis.now());
      handler.outbox.resync('verify');
      return { queued: handler.countObjects().objects };
    },
  );
  api.post(
    `${CONTROLLER}/rollback`,
    {
      schema: {
        summary: 'Let an earlier version of the code and settings run again',
        params: controllerParams,
        querystring: schemas.rollbackQuery,
        response: answers(schemas.rollback),
      },
    },
    async ({ params, query }) => {
      const { queue } = handlerNamed(gateway.handlers, params.controller);
      const versions = await writeToRedis(redis, () => rollBack(queue, query.to));
      if (versions) return versions;
      throw new Refusal(
        404,
        `Controller ${queue.name} has had no earlier version${query.to ? ` that starts with "${query.to}"` : ''}.`,
      );
    },
  );
  for (const [verb, paused] of [
    ['Pause', true],
    ['Resume', false],
  ] as const) {
    const response = answers(schemas.pauseResult);
    api.post(
      `${OBJECT}/${verb.toLowerCase()}`,
      { schema: { summary: `${verb} an object`, params: objectParams, response } },
      async ({ params }) => {
        const [handler, key] = await objectNamed(gateway.handlers, params);
        if (handler.controller.resource.inMemory)
          throw new Refusal(400, `A task has no object to annotate. ${verb} the controller ${params.controller}.`);
        const annotations = { [PAUSED_ANNOTATION]: paused ? 'true' : null };
        await writePromptly(kube, () =>
          kube.patch(handler.controller.resource, parseKey(key), { metadata: { annotations } }),
        );
        return { paused };
      },
    );
    api.post(
      `${CONTROLLER}/${verb.toLowerCase()}`,
      { schema: { summary: `${verb} a controller`, params: controllerParams, response } },
      async ({ params }) => {
        const { controller, queue } = handlerNamed(gateway.handlers, params.controller);
        const state = await writePromptly(kube, () => gateway.pauses.set(controller.name, paused));
        // If Redis is away, the pause is still on record, and gateways tell Redis as soon as it is back.
        await fromRedis(redis, () => queue.pause(state));
        return { paused };
      },
    );
  }
}

function handlerNamed(handlers: readonly EventHandler[], name: string): EventHandler {
  const handler = handlers.find(({ controller }) => controller.name === name);
  if (handler) return handler;
  const known = handlers.map(({ controller }) => controller.name).join(', ');
  throw new Refusal(404, `This gateway has no controller "${name}". It has: ${known}.`);
}

/** Only what the gateway watches or the controller fails on, so that the API reaches no further than the controllers do. */
async function objectNamed(
  handlers: readonly EventHandler[],
  params: z.output<typeof objectParams>,
): Promise<[EventHandler, key: string]> {
  const { controller, namespace, name } = params;
  const handler = handlerNamed(handlers, controller);
  const key = keyOf({ name, namespace: namespace === NO_NAMESPACE ? undefined : namespace });
  if (handler.fingerprintOf(key)) return [handler, key];
  const { redis, inspect } = handler.queue;
  const { value: state } = await fromRedis(redis, () => inspect.stateOf(key));
  if (state?.last && hasFailed(state.last)) return [handler, key];
  requireListed(handler);
  const { id, selector } = handler.controller.resource;
  throw new Refusal(
    404,
    `This gateway sees no ${shortKind(id)} ${key}${selector ? ` in the selection of ${controller}` : ''}.`,
  );
}

function requireListed(handler: EventHandler): void {
  if (!hasListed(handler)) throw new Refusal(503, unlistedText([handler.controller.name]));
}
