// The poll's part in keeping records. Every change to a record moves its zone's serial, so the record sets of a zone are
// listed only when that has happened. A Zone's `status.recordsChecked` says at which serial they were last compared.
import { findCondition } from 'evenkeel';
import type { DnsRecordSet } from '../cloud/record-set-api.ts';
import type { DnsZone, Listing } from '../cloud/zone-api.ts';
import { canonicalDomain } from '../names.ts';
import { rejectionOf } from '../rejection.ts';
import type { ZoneObject } from '../resources.ts';
import type { RecordSetObject } from './resource.ts';
import { agrees, wantedOf } from './wanted.ts';

export interface Moved {
  zone: ZoneObject;
  /** Undefined if Designate has no zone for it. */
  source: DnsZone | undefined;
}

/** The state is part of it, as recent releases of Designate go PENDING at once and raise the serial seconds later. */
export function stampOf(source: DnsZone | undefined): string | undefined {
  return source?.type === 'PRIMARY' ? `${source.id}/${source.serial}/${source.status}` : undefined;
}

/** The Zones whose records may have changed since they were last compared. */
export function movedAmong(zones: readonly ZoneObject[], listing: Listing): Moved[] {
  const byId = new Map(listing.zones.map((source) => [source.id, source]));
  const byDomain = new Map(listing.zones.map((source) => [canonicalDomain(source.name), source]));
  return zones.flatMap((zone) => {
    const { zoneId, recordsChecked } = zone.status ?? {};
    const source = zoneId ? (byId.get(zoneId) ?? byDomain.get(canonicalDomain(zone.spec.domain))) : undefined;
    return (source ?? listing.complete) && stampOf(source) !== recordsChecked ? { zone, source } : [];
  });
}

/** Those of a zone's RecordSets that should run, given the record sets that Designate has. */
export function behindAmong(
  recordSets: readonly RecordSetObject[],
  domain: string,
  listed: readonly DnsRecordSet[],
): RecordSetObject[] {
  const byId = new Map(listed.map((found) => [found.id, found]));
  return recordSets.filter((recordSet) => {
    const found = byId.get(recordSet.status?.recordSetId ?? '');
    if (findCondition(recordSet, 'Ready')?.status !== 'True' || found?.status !== 'ACTIVE') return true;
    return rejectionOf(() => wantedOf(recordSet, domain)) !== undefined || !agrees(found, wantedOf(recordSet, domain));
  });
}
