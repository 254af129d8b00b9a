// RecordSets that swap names wait for each other in a ring, so none can create its new records first. Each takes over the
// record set that is in its way instead, and leaves its own for its heir. Outside a ring nothing is taken: a holder whose
// move is refused needs its old records, and one whose move succeeds frees the name by itself.
import type { RecordSetContext } from '../relations.ts';
import { Zone } from '../resources.ts';
import { placesCollide, placesIn } from './place.ts';
import { type Place, RecordSet, type RecordSetObject } from './resource.ts';
import { wantedPlace } from './wanted.ts';

export interface Swap {
  /** The RecordSet that waits for this one's old place. */
  heir: string | undefined;
}

/** Undefined unless `holder` gives up what it has in the way of `place`, which `recordSet` wants. */
export async function swapWith(
  holder: RecordSetObject,
  { metadata }: RecordSetObject,
  place: Place,
  ctx: RecordSetContext,
): Promise<Swap | undefined> {
  if (holder.metadata.namespace !== metadata.namespace || holder.spec.deletionPolicy === 'Retain') return undefined;
  const destination = await destinationOf(holder, ctx);
  if (!destination || placesCollide(destination, place)) return undefined;

  // The edit that closes a ring runs one of its members, whose change of status wakes the next.
  const options = { subscribe: false, onInvalid: (): void => {} };
  const [recordSets, zones] = await Promise.all([ctx.list(RecordSet, options), ctx.list(Zone, options)]);
  const zoneStatuses = new Map(zones.map((zone) => [zone.metadata.name, zone.status]));
  const members = recordSets
    .filter((recordSet) => !recordSet.metadata.deletionTimestamp)
    .map((recordSet) => memberOf(recordSet, wantedPlace(recordSet, zoneStatuses.get(recordSet.spec.zone))));
  const [self, first] = [metadata, holder.metadata].map(({ name }) => members.find((member) => member.name === name));
  if (!self || !first) return undefined;

  const awaited = new Set([first]);
  for (const member of awaited) for (const other of members) if (waitsFor(member, other)) awaited.add(other);
  // A ring opens as its members arrive, so the later ones go by what the holder has promised.
  if (!awaited.has(self) && first.heir !== self.name) return undefined;
  return { heir: [...awaited, ...members].find((other) => other !== self && waitsFor(other, self))?.name };
}

/** Where another RecordSet of the namespace wants its records. */
export async function destinationOf(other: RecordSetObject, ctx: RecordSetContext): Promise<Place | undefined> {
  if (other.metadata.deletionTimestamp) return undefined;
  return wantedPlace(other, (await ctx.get(Zone, other.spec.zone))?.status);
}

interface Member extends Swap {
  name: string;
  wants: Place | undefined;
  offers: Place[];
}

function memberOf({ metadata, spec, status }: RecordSetObject, wants: Place | undefined): Member {
  // A place with no ID may be one where the create was refused.
  const offers = spec.deletionPolicy === 'Retain' ? [] : placesIn(status).filter(({ recordSetId }) => recordSetId);
  return { name: metadata.name, heir: status?.heir, wants, offers };
}

function waitsFor({ wants }: Member, { offers }: Member): boolean {
  return wants !== undefined && offers.some((place) => placesCollide(wants, place));
}
