// Updates a zone that differs from its Zone. A zone has no field in which to mark who manages it, so another install
// that declares the same domain shows only as a difference that comes back after each update.
import { findCondition, type KubeObject, type Result, waiting } from 'evenkeel';
import type { DnsZone, ZoneApi, ZoneFields } from './cloud/zone-api.ts';
import type { ZoneContext } from './relations.ts';
import type { ZoneObject, ZoneStatus } from './resources.ts';
import { driftOf, EXTERNAL_CONFLICT, readinessOf, statusOf, withRequeue } from './zone-state.ts';

type Updates = NonNullable<ZoneStatus['updates']>;

const MINUTE_MS = 60_000;
/** Another install undoes an update within one poll, and the next poll here sees that. This allows for slow polls. */
const SUCCESSION_MS = 2 * MINUTE_MS;
/** An edit of the spec and two repairs. People seldom undo a change more often than that. */
const UPDATES_BEFORE_WAITING = 3;
/** Longer than `SUCCESSION_MS`, so that the other install never waits too, and the zone keeps one install's values. */
const FIRST_WAIT_MS = 5 * MINUTE_MS;
const LONGEST_WAIT_MS = 24 * 60 * MINUTE_MS;

/** Brings the zone in line with the spec, unless something else keeps undoing that. */
export async function sync(zone: ZoneObject, found: DnsZone, api: ZoneApi, ctx: ZoneContext): Promise<Result> {
  const drift = found.action !== 'DELETE' && driftOf(zone.spec, found);
  if (!drift) {
    delete ctx.status.updates?.retryAt;
    return withRequeue(readinessOf(found), zone);
  }

  const { updates, wait } = planUpdate(zone, valuesOf(found, drift), ctx);
  if (wait) return wait;
  const updated = await ctx.effect(`update zone ${found.name}`, () => api.update(found.id, drift));
  Object.assign(ctx.status, statusOf(updated), { updates });
  const ready = findCondition(zone, 'Ready');
  const { generation } = updates;
  const wasInLine = ready?.status === 'True' && ready.observedGeneration === generation;
  if (wasInLine || zone.status?.updates?.generation === generation) {
    const message = `Something else had set ${valuesOf(found, drift)} in Designate. That is undone.`;
    ctx.event({ type: 'Warning', reason: 'DriftRepaired', message });
  }
  return withRequeue(readinessOf(updated), zone);
}

/** The status to store after one more update, or else the wait to end the run with. `values` are those that came back. */
export function planUpdate(
  { metadata: { generation = 1 } }: KubeObject,
  values: string,
  { status, now }: { status: { updates?: Updates }; now: () => Date },
): { updates: Updates; wait?: Result } {
  const last = status.updates?.generation === generation ? status.updates : undefined;
  const updates = nextUpdates(last, generation, now().getTime());
  if (!updates.retryAt) return { updates };
  status.updates = updates;
  const message =
    `Something else, such as another install, keeps setting ${values}. ` +
    `Declare it in one place, or give both the same values. The next try is at ${updates.retryAt}.`;
  const requeueAfter = Math.max(Date.parse(updates.retryAt) - now().getTime(), 1);
  return { updates, wait: waiting({ reason: EXTERNAL_CONFLICT, message, requeueAfter }) };
}

/** What to record when the zone differs. With `retryAt`, the zone is not to be updated yet. */
export function nextUpdates(last: Updates | undefined, generation: number, now: number): Updates {
  const isRepeat = last && (last.retryAt !== undefined || now - Date.parse(last.lastAt) < SUCCESSION_MS);
  if (isRepeat && last.count >= UPDATES_BEFORE_WAITING) {
    const waitMs = Math.min(FIRST_WAIT_MS * 2 ** (last.count - UPDATES_BEFORE_WAITING), LONGEST_WAIT_MS);
    const retryAt = last.retryAt ?? new Date(now + waitMs).toISOString();
    if (now < Date.parse(retryAt)) return { ...last, retryAt };
  }
  return { generation, count: isRepeat ? last.count + 1 : 1, lastAt: new Date(now).toISOString() };
}

function valuesOf(zone: DnsZone, drift: ZoneFields): string {
  const fields = Object.keys(drift) as (keyof ZoneFields)[];
  return fields.map((field) => `${field} to ${JSON.stringify(zone[field] ?? '')}`).join(' and ');
}
