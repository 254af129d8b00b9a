import quickselect from 'quickselect';
import { RedisAwayError, type RedisConnection } from '../../../queue/connection.ts';
import type { EventHandler } from '../../gateway/event-handler.ts';
import { matchesOf, needsRedis } from './filters.ts';
import { rowOf } from './row.ts';
import type { ObjectList, ObjectQuery, ObjectRow } from './schemas.ts';
import { hasListed } from './sources.ts';

/** Names come from the gateway's own watches, so they can be searched without Redis. */
export async function listObjects(
  redis: RedisConnection,
  handlers: readonly EventHandler[],
  query: ObjectQuery,
): Promise<ObjectList> {
  const unlisted = handlers.filter((handler) => !hasListed(handler)).map(({ controller }) => controller.name);
  const page = await redis
    .promptly(() => redis.now())
    .then((now) => pageOf(handlers, query, now, true))
    .catch((error: unknown) => {
      if (!(error instanceof RedisAwayError) || needsRedis(query)) throw error;
      return pageOf(handlers, query, Date.now(), false);
    });
  return { ...page, unlisted: unlisted.length > 0 ? unlisted : undefined };
}

async function pageOf(
  handlers: readonly EventHandler[],
  query: ObjectQuery,
  now: number,
  hasRedis: boolean,
): Promise<ObjectList> {
  const matches = await Promise.all(handlers.map((handler) => matchesOf(handler, query, now, hasRedis)));
  let total = 0;
  const pages = (['failing', 'others'] as const).flatMap((group) =>
    handlers.map(async (handler, index): Promise<ObjectRow[]> => {
      const keys = matches[index]![group];
      const from = query.offset - total;
      total += keys.length;
      const shown = sortedSlice(keys, Math.max(0, from), Math.min(keys.length, from + query.limit));
      const { redis, inspect } = handler.queue;
      const states = hasRedis ? await redis.promptly(() => Promise.all(shown.map((key) => inspect.stateOf(key)))) : [];
      return shown.map((key, place) => rowOf(handler, key, states[place], now));
    }),
  );
  return { now, total, objects: (await Promise.all(pages)).flat() };
}

/** Sorts only what is shown. It rearranges `keys`. */
function sortedSlice(keys: string[], start: number, end: number): string[] {
  if (start >= end) return [];
  quickselect(keys, start);
  quickselect(keys, end - 1, start);
  return keys.slice(start, end).sort();
}
