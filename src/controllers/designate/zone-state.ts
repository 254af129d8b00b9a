import { isDeepStrictEqual } from 'node:util';
import { type Condition, done, findCondition, type Outcome, reportReady, type Result, waiting } from 'evenkeel';
import type { DnsZone, ZoneFields } from './cloud/zone-api.ts';
import type { ZoneObject, ZoneStatus } from './resources.ts';
import { listedMasters } from './zone-rules.ts';

/** The reason of a Zone or RecordSet that has stopped updating Designate, because something else keeps undoing the updates. */
export const EXTERNAL_CONFLICT = 'ExternalConflict';

/** The reasons for waiting that get no Warning Event. */
const ROUTINE_REASONS = ['Pending', 'ZonePending', 'Deleting'];

export function readinessOf({ status, action }: DnsZone): Result {
  if (action === 'DELETE') return waiting({ reason: 'Deleting', message: 'Designate is deleting the zone.' });
  if (status === 'ACTIVE') return done({ reason: 'Synced' });
  if (status === 'ERROR') {
    return waiting({ reason: 'ZoneError', message: 'Designate could not bring the zone to its name servers.' });
  }
  return waiting({ reason: 'Pending', message: 'Designate is bringing the zone to its name servers.' });
}

export function statusOf(zone: DnsZone): Pick<ZoneStatus, 'zoneId' | 'domain' | 'serial' | 'state'> {
  return { zoneId: zone.id, domain: zone.name, serial: zone.serial ?? undefined, state: zone.status };
}

export function fieldsOf({ ttl, email, description, masters }: ZoneObject['spec']): ZoneFields {
  return { ttl, email, description, masters: masters?.length ? listedMasters(masters) : undefined };
}

/** The fields in which the zone differs from the spec. Fields that the spec leaves out are not compared. */
export function driftOf(spec: ZoneObject['spec'], zone: DnsZone): ZoneFields | undefined {
  const { ttl, email, description, masters } = fieldsOf(spec);
  const drift = {
    ...(ttl !== undefined && ttl !== zone.ttl && { ttl }),
    ...(email !== undefined && email !== zone.email && { email }),
    ...(description !== undefined && description !== (zone.description ?? '') && { description }),
    ...(masters && !isDeepStrictEqual(masters, listedMasters(zone.masters ?? [])) && { masters }),
  };
  return Object.keys(drift).length ? drift : undefined;
}

/**
 * Adds a requeue to a wait that has none. Designate usually takes about a second, so the delay starts short, and then
 * is a share of the time waited.
 */
export function withRequeue(result: Result, object: { status?: { conditions?: Condition[] } }, share = 0.25): Result {
  if (result.type === 'done' || result.requeueAfterMs) return result;
  const ready = findCondition(object, 'Ready');
  const since = ready?.status === 'False' && ready.lastTransitionTime;
  const waitedMs = since ? Date.now() - Date.parse(since) : 0;
  return { ...result, requeueAfterMs: Math.ceil(Math.min(Math.max(waitedMs * share, 500), 15_000)) };
}

/** The usual `Ready` condition, and a Warning also on entering a wait that is not routine. */
export const reportSync: typeof reportReady = (outcome: Outcome, ctx, object) => {
  const { type, reason, message } = outcome;
  if (type === 'waiting' && !ROUTINE_REASONS.includes(reason) && findCondition(ctx, 'Ready')?.reason !== reason) {
    ctx.event({ type: 'Warning', reason, message });
  }
  reportReady(outcome, ctx, object);
};
