import { defineController, ReconcileError } from 'evenkeel';
import { completeZone, validateZone } from './admission.ts';
import type { DnsZone, ZoneApi } from './cloud/zone-api.ts';
import { connect, requireScope } from './connect.ts';
import { finalizeZone } from './deletion.ts';
import { sync } from './drift.ts';
import { domainHash, domainProblem, sameDomain } from './names.ts';
import { nameServersOf, needsNameServers } from './name-servers.ts';
import { Rejection } from './rejection.ts';
import { type ZoneContext, zoneRelations } from './relations.ts';
import { Designate, DOMAIN_LABEL, Zone, ZONE_FINALIZER, type ZoneObject, type ZoneStatus } from './resources.ts';
import { type Claim, rivalsAmong, winnerOf } from './rivals.ts';
import { isMirrored, requireDesignate } from './selection.ts';
import { checkType } from './zone-rules.ts';
import { fieldsOf, reportSync, statusOf } from './zone-state.ts';

/**
 * Creates, updates and deletes the zones that Zones declare. For a mirror it only removes the finalizer, as the poll
 * writes the rest.
 */
export const zoneController = defineController({
  ...zoneRelations,
  mutate: completeZone,
  validate: validateZone,
  finalizer: ZONE_FINALIZER,
  finalizeIf: (zone) => !isMirrored(zone),
  finalize: finalizeZone,
  report: (outcome, ctx, zone) => !isMirrored(zone) && reportSync(outcome, ctx, zone),

  async reconcile(zone, ctx) {
    if (isMirrored(zone)) return undefined;
    requireDeclarable(zone);
    const designate = requireDesignate(zone, await ctx.list(Designate, { onInvalid: () => {} }));
    const { api } = await connect(designate, ctx);
    requireScope(api.scope, designate, zone.status?.scope);
    ctx.status.designate = designate.metadata.name;
    await requireWinner({ zone, designate, scope: api.scope }, ctx);

    const found = (await adopt(zone, api, ctx)) ?? (await create(zone, api, ctx));
    if (needsNameServers(zone.status, found)) {
      ctx.status.nameServers = (await nameServersOf(found, api, ctx)) ?? ctx.status.nameServers;
    }
    return sync(zone, found, api, ctx);
  },
});

/** Repeats the admission checks, since webhooks may be off. */
function requireDeclarable({ spec }: ZoneObject): void {
  const problem = domainProblem(spec.domain);
  if (problem) throw new Rejection('spec.domain', problem);
  checkType(spec);
}

async function requireWinner(claim: Claim, ctx: ZoneContext): Promise<void> {
  const { zone, scope } = claim;
  const labels = { [DOMAIN_LABEL]: domainHash(zone.spec.domain) };
  // Label first and list second, so that of two Zones that arrive together at least one sees the other.
  if (zone.metadata.labels?.[DOMAIN_LABEL] !== labels[DOMAIN_LABEL]) {
    await ctx.update(Zone, zone.metadata.name, ({ metadata }) => {
      metadata.labels = { ...metadata.labels, ...labels };
    });
  }
  const sameDomainZones = await ctx.list(Zone, { namespace: '*', labels, onInvalid: () => {} });
  const rivals = (await rivalsAmong(sameDomainZones, claim, ctx)).filter((rival) => rival.scope === scope);
  const winner = winnerOf([zone, ...rivals.map((rival) => rival.zone)], scope);
  if (winner === zone) return;

  forgetZone(ctx);
  const { name, namespace } = winner?.metadata ?? {};
  const holder = namespace === zone.metadata.namespace ? `Zone ${name}` : 'Another Zone';
  throw new ReconcileError({ reason: 'Conflict', message: `${holder} declares this domain.`, permanent: true });
}

/** Finds the zone with the ID in the status, or else one with the Zone's domain, and records it in the status. */
async function adopt({ spec, status }: ZoneObject, api: ZoneApi, ctx: ZoneContext): Promise<DnsZone | undefined> {
  const held = status?.zoneId && status.scope === api.scope ? await api.get(status.zoneId) : undefined;
  const found = held && !held.isForeign && sameDomain(held.name, spec.domain) ? held : await api.find(spec.domain);
  if (!found) return undefined;
  if (found.isForeign) {
    forgetZone(ctx);
    const message = 'Another project has a zone with this domain, and has only shared it with this one.';
    throw new ReconcileError({ reason: 'DomainTaken', message });
  }
  if (found.type !== spec.type) {
    throw new ReconcileError({ reason: 'Rejected', message: `The zone is ${found.type}, and its type cannot change.` });
  }
  record(found, found.id === status?.zoneId && status.origin === 'Created' ? 'Created' : 'Adopted', api, ctx);
  return found;
}

async function create(zone: ZoneObject, api: ZoneApi, ctx: ZoneContext): Promise<DnsZone> {
  const { domain } = zone.spec;
  const created = await ctx.effect(`create zone ${domain}`, () => api.create(domain, fieldsOf(zone.spec)));
  if (!created) {
    const found = await adopt(zone, api, ctx);
    if (found) return found;
    throw new ReconcileError({ reason: 'DomainTaken', message: 'Another project has a zone with this domain.' });
  }
  if (zone.status?.zoneId && zone.status.scope === api.scope) {
    const message = 'The zone was deleted in Designate and has been created again. Only its RecordSets come back.';
    ctx.event({ type: 'Warning', reason: 'ZoneRecreated', message });
  }
  record(created, 'Created', api, ctx);
  return created;
}

function record(zone: DnsZone, origin: ZoneStatus['origin'], { scope }: ZoneApi, ctx: ZoneContext): void {
  Object.assign(ctx.status, statusOf(zone), { origin, scope });
}

/** Without the zone's ID, deleting this Zone cannot delete a zone that is somebody else's. */
function forgetZone(ctx: ZoneContext): void {
  for (const field of ['zoneId', 'domain', 'nameServers', 'scope', 'origin', 'serial', 'state', 'updates'] as const)
    delete ctx.status[field];
}
