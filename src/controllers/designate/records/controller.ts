import { isDeepStrictEqual } from 'node:util';
import {
  type AdmissionContextOf,
  defineController,
  done,
  findCondition,
  ReconcileError,
  type Result,
  waiting,
} from 'evenkeel';
import type { DnsRecordSet, RecordSetApi } from '../cloud/record-set-api.ts';
import { connect, requireScope } from '../connect.ts';
import { planUpdate } from '../drift.ts';
import { withFinalDot } from '../names.ts';
import { denyIfRejected, Rejection } from '../rejection.ts';
import { type RecordSetContext, recordSetRelations } from '../relations.ts';
import { Designate, type DesignateObject, GROUP, Zone, type ZoneObject } from '../resources.ts';
import { requireDesignate } from '../selection.ts';
import { reportSync, withRequeue } from '../zone-state.ts';
import { requireClaim } from './claim.ts';
import { finalizeRecordSet, remove } from './deletion.ts';
import { isOwnedBy } from './mark.ts';
import { beginMove, finishMove, leaveOtherScope } from './move.ts';
import { typesCollide } from './place.ts';
import type { RecordSetObject } from './resource.ts';
import { agrees, readRecords, type Wanted, wantedOf } from './wanted.ts';

/** Creates, updates and deletes record sets. The poll wakes a RecordSet whose records have changed in Designate. */
export const recordSetController = defineController({
  ...recordSetRelations,
  // Designate changes a zone under a lock, so more requests at once would only wait there until they time out.
  concurrency: 16,
  finalizer: `recordset.finalizers.${GROUP}`,
  finalize: finalizeRecordSet,
  report: reportSync,
  validate,

  async reconcile(recordSet, ctx) {
    const zone = await ctx.get(Zone, recordSet.spec.zone);
    check(recordSet, zone);
    if (!zone || zone.metadata.deletionTimestamp) {
      return waiting({
        reason: 'NoZone',
        message: `Zone ${recordSet.spec.zone} is not in this namespace, or is being deleted.`,
      });
    }
    // A Zone's status changes with each record, so it wakes no RecordSet, and waits need a timer. Each doubles the time waited.
    return withRequeue(await sync(recordSet, zone, ctx), recordSet, 1);
  },
});

async function validate(recordSet: RecordSetObject, ctx: AdmissionContextOf<typeof recordSetRelations>): Promise<void> {
  // One that was stored before its Zone may be wrong, and must still take a finalizer or a deletion policy.
  const judged = ({ spec }: RecordSetObject): unknown[] => [spec.zone, spec.name, spec.type, spec.records];
  if (ctx.old && isDeepStrictEqual(judged(recordSet), judged(ctx.old))) return;
  const zone = await ctx.get(Zone, recordSet.spec.zone);
  denyIfRejected(ctx, () => check(recordSet, zone));
}

/** The name can be judged only once the Zone is there. */
function check(recordSet: RecordSetObject, zone: ZoneObject | undefined): void {
  if (zone?.spec.type === 'SECONDARY')
    throw new Rejection('spec.zone', 'is a SECONDARY zone, which takes its records from its masters');
  if (zone) wantedOf(recordSet, withFinalDot(zone.spec.domain));
  else readRecords(recordSet.spec, 'zone.invalid.');
}

async function sync(recordSet: RecordSetObject, zone: ZoneObject, ctx: RecordSetContext): Promise<Result> {
  const noZoneYet = waiting({
    reason: 'ZonePending',
    message: `Zone ${zone.metadata.name} has no zone in Designate yet.`,
  });
  const { zoneId, domain, scope } = zone.status ?? {};
  if (!zoneId || !domain || !scope) return noZoneYet;
  const designate = requireDesignate(zone, await ctx.list(Designate, { onInvalid: () => {} }));
  const { api } = await connectFor(recordSet, designate, ctx);
  requireScope(api.scope, designate, scope);
  if (api.scope !== scope) return noZoneYet;
  leaveOtherScope(scope, zoneId, ctx);

  const wanted = wantedOf(recordSet, domain);
  const named = await api.recordSets.named(zoneId, wanted.name);
  if (!named) return noZoneYet;
  const place = { zoneId, fqdn: wanted.name, type: wanted.type };
  const swap = await requireClaim(recordSet, place, named, ctx);
  beginMove(place, ctx);
  Object.assign(ctx.status, { designate: designate.metadata.name, scope }, swap);
  // A CNAME cannot stand beside other records, so here the old ones go first, under Retain too.
  for (const old of named.filter(({ type }) => type !== wanted.type && typesCollide(type, wanted.type))) {
    // In a swap, the heir's only proof of its turn may be this status.
    await ctx.saveStatus();
    await remove(old, zoneId, api, ctx);
  }

  const found = named.find(({ type }) => type === wanted.type);
  if (found?.action === 'DELETE')
    return waiting({ reason: 'Pending', message: 'Designate is deleting the old records.' });
  const writing = { recordSet, wanted, zoneId, api: api.recordSets };
  const result = await (found ? update(found, writing, ctx) : create(writing, ctx));
  if (result.type !== 'done') return result;
  return (await finishMove(recordSet, api, ctx)) ?? result;
}

