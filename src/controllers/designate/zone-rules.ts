import { isIP } from 'node:net';
import { canonicalDomain, labelsProblem } from './names.ts';
import { Rejection } from './rejection.ts';
import type { ZoneObject } from './resources.ts';

/** Throws a `Rejection` if the fields do not fit the zone's type. */
export function checkType({ type, masters = [], email, ttl }: ZoneObject['spec']): void {
  if (type === 'PRIMARY') {
    if (masters.length > 0) throw new Rejection('spec.masters', 'is only for a zone of type SECONDARY');
    return;
  }
  if (masters.length === 0) throw new Rejection('spec.type', 'is SECONDARY, which needs spec.masters');
  for (const [field, value] of Object.entries({ email, ttl })) {
    if (value !== undefined)
      throw new Rejection(`spec.${field}`, 'must be left out, as a SECONDARY zone takes it from its masters');
  }
  const index = masters.findIndex((master) => !isMaster(master));
  if (index >= 0)
    throw new Rejection(
      `spec.masters[${index}]`,
      'must be an address or a host, as in 192.0.2.1 or ns.example.com:5353',
    );
}

/** The masters as Designate lists them, which is without the default port, and sorted. */
export function listedMasters(masters: readonly string[]): string[] {
  return [...new Set(masters.map((master) => (isIP(master) ? master : master.replace(/:53$/, ''))))].toSorted();
}

/** Designate splits at the first colon, so an IPv6 address can have no port. */
function isMaster(master: string): boolean {
  const [, host, port = 53] = /^([^:]+)(?::([1-9]\d{0,4}))?$/.exec(master) ?? [];
  return isIP(master) > 0 || (host !== undefined && !labelsProblem(canonicalDomain(host)) && Number(port) <= 65_535);
}
