// An edit of the zone, name or type moves the records. Designate may refuse the new ones, so the old ones go last, and
// stay in the status until then.
import { type Result, waiting } from 'evenkeel';
import type { ZoneApi } from '../cloud/zone-api.ts';
import type { RecordSetContext } from '../relations.ts';
import { keep, ownedAt, remove } from './deletion.ts';
import { isSamePlace, placesCollide, placesIn } from './place.ts';
import { type Place, RecordSet, type RecordSetObject } from './resource.ts';
import { destinationOf } from './swap.ts';

/** Forgets records in a project or cloud that the Zone does not use, as that one may still be delegated to, or be down. */
export function leaveOtherScope(scope: string, zoneId: string, ctx: RecordSetContext): void {
  const { status } = ctx;
  // The same zone at a new endpoint still has the same records.
  if (!status.scope || status.scope === scope || status.zoneId === zoneId) return;
  keep(`${status.type} ${status.fqdn} is in another scope than the Zone`, ctx);
  for (const field of ['designate', 'scope', 'zoneId', 'fqdn', 'type', 'recordSetId', 'previous', 'heir'] as const)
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

/** For when the name servers have the new records. Gives a wait if the move cannot end yet. */
export async function finishMove(
  { metadata, spec }: RecordSetObject,
  api: ZoneApi,
  ctx: RecordSetContext,
): Promise<Result | undefined> {
  const { previous = [], heir } = ctx.status;
  const successor = heir && (await ctx.get(RecordSet, heir));
  const promised = successor && (await destinationOf(successor, ctx));
  for (const place of spec.deletionPolicy === 'Retain' ? [] : previous) {
    const found = await ownedAt(place, metadata, api);
    if (!found) continue;
    // To delete it would leave the name without records until the heir has run.
    if (promised && placesCollide(promised, place))
      return waiting({ reason: 'Pending', message: `RecordSet ${heir} has yet to take over ${place.fqdn}` });
    await remove(found, place.zoneId, api, ctx);
  }
  delete ctx.status.previous;
  delete ctx.status.heir;
  return undefined;
}
