import { LRUCache } from 'lru-cache';
import type { KubeClient } from '../../../kube/client.ts';
import { Event } from '../../../model/resource/builtin.ts';
import { messageOf } from '../../../model/resource/errors.ts';
import { isNewerVersion, type KubeObject } from '../../../model/resource/object.ts';
import type { EventView, ObjectDetail } from './schemas.ts';
import { readPromptly } from './sources.ts';

type Events = Pick<ObjectDetail, 'events' | 'eventsProblem'>;

/** Those who use the newer API for Events fill in the last three, and the others the three before. */
type StoredEvent = KubeObject<{
  type?: string;
  reason?: string;
  message?: string;
  count?: number;
  lastTimestamp?: string | null;
  source?: { component?: string };
  series?: { count?: number; lastObservedTime?: string };
  eventTime?: string | null;
  reportingComponent?: string;
}>;

/** To find one object's Events, the API server reads all of the namespace's. An open page must not ask at each poll. */
const answers = new WeakMap<KubeClient, LRUCache<string, Promise<Events>>>();

/** Newest first. `moment` changes when the object has run, which may have added one. */
export function eventsOf(
  kube: KubeClient,
  { uid, namespace = 'default' }: { uid: string | undefined; namespace?: string | undefined },
  moment: unknown,
): Promise<Events> {
  if (!uid)
    return Promise.resolve({ events: [], eventsProblem: 'Its UID is not known, so its Events cannot be found.' });
  if (!answers.has(kube)) answers.set(kube, new LRUCache({ max: 100, ttl: 10_000 }));
  const lately = answers.get(kube)!;
  const id = `${uid} ${String(moment)}`;
  const selection = { namespace, fields: { 'involvedObject.uid': uid } };
  const read = (): Promise<Events> =>
    readPromptly(kube, (client) => client.list(Event, selection)).then(
      (stored) => ({ events: merged(stored) }),
      (error: unknown) => {
        lately.delete(id);
        return { events: [], eventsProblem: `The Events cannot be read. ${messageOf(error)}` };
      },
    );
  const events = lately.get(id) ?? read();
  lately.set(id, events, { noUpdateTTL: true });
  return events;
}

/** Events that say the same are one. Their times are whole seconds, so their versions put them in order. */
function merged(stored: StoredEvent[]): EventView[] {
  const views = stored
    .toSorted((a, b) => (isNewerVersion(a.metadata.resourceVersion, b.metadata.resourceVersion) ? -1 : 1))
    .map(({ type = 'Normal', reason, message, series, ...event }) => ({
      type,
      reason,
      message,
      from: event.source?.component || event.reportingComponent || undefined,
      count: Math.max(1, series?.count ?? event.count ?? 1),
      at: Date.parse(
        series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? event.metadata.creationTimestamp,
      ),
    }));
  const groups = Map.groupBy(views, ({ type, reason, message, from }) => JSON.stringify([type, reason, message, from]));
  return [...groups.values()].map((same) => ({ ...same[0]!, count: same.reduce((sum, { count }) => sum + count, 0) }));
}
