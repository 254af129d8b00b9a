import { done, messageOf, type ObjectName, ReconcileError, type Result, type Unvalidated } from 'evenkeel';
import { z } from 'zod';
import { connect, previousScope } from '../connect.ts';
import { endingAround, lacksCredentialsForGood } from '../ending.ts';
import type { RecordSetContext } from '../relations.ts';
import { rejectionOf } from '../rejection.ts';
import { Designate, Zone, type ZoneObject, type ZoneStatus } from '../resources.ts';
import { designateFor } from '../selection.ts';
import { statusOf } from '../zone-state.ts';
import { isOwnedBy } from './mark.ts';
import { RecordSet, type RecordSetObject, type RecordSetStatus } from './resource.ts';
import { wantedOf } from './wanted.ts';

/** Where a RecordSet's records are. With this in its status, they can be deleted after its Zone has gone. */
export type Place = Record<'designate' | 'scope' | 'zoneId' | 'fqdn' | 'type', string>;

const deletable = z.object({ spec: RecordSet.crd.spec });

export function placeIn({ designate, scope, zoneId, fqdn, type }: RecordSetStatus): Place | undefined {
  return designate && scope && zoneId && fqdn && type ? { designate, scope, zoneId, fqdn, type } : undefined;
}

export async function finalizeRecordSet(object: Unvalidated<typeof RecordSet>, ctx: RecordSetContext): Promise<Result> {
  if (!deletable.safeParse(object).success) return keep('the spec is not valid', ctx);
  const recordSet = object as RecordSetObject;
  const { metadata, spec } = recordSet;
  if (spec.deletionPolicy === 'Retain') return keep('deletionPolicy is Retain', ctx);
  try {
    const ending = await endingAround(RecordSet, metadata, ctx);
    if (ending && !spec.deletionPolicy) return keep(`${ending} is being deleted`, ctx);
    const place = placeIn(ctx.status) ?? (await wantedPlace(recordSet, ctx));
    return place ? await release(metadata, place, ctx) : done();
  } catch (cause) {
    const message = `${messageOf(cause)} To let the RecordSet go and keep the records, set spec.deletionPolicy to Retain.`;
    throw new ReconcileError({ reason: 'DeleteBlocked', message, cause });
  }
}

/** Forgets records in a project or cloud that the Zone does not use, as that one may still be delegated to, or be down. */
export function leaveOtherScope(zone: Pick<Place, 'scope' | 'zoneId'>, ctx: RecordSetContext): void {
  const old = placeIn(ctx.status);
  // The same zone at a new endpoint still has the same records.
  if (!old || old.scope === zone.scope || old.zoneId === zone.zoneId) return;
  keep(`${old.type} ${old.fqdn} is in another scope than the Zone`, ctx);
  for (const field of ['designate', 'scope', 'zoneId', 'fqdn', 'type', 'recordSetId'] as const)
    delete ctx.status[field];
}

/** Deletes the record set at a place, if it is this RecordSet's. */
export async function release(metadata: ObjectName, place: Place, ctx: RecordSetContext): Promise<Result> {
  const { zoneId, fqdn, type } = place;
  const designate = await ctx.get(Designate, place.designate);
  if (!designate) return keep(`Designate ${place.designate} is gone`, ctx);
  if (await lacksCredentialsForGood(designate, ctx)) return keep('the credentials went with the namespace', ctx);
  const { api } = await connect(designate, ctx);
  if (api.scope !== place.scope || previousScope(api.scope, designate)) return keep('the login has another scope', ctx);

  const found = (await api.recordSets.named(zoneId, fqdn))?.find((recordSet) => recordSet.type === type);
  if (!found || found.action === 'DELETE' || !isOwnedBy({ metadata, status: ctx.status }, found)) return done();
  try {
    await ctx.effect(`delete ${type} ${fqdn}`, () => api.recordSets.delete(zoneId, found.id));
  } catch (error) {
    // A zone that is being deleted refuses every change, and takes its records along.
    const zone = await api.get(zoneId);
    if (zone && zone.action !== 'DELETE') throw error;
  }
  return done();
}

/** For a RecordSet whose status has no place. It has records only if it was restored from a backup. */
async function wantedPlace(recordSet: RecordSetObject, ctx: RecordSetContext): Promise<Place | undefined> {
  const zone = await ctx.get(Zone, recordSet.spec.zone);
  if (!zone) return undefined;
  const { domain, ...status } = zone.status?.zoneId ? zone.status : await lookUp(zone, ctx);
  if (!domain || rejectionOf(() => wantedOf(recordSet, domain))) return undefined;
  const { name, type } = wantedOf(recordSet, domain);
  return placeIn({ ...status, fqdn: name, type });
}

/** Finds the zone by its domain, for a Zone that was restored too and has no status yet. */
async function lookUp(zone: ZoneObject, ctx: RecordSetContext): Promise<ZoneStatus> {
  const designate = designateFor(zone, await ctx.list(Designate, { onInvalid: () => {} }));
  if (!designate || (await lacksCredentialsForGood(designate, ctx))) return {};
  const { api } = await connect(designate, ctx);
  const found = await api.find(zone.spec.domain);
  return found ? { ...statusOf(found), designate: designate.metadata.name, scope: api.scope } : {};
}

function keep(why: string, ctx: RecordSetContext): Result {
  ctx.event({ reason: 'RecordsRetained', message: `The records are left as they are in Designate: ${why}.` });
  return done({ reason: 'RecordsRetained' });
}
