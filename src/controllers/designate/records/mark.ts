// Who owns a record set. Its description in Designate names the RecordSet, as in
// `Managed by evenkeel for RecordSet shop/www (a1b2c3d4e5f6)`. That has no UID, so it holds after a restore.
import { digest, type ObjectName } from 'evenkeel';
import type { DnsRecordSet, RecordSetFields } from '../cloud/record-set-api.ts';
import { canonicalDomain } from '../names.ts';
import { placesIn } from './place.ts';
import type { RecordSetObject } from './resource.ts';

interface Claimant {
  metadata: ObjectName;
  status?: { recordSetId?: string | undefined } | undefined;
}

const MARK = /^Managed by evenkeel for RecordSet (\S+\/\S+) \(\S+\)$/;
/** A description has 160 characters at most. */
const MAX_OWNER_LENGTH = 110;
/** No name has this character. It comes before the hash that stands for the end of a long one. */
export const CUT = '~';

/** The hash of the values tells an edit by hand, which leaves the description alone, from another install's update. */
export function markOf(owner: ObjectName, { records, ttl }: Omit<RecordSetFields, 'description'>): string {
  return `Managed by evenkeel for RecordSet ${ownerKey(owner)} (${digest(JSON.stringify([records, ttl]))})`;
}

export function ownerKey({ namespace, name }: ObjectName): string {
  const key = `${namespace}/${name}`;
  return key.length <= MAX_OWNER_LENGTH ? key : `${key.slice(0, MAX_OWNER_LENGTH - 13)}${CUT}${digest(key)}`;
}

export function markedOwner({ description }: DnsRecordSet): string | undefined {
  return MARK.exec(description ?? '')?.[1];
}

/** A record set whose description somebody has overwritten is still known by its ID. */
export function isOwnedBy({ metadata, status }: Claimant, found: DnsRecordSet): boolean {
  const owner = markedOwner(found);
  return owner ? owner === ownerKey(metadata) : found.id === status?.recordSetId;
}

/**
 * Gives a test for the record sets of a zone that these RecordSets manage now. The mark alone cannot tell, as it stays on
 * a record set that `Retain` has kept, while a RecordSet of that name goes on to manage another.
 */
export function managedBy(recordSets: readonly RecordSetObject[], zoneId: string): (found: DnsRecordSet) => boolean {
  const keyOf = (type: string, name: string): string => `${type} ${canonicalDomain(name)}`;
  const inZone = recordSets
    .flatMap(({ metadata, status }) => placesIn(status).map((place) => ({ metadata, status: place })))
    .filter(({ status }) => status.zoneId === zoneId);
  const byPlace = Map.groupBy(inZone, ({ status }) => keyOf(status.type, status.fqdn));
  return (found) => byPlace.get(keyOf(found.type, found.name))?.some((owner) => isOwnedBy(owner, found)) ?? false;
}
