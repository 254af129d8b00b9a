import { done, messageOf, type ObjectName, ReconcileError, type Result, type Unvalidated } from 'evenkeel';
import { z } from 'zod';
import type { DnsRecordSet } from '../cloud/record-set-api.ts';
import type { ZoneApi } from '../cloud/zone-api.ts';
import { connect, previousScope } from '../connect.ts';
import { endingAround, lacksCredentialsForGood } from '../ending.ts';
import type { RecordSetContext } from '../relations.ts';
import { Designate, Zone, type ZoneObject, type ZoneStatus } from '../resources.ts';
import { designateFor } from '../selection.ts';
import { statusOf } from '../zone-state.ts';
import { isOwnedBy } from './mark.ts';
import { placesIn } from './place.ts';
import { type Place, RecordSet, type RecordSetObject, type RecordSetStatus } from './resource.ts';
import { wantedPlace } from './wanted.ts';

const deletable = z.object({ spec: RecordSet.crd.spec });

export async function finalizeRecordSet(object: Unvalidated<typeof RecordSet>, ctx: RecordSetContext): Promise<Result> {
  if (!deletable.safeParse(object).success) return keep('the spec is not valid', ctx);
  const recordSet = object as RecordSetObject;
  const { metadata, spec } = recordSet;
  if (spec.deletionPolicy === 'Retain') return keep('deletionPolicy is Retain', ctx);
  try {
    const ending = await endingAround(RecordSet, metadata, ctx);
    if (ending && !spec.deletionPolicy) return keep(`${ending} is being deleted`, ctx);
    return await releaseAll(metadata, ctx.status.zoneId ? ctx.status : await wantedStatus(recordSet, ctx), ctx);
  } catch (cause) {
    const message = `${messageOf(cause)} To let the RecordSet go and keep the records, set spec.deletionPolicy to Retain.`;
    throw new ReconcileError({ reason: 'DeleteBlocked', message, cause });
  }
}

async function releaseAll(metadata: ObjectName, status: RecordSetStatus, ctx: RecordSetContext): Promise<Result> {
  if (!status.designate || !status.scope) return done();
  const designate = await ctx.get(Designate, status.designate);
  if (!designate) return keep(`Designate ${status.designate} is gone`, ctx);
  if (await lacksCredentialsForGood(designate, ctx)) return keep('the credentials went with the namespace', ctx);
  const { api } = await connect(designate, ctx);
  if (api.scope !== status.scope || previousScope(api.scope, designate))
    return keep('the login has another scope', ctx);
  for (const place of placesIn(status)) {
    const found = await ownedAt(place, metadata, api);
    if (found) await remove(found, place.zoneId, api, ctx);
  }
  return done();
}

/** The record set at a place, if it is this RecordSet's. */
export async function ownedAt(place: Place, metadata: ObjectName, api: ZoneApi): Promise<DnsRecordSet | undefined> {
  const found = (await api.recordSets.named(place.zoneId, place.fqdn))?.find(({ type }) => type === place.type);
  return found && isOwnedBy({ metadata, status: place }, found) ? found : undefined;
}

export async function remove(found: DnsRecordSet, zoneId: string, api: ZoneApi, ctx: RecordSetContext): Promise<void> {
  if (found.action === 'DELETE') return;
  try {
    await ctx.effect(`delete ${found.type} ${found.name}`, () => api.recordSets.delete(zoneId, found.id));
  } catch (error) {
    // A zone that is being deleted refuses every change, and takes its records along.
    const zone = await api.get(zoneId);
    if (zone && zone.action !== 'DELETE') throw error;
  }
}

/** For a RecordSet whose status has no place. It has records only if it was restored from a backup. */
async function wantedStatus(recordSet: RecordSetObject, ctx: RecordSetContext): Promise<RecordSetStatus> {
  const zone = await ctx.get(Zone, recordSet.spec.zone);
  if (!zone) return {};
  const status = zone.status?.zoneId ? zone.status : await lookUp(zone, ctx);
  const place = wantedPlace(recordSet, status);
  return place ? { ...place, designate: status.designate, scope: status.scope } : {};
}

/** Finds the zone by its domain, for a Zone that was restored too and has no status yet. */
async function lookUp(zone: ZoneObject, ctx: RecordSetContext): Promise<ZoneStatus> {
  const designate = designateFor(zone, await ctx.list(Designate, { onInvalid: () => {} }));
  if (!designate || (await lacksCredentialsForGood(designate, ctx))) return {};
  const { api } = await connect(designate, ctx);
  const found = await api.find(zone.spec.domain);
  return found ? { ...statusOf(found), designate: designate.metadata.name, scope: api.scope } : {};
}

export function keep(why: string, ctx: RecordSetContext): Result {
  ctx.event({ reason: 'RecordsRetained', message: `The records are left as they are in Designate: ${why}.` });
  return done({ reason: 'RecordsRetained' });
}