/** Only a RecordSet that is failing subscribes to the Secret. A new password would otherwise have them all call Designate. */
function connectFor(
  recordSet: RecordSetObject,
  designate: DesignateObject,
  ctx: RecordSetContext,
): ReturnType<typeof connect> {
  const subscribe = !['Synced', 'Pending', undefined].includes(findCondition(recordSet, 'Ready')?.reason);
  return connect(designate, ctx, { subscribe }).catch((error: unknown) => {
    // A permanent failure gets no retry, so a change of the Secret must wake it.
    if (!subscribe && error instanceof ReconcileError && error.permanent) return connect(designate, ctx);
    throw error;
  });
}

interface Writing {
  recordSet: RecordSetObject;
  wanted: Wanted;
  zoneId: string;
  api: RecordSetApi;
}

async function create({ recordSet, wanted, zoneId, api }: Writing, ctx: RecordSetContext): Promise<Result> {
  const what = `${wanted.type} ${wanted.name}`;
  const created = await write(`create ${what}`, () => api.create(zoneId, wanted), ctx);
  // The retry finds out who was quicker.
  if (!created) throw new ReconcileError({ reason: 'Conflict', message: `The zone already has ${what}` });
  if (ctx.status.recordSetId) noteRepair(recordSet, `deleted ${what}`, ctx);
  return record(created, ctx);
}

async function update(
  found: DnsRecordSet,
  { recordSet, wanted, zoneId, api }: Writing,
  ctx: RecordSetContext,
): Promise<Result> {
  if (agrees(found, wanted)) {
    delete ctx.status.updates?.retryAt;
    return record(found, ctx);
  }
  const what = `${wanted.type} ${wanted.name}`;
  // Edits by hand are always undone. Only a writer that replaces the description too can make this one give way.
  const plan =
    found.description === wanted.description ? undefined : planUpdate(recordSet, `other values for ${what}`, ctx);
  if (plan?.wait) return plan.wait;
  const updated = await write(`update ${what}`, () => api.update(zoneId, found.id, wanted), ctx);
  if (plan) ctx.status.updates = plan.updates;
  if (isOwnedBy(recordSet, found)) noteRepair(recordSet, `changed ${what}`, ctx);
  else ctx.event({ reason: 'Adopted', message: `Took over ${what}, which had ${JSON.stringify(found.records)}.` });
  return record(updated, ctx);
}

/** A new place is saved first. Otherwise a crash, and then an edit or a delete, would leave records that nothing knows of. */
async function write<T>(description: string, change: () => Promise<T>, ctx: RecordSetContext): Promise<T> {
  await ctx.saveStatus();
  return ctx.effect(description, change);
}

function noteRepair(recordSet: RecordSetObject, change: string, ctx: RecordSetContext): void {
  const ready = findCondition(recordSet, 'Ready');
  if (ready?.status !== 'True' || ready.observedGeneration !== recordSet.metadata.generation) return;
  ctx.event({
    type: 'Warning',
    reason: 'DriftRepaired',
    message: `Something else had ${change} in Designate. That is undone.`,
  });
}

function record({ id, status }: DnsRecordSet, ctx: RecordSetContext): Result {
  ctx.status.recordSetId = id;
  if (status === 'ACTIVE') return done({ reason: 'Synced' });
  return status === 'ERROR'
    ? waiting({ reason: 'RecordError', message: 'Designate could not bring the records to its name servers.' })
    : waiting({ reason: 'Pending', message: 'Designate is bringing the records to its name servers.' });
}
