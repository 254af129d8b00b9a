import { lookup } from 'node:dns';
import type { LookupFunction } from 'node:net';
import { promisify } from 'node:util';
import ipaddr from 'ipaddr.js';

export class PrivateAddressError extends Error {}

const NAT64 = ipaddr.parseCIDR('64:ff9b::/96');
const GLOBAL_UNICAST = ipaddr.parseCIDR('2000::/3');

/** False for loopback, link-local, private, shared, multicast and reserved addresses, however they are spelled. */
export function isPublicAddress(text: string): boolean {
  const address = ipaddr.process(text);
  if (address.kind() === 'ipv4') return address.range() === 'unicast';
  // An IPv6-only cluster reaches IPv4 hosts through this prefix.
  if (address.match(NAT64)) return ipaddr.fromByteArray(address.toByteArray().slice(12)).range() === 'unicast';
  return address.match(GLOBAL_UNICAST) && address.range() === 'unicast';
}

/** One address of a name that has only public ones. IPv4 comes first, as it is for a proxy, which may have no IPv6. */
export async function publicAddressOf(hostname: string): Promise<string> {
  return (await promisify(lookupPublic)(hostname, { order: 'ipv4first' })) as string;
}

/** The socket connects to the very addresses that were checked, so a name cannot change its answer in between. */
export const lookupPublic: LookupFunction = (hostname, options, callback) => {
  lookup(hostname, { ...options, all: true }, (error, addresses) => {
    if (error) return callback(error, []);
    const [first] = addresses;
    if (!first || !addresses.every(({ address }) => isPublicAddress(address))) {
      return callback(new PrivateAddressError(), []);
    }
    return options.all ? callback(null, addresses) : callback(null, first.address, first.family);
  });
};
