import {
  done,
  findCondition,
  type ListOptions,
  messageOf,
  ReconcileError,
  type Result,
  type Unvalidated,
} from 'evenkeel';
import { z } from 'zod';
import type { DnsRecordSet } from './cloud/record-set-api.ts';
import type { DnsZone, ZoneApi } from './cloud/zone-api.ts';
import { connect, previousScope } from './connect.ts';
import { endingAround, lacksCredentialsForGood } from './ending.ts';
import { domainHash, sameDomain } from './names.ts';
import { managedBy } from './records/mark.ts';
import { RecordSet } from './records/resource.ts';
import { Designate, DOMAIN_LABEL, MIRRORED_LABEL, Zone, type ZoneObject } from './resources.ts';
import { type Claim, rivalsAmong } from './rivals.ts';
import { designateFor } from './selection.ts';
import type { ZoneContext } from './relations.ts';
import { readinessOf, withRequeue } from './zone-state.ts';

const NO_SUBSCRIPTION = { subscribe: false };
const deletable = z.object({ spec: Zone.crd.spec });

/**
 * Ends as done once the zone is deleted in Designate, or is to be kept. If the user may not have meant to delete it, it
 * is kept.
 */
export async function finalizeZone(object: Unvalidated<typeof Zone>, ctx: ZoneContext): Promise<Result> {
  if (!deletable.safeParse(object).success) return keep('the spec is not valid', ctx);
  try {
    return await deleteOrKeep(object as ZoneObject, ctx);
  } catch (cause) {
    const message = `${messageOf(cause)} To let the Zone go and keep the zone, set spec.deletionPolicy to Retain.`;
    throw new ReconcileError({ reason: 'DeleteBlocked', message, cause });
  }
}

async function deleteOrKeep(zone: ZoneObject, ctx: ZoneContext): Promise<Result> {
  const { spec, status: { zoneId, scope } = {} } = zone;
  if (spec.deletionPolicy === 'Retain') return keep('deletionPolicy is Retain', ctx);
  if (!zoneId || !scope) return keep('this Zone does not hold it', ctx);
  const designate = designateFor(zone, await ctx.list(Designate, { onInvalid: () => {} }));
  if (!designate) return keep('the Zone has no Designate', ctx);

  if (await lacksCredentialsForGood(designate, ctx)) return keep('the credentials went with the namespace', ctx);
  const isExplicit = spec.deletionPolicy === 'Delete';
  const doubt = isExplicit ? undefined : await reasonToDoubt(zone, ctx);
  if (doubt) return keep(doubt, ctx);
  // This holds under `Delete` too. The other Zone would create the zone again, and only its records would be lost.
  if (!hasBegun(zone) && (await isDeclaredByAnother({ zone, designate, scope }, ctx))) {
    return keep('another Zone declares its domain', ctx);
  }

  // The login comes last, so that bad credentials do not block the deletion of a Zone whose zone is kept anyway.
  const { api } = await connect(designate, ctx);
  if (api.scope !== scope || previousScope(api.scope, designate)) return keep('the login has another scope', ctx);
  const found = await api.get(zoneId);
  if (found && !sameDomain(found.name, spec.domain)) return keep('its ID belongs to another domain', ctx);
  if (found?.isForeign) return keep('it belongs to another project', ctx);
  if (found && found.action !== 'DELETE' && !isExplicit) {
    const use = await useOf(zone, found, api, ctx);
    if (use)
      return keep(`${use}. To delete it, declare it again with deletionPolicy Delete, and delete that Zone`, ctx);
  }
  if (found && (found.action !== 'DELETE' || found.status === 'ERROR')) {
    await ctx.effect(`delete zone ${found.name}`, () => api.delete(zoneId));
  }
  // The Event does not depend on this run's own request, since the reply to an earlier one may have been lost.
  if (!hasBegun(zone)) {
    const message = `Zone ${spec.domain} (${zoneId}) is deleted in Designate.`;
    ctx.event({ reason: 'ZoneDeleted', message });
    // A namespace that is being deleted takes no Events.
    ctx.log.info(message);
  }
  return found ? withRequeue(readinessOf({ ...found, action: 'DELETE' }), zone) : done();
}

/** Returns a reason to think that whoever deleted the Zone did not mean to delete the zone, if there is one. */
async function reasonToDoubt({ metadata, status }: ZoneObject, ctx: ZoneContext): Promise<string | undefined> {
  if (status?.origin !== 'Created') return 'this Zone did not create it';
  if (metadata.ownerReferences?.length) return 'the Zone may have gone with its owner';
  const ending = await endingAround(Zone, metadata, ctx);
  return ending && `${ending} is being deleted`;
}

async function isDeclaredByAnother(claim: Claim, ctx: ZoneContext): Promise<boolean> {
  const { zone, scope } = claim;
  // When a Zone is renamed, the new one may not have its domain's label yet. Listing all Zones would read every mirror.
  const list = (labels: ListOptions['labels']): Promise<ZoneObject[]> =>
    ctx.list(Zone, { ...NO_SUBSCRIPTION, namespace: '*', labels, onInvalid: () => {} });
  // In this order, a Zone that gains the label meanwhile is in one of the two lists.
  const zones = [
    ...(await list({ [DOMAIN_LABEL]: false, [MIRRORED_LABEL]: false })),
    ...(await list({ [DOMAIN_LABEL]: domainHash(zone.spec.domain) })),
  ];
  const rivals = await rivalsAmong(zones, claim, ctx);
  return rivals.some((rival) => !rival.zone.metadata.deletionTimestamp && (rival.scope ?? scope) === scope);
}

/** Says how somebody else depends on the zone, if anybody does. */
async function useOf(zone: ZoneObject, found: DnsZone, api: ZoneApi, ctx: ZoneContext): Promise<string | undefined> {
  if (found.shared) return 'it is shared with other projects';
  // Its records are copies of those that its masters have.
  if (found.type === 'SECONDARY') return undefined;
  // In this order, a RecordSet that is being deleted too is listed here if its records are listed there.
  const ours = (await ctx.list(RecordSet, { onInvalid: () => {} })).filter(
    ({ spec }) => spec.zone === zone.metadata.name && spec.deletionPolicy !== 'Retain',
  );
  const isOurs = managedBy(ours, found.id);
  const listed = await api.recordSets.listWhole(found.id);
  const inUse = listed.find((recordSet) => keepsZone(recordSet, found) && !isOurs(recordSet));
  return inUse && `it holds records (such as ${inUse.type} ${inUse.name})`;
}

/** Designate itself makes the SOA and NS record sets that have the zone's name. NS records below that delegate. */
function keepsZone(found: DnsRecordSet, zone: DnsZone): boolean {
  const isZonesOwn = (found.type === 'SOA' || found.type === 'NS') && sameDomain(found.name, zone.name);
  return !isZonesOwn && found.action !== 'DELETE';
}

/** Whether an earlier run saw that Designate is deleting the zone, after which nothing can keep it. */
function hasBegun(zone: ZoneObject): boolean {
  const ready = findCondition(zone, 'Ready');
  // Deleting a Zone raises its generation, so this is not a zone that was deleted by hand while the Zone was live.
  return ready?.reason === 'Deleting' && ready.observedGeneration === zone.metadata.generation;
}

function keep(why: string, ctx: ZoneContext): Result {
  ctx.event({ reason: 'ZoneRetained', message: `The zone is left as it is in Designate: ${why}.` });
  return done({ reason: 'ZoneRetained' });
}
