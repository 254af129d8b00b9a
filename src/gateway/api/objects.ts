import { keysEndingIn, keysThatAre, type Standing, standingsOf } from '../../queue/standing.ts';
import { parseKey } from '../../resource/object.ts';
import type { Feed } from '../feed.ts';
import type { ObjectList, ObjectQuery, ObjectRow } from './schemas.ts';

/** Names come from the gateway's own watches, so Redis is asked about little more than the page that is shown. */
export async function listObjects(feeds: readonly Feed[], query: ObjectQuery, now: number): Promise<ObjectList> {
  const matches = await Promise.all(feeds.map((feed) => matchesOf(feed, query, now)));
  const groups = [...matches.map(([failing]) => failing), ...matches.map(([, others]) => others)];
  let total = 0;
  const pages = groups.map(async ({ feed, keys }) => {
    const from = query.offset - total;
    total += keys.length;
    const [start, end] = [Math.max(0, from), Math.min(keys.length, from + query.limit)];
    const shown = start < end ? keys.sort().slice(start, end) : [];
    return (await standingsOf(feed.ledger, shown)).map((standing, index) => rowOf(feed, shown[index]!, standing, now));
  });
  return { now, total, objects: (await Promise.all(pages)).flat() };
}

export function rowOf(feed: Feed, key: string, { running, queued, timerAt, last }: Standing, now: number): ObjectRow {
  const nextRunAt = queued ? now : timerAt;
  const states = [
    ['paused', feed.fingerprintOf(key)?.paused],
    ['failing', last?.result === 'failed' || last?.result === 'stalled'],
    ['running', running],
    ['waiting', nextRunAt !== undefined && nextRunAt <= now],
    ['scheduled', nextRunAt !== undefined],
  ] as const;
  const state = states.find(([, holds]) => holds)?.[0] ?? 'idle';
  const { name: controller, resource } = feed.controller;
  return { controller, kind: resource.id, ...parseKey(key), state, running, nextRunAt, last };
}

interface Group {
  feed: Feed;
  keys: string[];
}

async function matchesOf(feed: Feed, query: ObjectQuery, now: number): Promise<[failing: Group, others: Group]> {
  const { ledger } = feed;
  const { state, result, namespace, name } = query;
  const search = query.search?.trim().toLowerCase();
  const [failing, inState, withResult] = await Promise.all([
    keysThatAre(ledger, 'failing', now).then((keys) => new Set(keys)),
    state && state !== 'paused' ? keysThatAre(ledger, state, now).then((keys) => new Set(keys)) : undefined,
    result && keysEndingIn(ledger, result).then((keys) => new Set(keys)),
  ]);
  const groups: [Group, Group] = [
    { feed, keys: [] },
    { feed, keys: [] },
  ];
  for (const watch of feed.reconciledWatches) {
    for (const [key, { paused }] of watch.objects) {
      const excluded =
        (state === 'paused' && !paused) ||
        inState?.has(key) === false ||
        withResult?.has(key) === false ||
        (search && !key.toLowerCase().includes(search)) ||
        (namespace && parseKey(key).namespace !== namespace) ||
        (name && parseKey(key).name !== name);
      if (!excluded) groups[failing.has(key) ? 0 : 1].keys.push(key);
    }
  }
  return groups;
}
