import { type Context, messageOf, ReconcileError } from 'evenkeel';
import type { DnsZone, ZoneApi } from './cloud/zone-api.ts';
import type { ZoneObject, ZoneStatus } from './resources.ts';

type Logging = Pick<Context, 'log'>;

/** A change to a pool's name servers is a change to each zone's NS records, and so moves every serial. */
export function needsNameServers(status: ZoneStatus | undefined, zone: DnsZone): boolean {
  return !status?.nameServers || status.zoneId !== zone.id || status.serial !== (zone.serial ?? undefined);
}

/** Undefined if Designate will not say. The names are only shown, so that is no reason to stop keeping the zone. */
export function nameServersOf(zone: DnsZone, api: ZoneApi, { log }: Logging): Promise<string[] | undefined> {
  return api.nameServers(zone.id).catch((error: unknown) => {
    if (!(error instanceof ReconcileError)) throw error;
    log.warn(`The name servers of zone ${zone.name} could not be read. ${messageOf(error)}`);
    return undefined;
  });
}

/** By pool, the name servers for the mirrors. It takes one request for each pool that has a new or changed zone. */
export async function nameServersByPool(
  listed: readonly DnsZone[],
  zones: readonly ZoneObject[],
  api: ZoneApi,
  ctx: Logging,
): Promise<Map<DnsZone['pool_id'], string[] | undefined>> {
  const statuses = new Map(zones.map(({ status }) => [status?.zoneId, status]));
  // Only a zone's own project may ask.
  const asking = listed.filter(
    (zone) => !zone.isForeign && zone.action !== 'DELETE' && needsNameServers(statuses.get(zone.id), zone),
  );
  const byPool = new Map<DnsZone['pool_id'], string[] | undefined>();
  for (const zone of asking) {
    if (!byPool.has(zone.pool_id)) byPool.set(zone.pool_id, await nameServersOf(zone, api, ctx));
  }
  return byPool;
}
