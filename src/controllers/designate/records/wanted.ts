// What a RecordSet asks Designate to hold.
import { isIPv4 } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import type { DnsRecordSet, RecordSetFields } from '../cloud/record-set-api.ts';
import { canonicalDomain, labelsProblem } from '../names.ts';
import { BadValue, inField, Rejection, rejectionOf } from '../rejection.ts';
import type { ZoneStatus } from '../resources.ts';
import { markOf } from './mark.ts';
import { type Place, RECORD_TYPES, type RecordSetObject, type RecordType, TYPE_PROBLEM } from './resource.ts';
import { readValue } from './values.ts';

export interface Wanted extends RecordSetFields {
  name: string;
  type: RecordType;
}

/** A DNS message has room for 65,535 bytes, and a record set must fit in one. */
const MAX_TOTAL_LENGTH = 60_000;

/** Throws a `Rejection` if the spec is wrong or ambiguous. `domain` is the zone's name, as Designate spells it. */
export function wantedOf({ metadata, spec }: RecordSetObject, domain: string): Wanted {
  const { type, records } = readRecords(spec, domain);
  const name = inField('spec.name', () => readName(spec.name.trim(), type, domain));
  const ttl = spec.ttl ?? null;
  return { name, type, records, ttl, description: markOf(metadata, { records, ttl }) };
}

/** Where the spec puts the records. Undefined if the spec is wrong, or the Zone has no zone. */
export function wantedPlace(recordSet: RecordSetObject, { zoneId, domain }: ZoneStatus = {}): Place | undefined {
  if (!zoneId || !domain || rejectionOf(() => wantedOf(recordSet, domain))) return undefined;
  const { name, type } = wantedOf(recordSet, domain);
  return { zoneId, fqdn: name, type };
}

export function readRecords(spec: RecordSetObject['spec'], domain: string): Pick<Wanted, 'type' | 'records'> {
  const type = RECORD_TYPES.find((known) => known === spec.type.toUpperCase());
  if (!type) throw new Rejection('spec.type', TYPE_PROBLEM);
  const values = spec.records.map((value, index) =>
    inField(`spec.records[${index}]`, () => readValue(type, value, domain)),
  );
  const records = [...new Set(values)].toSorted();
  if (type === 'CNAME' && records.length > 1) throw new Rejection('spec.records', 'must have one value for a CNAME');
  if (records.join('').length > MAX_TOTAL_LENGTH) {
    throw new Rejection('spec.records', `must have at most ${MAX_TOTAL_LENGTH} characters in all`);
  }
  return { type, records };
}

export function agrees(found: DnsRecordSet, { records, ttl, description }: Wanted): boolean {
  return (
    found.description === description &&
    (found.ttl ?? null) === ttl &&
    isDeepStrictEqual(found.records.toSorted(), records)
  );
}

function readName(given: string, type: RecordType, domain: string): string {
  if (type === 'PTR' && isIPv4(given) && canonicalDomain(domain).endsWith('.in-addr.arpa.')) {
    throw new BadValue('is an address. Write the name within the reverse zone, as in 10 for 10.2.0.192.in-addr.arpa.');
  }
  const prefix = prefixOf(given, canonicalDomain(domain));
  const problem = labelsProblem(prefix.replace(/^\*\./, 'x.') + domain);
  if (problem) throw new BadValue(prefix.includes('*', 1) ? 'can have * only as its whole first label' : problem);
  if (!prefix && type === 'NS') throw new BadValue("is the zone's own name, whose NS records Designate manages");
  if (!prefix && type === 'CNAME') throw new BadValue("is the zone's own name, which cannot have a CNAME");
  if (type === 'NS' && prefix.startsWith('*')) throw new BadValue('cannot be a wildcard for NS records');
  if (type === 'SRV' && !/^_[^.]+\._[^.]+\./.test(prefix + domain)) {
    throw new BadValue('must start with a service and a protocol, as in _sip._tcp');
  }
  // Designate compares the zone's part of the name letter for letter, case included.
  return prefix + domain;
}

/** The labels before the zone's domain, each with its dot. A name that ends in the domain is whole, even with no final dot. */
function prefixOf(given: string, domain: string): string {
  const name = given === '@' ? domain : canonicalDomain(given);
  if (name === domain || name.endsWith(`.${domain}`)) return name.slice(0, -domain.length);
  if (given.endsWith('.')) throw new BadValue(`ends in a dot, and is not in the zone ${domain}`);
  return name;
}
