// An edit of the zone, name or type moves the records. Designate may refuse the new ones, so the old ones go last, and
// stay in the status until then.
import type { ZoneApi } from '../cloud/zone-api.ts';
import type { RecordSetContext } from '../relations.ts';
import { keep, release } from './deletion.ts';
import { isSamePlace, placesIn } from './place.ts';
import type { Place, RecordSetObject } from './resource.ts';

/** Forgets records in a project or cloud that the Zone does not use, as that one may still be delegated to, or be down. */
export function leaveOtherScope(scope: string, zoneId: string, ctx: RecordSetContext): void {
  const { status } = ctx;
  // The same zone at a new endpoint still has the same records.
  if (!status.scope || status.scope === scope || status.zoneId === zoneId) return;
  keep(`${status.type} ${status.fqdn} is in another scope than the Zone`, ctx);
  for (const field of ['designate', 'scope', 'zoneId', 'fqdn', 'type', 'recordSetId', 'previous'] as const)
    delete status[field];
}

export function beginMove(to: Place, { status }: RecordSetContext): void {
  const places = placesIn(status);
  const previous = places.filter((place) => !isSamePlace(place, to));
  Object.assign(status, to, {
    recordSetId: places.find((place) => isSamePlace(place, to))?.recordSetId,
    previous: previous.length > 0 ? previous : undefined,
  });
}

/** For when the name servers have the new records. */
export async function finishMove(recordSet: RecordSetObject, api: ZoneApi, ctx: RecordSetContext): Promise<void> {
  if (recordSet.spec.deletionPolicy !== 'Retain') {
    for (const place of ctx.status.previous ?? []) await release(recordSet.metadata, place, api, ctx);
  }
  delete ctx.status.previous;
}
