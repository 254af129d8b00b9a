import { done, findCondition, type Outcome, reportReady, type Result, waiting } from 'evenkeel';
import type { DnsZone, ZoneFields } from './cloud/zone-api.ts';
import type { ZoneObject, ZoneStatus } from './resources.ts';

/** The reason of a Zone that has stopped updating its zone, because something else keeps undoing the updates. */
export const EXTERNAL_CONFLICT = 'ExternalConflict';

/** The reasons for waiting that get no Warning Event. */
const ROUTINE_REASONS = ['Pending', 'Deleting'];

export function readinessOf({ status, action }: DnsZone): Result {
  if (action === 'DELETE') return waiting({ reason: 'Deleting', message: 'Designate is deleting the zone.' });
  if (status === 'ACTIVE') return done({ reason: 'Synced' });
  if (status === 'ERROR') {
    return waiting({ reason: 'ZoneError', message: 'Designate could not bring the zone to its name servers.' });
  }
  return waiting({ reason: 'Pending', message: 'Designate is bringing the zone to its name servers.' });
}

export function statusOf(zone: DnsZone): Pick<ZoneStatus, 'zoneId' | 'serial' | 'state'> {
  return { zoneId: zone.id, serial: zone.serial ?? undefined, state: zone.status };
}

/** The fields in which the zone differs from the spec. Fields that the spec leaves out are not compared. */
export function driftOf({ ttl, email, description }: ZoneObject['spec'], zone: DnsZone): ZoneFields | undefined {
  const drift = {
    ...(ttl !== undefined && ttl !== zone.ttl && { ttl }),
    ...(email !== undefined && email !== zone.email && { email }),
    ...(description !== undefined && description !== (zone.description ?? '') && { description }),
  };
  return Object.keys(drift).length ? drift : undefined;
}

/**
 * Adds a requeue to a wait. Designate usually takes about a second, so the delay starts short and grows with the time
 * waited.
 */
export function withRequeue(result: Result, zone: { status?: ZoneStatus }): Result {
  if (result.type === 'done') return result;
  const ready = findCondition(zone, 'Ready');
  const since = ready?.status === 'False' && ready.lastTransitionTime;
  const waitedMs = since ? Date.now() - Date.parse(since) : 0;
  return { ...result, requeueAfterMs: Math.ceil(Math.min(Math.max(waitedMs / 4, 500), 15_000)) };
}

/** The usual `Ready` condition, and a Warning also on entering a wait that is not routine. */
export const reportSync: typeof reportReady = (outcome: Outcome, ctx, object) => {
  const { type, reason, message } = outcome;
  if (type === 'waiting' && !ROUTINE_REASONS.includes(reason) && findCondition(ctx, 'Ready')?.reason !== reason) {
    ctx.event({ type: 'Warning', reason, message });
  }
  reportReady(outcome, ctx, object);
};
