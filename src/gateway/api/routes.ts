import type { FastifyInstance } from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import { z } from 'zod';
import manifest from '../../../package.json' with { type: 'json' };
import { ActivityReader } from '../../queue/activity.ts';
import { keysThatAre } from '../../queue/standing.ts';
import { clockOf, promptly, RedisAwayError } from '../../queue/survey.ts';
import { keyOf, parseKey } from '../../resource/object.ts';
import { PAUSED_ANNOTATION } from '../../resource/ownership.ts';
import type { Feed } from '../feed.ts';
import { detailOf } from './detail.ts';
import type { ApiOptions } from './mount.ts';
import { listObjects } from './objects.ts';
import { overviewOf } from './overview.ts';
import * as schemas from './schemas.ts';
import { NO_NAMESPACE, shortKind } from './wording.ts';

const CONTROLLER = '/api/controllers/:controller';
const OBJECT = `${CONTROLLER}/objects/:namespace/:name`;

const controllerParams = z.object({ controller: z.string() });
const objectParams = controllerParams.extend({
  namespace: z.string().describe(`"${NO_NAMESPACE}" for a cluster-scoped object.`),
  name: z.string(),
});

class NotFoundError extends Error {
  readonly statusCode = 404;
}

function answers<Schema>(schema: Schema): { 200: Schema; default: typeof schemas.refusal } {
  return { 200: schema, default: schemas.refusal };
}

export function addReadRoutes(server: FastifyInstance, { gateway, kube, redis, access }: ApiOptions): void {
  const api = server.withTypeProvider<ZodTypeProvider>();
  const readers = new Map(gateway.feeds.map((feed) => [feed, new ActivityReader(feed.ledger)]));

  api.get(
    '/api/session',
    { schema: { summary: 'What this token may do', response: answers(schemas.session) } },
    (request) => ({ right: access.rightOf(request)!, version: manifest.version }),
  );
  api.get(
    '/api/controllers',
    { schema: { summary: 'Problems, queues, processes and watches', response: answers(schemas.overview) } },
    () => promptly(redis, () => overviewOf(gateway, redis)),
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
      const reader = readers.get(feedNamed(gateway.feeds, params.controller))!;
      return promptly(redis, async () => ({ points: await reader.points(await clockOf(redis)) }));
    },
  );
  api.get(
    '/api/objects',
    { schema: { summary: 'Search objects', querystring: schemas.objectQuery, response: answers(schemas.objectList) } },
    ({ query }) => {
      const feeds = query.controller ? [feedNamed(gateway.feeds, query.controller)] : gateway.feeds;
      return promptly(redis, async () => listObjects(feeds, query, await clockOf(redis)));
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
    ({ params }) => detailOf(gateway, kube, ...objectNamed(gateway.feeds, params)),
  );
}

export function addActionRoutes(server: FastifyInstance, { gateway, kube, redis, log }: ApiOptions): void {
  const api = server.withTypeProvider<ZodTypeProvider>();
  const run = async ({ ledger }: Feed, keys: string[]): Promise<schemas.Queued> => {
    await Promise.all(keys.map((key) => ledger.request({ key, cause: { type: 'manual', verify: true } })));
    return { queued: keys.length };
  };
  api.addHook('onResponse', async ({ method, url }, { statusCode }) => {
    if (method === 'POST' && statusCode === 200) log.info({ action: url }, 'An action was taken through the API');
  });

  api.post(
    `${OBJECT}/requeue`,
    { schema: { summary: 'Run an object now', params: objectParams, response: answers(schemas.queued) } },
    ({ params }) => {
      const [feed, key] = objectNamed(gateway.feeds, params);
      return promptly(redis, () => run(feed, [key]));
    },
  );
  api.post(
    `${CONTROLLER}/retry`,
    {
      schema: { summary: 'Run every failing object now', params: controllerParams, response: answers(schemas.queued) },
    },
    ({ params }) => {
      const feed = feedNamed(gateway.feeds, params.controller);
      return promptly(redis, async () => run(feed, await keysThatAre(feed.ledger, 'failing', await clockOf(redis))));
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
        const [feed, key] = objectNamed(gateway.feeds, params);
        const annotations = { [PAUSED_ANNOTATION]: paused ? 'true' : null };
        await kube.patch(feed.controller.resource, parseKey(key), { metadata: { annotations } });
        return { paused };
      },
    );
    api.post(
      `${CONTROLLER}/${verb.toLowerCase()}`,
      { schema: { summary: `${verb} a controller`, params: controllerParams, response } },
      async ({ params }) => {
        const { controller, ledger } = feedNamed(gateway.feeds, params.controller);
        const state = await gateway.pauses.set(controller.name, paused);
        // It is on record, and gateways tell Redis as soon as that is back.
        await promptly(redis, () => ledger.pause(state)).catch((error: unknown) => {
          if (!(error instanceof RedisAwayError)) throw error;
        });
        return { paused };
      },
    );
  }
}

function feedNamed(feeds: readonly Feed[], name: string): Feed {
  const feed = feeds.find(({ controller }) => controller.name === name);
  if (feed) return feed;
  const known = feeds.map(({ controller }) => controller.name).join(', ');
  throw new NotFoundError(`This gateway has no controller "${name}". It has: ${known}.`);
}

/** Only what the gateway watches, so that the API reaches no further than the controllers do. */
function objectNamed(feeds: readonly Feed[], params: z.output<typeof objectParams>): [Feed, key: string] {
  const { controller, namespace, name } = params;
  const feed = feedNamed(feeds, controller);
  const key = keyOf({ name, namespace: namespace === NO_NAMESPACE ? undefined : namespace });
  if (feed.fingerprintOf(key)) return [feed, key];
  throw new NotFoundError(`This gateway sees no ${shortKind(feed.controller.resource.id)} ${key}.`);
}
