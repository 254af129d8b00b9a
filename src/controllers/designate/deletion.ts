import {
  crdNameOf,
  CustomResourceDefinition,
  done,
  findCondition,
  messageOf,
  Namespace,
  ReconcileError,
  type Result,
  Secret,
  type Unvalidated,
} from 'evenkeel';
import { z } from 'zod';
import { connect, previousScope } from './connect.ts';
import { domainHash, sameDomain } from './names.ts';
import { Designate, DOMAIN_LABEL, Zone, type ZoneObject } from './resources.ts';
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
  const { metadata, spec, status: { zoneId, scope } = {} } = zone;
  if (spec.deletionPolicy === 'Retain') return keep('deletionPolicy is Retain', ctx);
  if (!zoneId || !scope) return keep('this Zone does not hold it', ctx);
  const designate = designateFor(zone, await ctx.list(Designate, { onInvalid: () => {} }));
  if (!designate) return keep('the Zone has no Designate', ctx);

  const namespace = await ctx.get(Namespace, metadata.namespace ?? '', NO_SUBSCRIPTION);
  const namespaceEnding = namespace?.metadata.deletionTimestamp !== undefined;
  if (namespaceEnding && !(await ctx.get(Secret, designate.spec.credentials))) {
    return keep('the credentials went with the namespace', ctx);
  }
  if (spec.deletionPolicy !== 'Delete') {
    const doubt = namespaceEnding
      ? 'the namespace is being deleted'
      : await reasonToKeep({ zone, designate, scope }, ctx);
    if (doubt) return keep(doubt, ctx);
  }

  // The login comes last, so that bad credentials do not block the deletion of a Zone whose zone is kept anyway.
  const { api } = await connect(designate, ctx);
  if (api.scope !== scope || previousScope(api.scope, designate)) return keep('the login has another scope', ctx);
  const found = await api.get(zoneId);
  if (!found) return done();
  if (!sameDomain(found.name, spec.domain)) return keep('its ID belongs to another domain', ctx);
  if (found.action !== 'DELETE' || found.status === 'ERROR') {
    await ctx.effect(`delete zone ${found.name}`, () => api.delete(zoneId));
  }
  return withRequeue(readinessOf({ ...found, action: 'DELETE' }), zone);
}

/** Returns a reason to think that whoever deleted the Zone did not mean to delete the zone, if there is one. */
async function reasonToKeep(claim: Claim, ctx: ZoneContext): Promise<string | undefined> {
  const { zone, scope } = claim;
  if (zone.status?.origin !== 'Created') return 'this Zone did not create it';
  if (zone.metadata.ownerReferences?.length) return 'the Zone may have gone with its owner';
  const crd = await ctx.get(CustomResourceDefinition, crdNameOf(Zone), NO_SUBSCRIPTION);
  if (crd?.metadata.deletionTimestamp) return 'the Zone CRD is being deleted';

  // When a Zone is renamed, the new one may not have its label yet. So all Zones are listed, until Designate has begun
  // to delete the zone.
  const hasBegun = findCondition(zone, 'Ready')?.reason === 'Deleting';
  const labels = hasBegun ? { [DOMAIN_LABEL]: domainHash(zone.spec.domain) } : undefined;
  const zones = await ctx.list(Zone, { ...NO_SUBSCRIPTION, namespace: '*', labels, onInvalid: () => {} });
  const rivals = await rivalsAmong(zones, claim, ctx);
  const isWanted = rivals.some((rival) => !rival.zone.metadata.deletionTimestamp && (rival.scope ?? scope) === scope);
  return isWanted ? 'another Zone declares its domain' : undefined;
}

function keep(why: string, ctx: ZoneContext): Result {
  ctx.event({ reason: 'ZoneRetained', message: `The zone is left as it is in Designate: ${why}.` });
  return done({ reason: 'ZoneRetained' });
}
