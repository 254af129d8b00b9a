import type { Place, RecordSetStatus } from './resource.ts';

/** Everywhere that a RecordSet may have records: first where it last set out to write, and then where it is moving from. */
export function placesIn({ zoneId, fqdn, type, recordSetId, previous = [] }: RecordSetStatus = {}): Place[] {
  return zoneId && fqdn && type ? [{ zoneId, fqdn, type, recordSetId }, ...previous] : [];
}

export function isSamePlace(one: Place, other: Place): boolean {
  return one.zoneId === other.zoneId && one.fqdn === other.fqdn && one.type === other.type;
}

/** Whether one name cannot have two record sets of these types. */
export function typesCollide(one: string, other: string): boolean {
  return one === other || [one, other].includes('CNAME');
}

export function placesCollide(one: Place, other: Place): boolean {
  return one.zoneId === other.zoneId && one.fqdn === other.fqdn && typesCollide(one.type, other.type);
}
