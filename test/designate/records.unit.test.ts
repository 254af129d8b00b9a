// How a RecordSet's spec is read, and what the poll makes of it.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { movedAmong } from '../../src/controllers/designate/records/check.ts';
import { isOwnedBy } from '../../src/controllers/designate/records/mark.ts';
import { wantedOf } from '../../src/controllers/designate/records/wanted.ts';
import { checkType, listedMasters } from '../../src/controllers/designate/zone-rules.ts';
import { DKIM } from './record-samples.ts';

const wanted = (spec: object, domain = 'Example.com.', metadata = { namespace: 'shop', name: 'www' }) =>
  wantedOf({ metadata, spec: { name: '_a._b', type: 'A', records: ['192.0.2.1'], ...spec } } as any, domain);
const text = (value: string) => wanted({ type: 'TXT', records: [value] }).records[0]!;
const refusal = (field: string, words: string) =>
  expect.objectContaining({ field, message: expect.stringContaining(words) });

test.for([
  ['@', 'Example.com.'],
  ['example.COM', 'Example.com.'],
  ['WWW', 'www.Example.com.'],
  ['www.example.com', 'www.Example.com.'],
  ['www.example.com.example.com.', 'www.example.com.Example.com.'],
  ['notexample.com', 'notexample.com.Example.com.'],
  ['*', '*.Example.com.'],
])('the name %s is %s', ([name, fqdn]) => expect(wanted({ name }).name).toBe(fqdn));

test.for([
  ['www.example.org.', 'A', '192.0.2.1', 'not in the zone'],
  ['a.*', 'A', '192.0.2.1', 'first label'],
  ['a..b', 'A', '192.0.2.1', 'labels'],
  ['bücher', 'A', '192.0.2.1', 'Punycode'],
  ['@', 'NS', 'ns.example.org', 'Designate manages'],
  ['*', 'NS', 'ns.example.org', 'wildcard'],
  ['@', 'CNAME', 'example.org', 'cannot have a CNAME'],
  ['sip', 'SRV', '1 1 1 example.org', '_sip._tcp'],
])('the name %s is refused for %s', ([name, type, value, words]) => {
  expect(() => wanted({ name, type, records: [value] })).toThrow(refusal('spec.name', words!));
});

test('an address is no name for a PTR record, though four nibbles are', () => {
  const ptr = (name: string, domain: string) => wanted({ name, type: 'PTR', records: ['a.example'] }, domain).name;
  expect(() => ptr('192.0.2.10', '2.0.192.in-addr.arpa.')).toThrow(refusal('spec.name', 'is an address'));
  expect(ptr('1.0.0.0', '8.b.d.ip6.arpa.')).toBe('1.0.0.0.8.b.d.ip6.arpa.');
});

test.for([
  ['A', '192.0.2.010', 'leading zeros'],
  ['AAAA', 'fe80::1%eth0', 'IPv6'],
  ['CNAME', 'www', 'whole name'],
  ['CNAME', '192.0.2.1', 'not an address'],
  ['MX', 'mail.example.com', 'a priority'],
  ['MX', '70000 mail.example.com', '65535'],
  ['MX', '10 a..b.', 'labels'],
  ['SRV', '1 1 sip.example.com', 'a weight'],
  ['SSHFP', '4 2 abcdef', '64 hex digits'],
  ['CAA', '0 issue "ca.example; account=1"', 'semicolon'],
  ['SSHFP', `6 1 ${'a'.repeat(40)}`, '4 is the most'],
  ['CAA', '128 issue "ca.example"', '1 is the most'],
  ['CAA', '0 iodef ftp://example.com/', 'mailto'],
  ['TXT', ' ', 'is empty'],
  ['TXT', 'one\ntwo', 'line break'],
  ['TXT', '"quoted" and not', 'outside its quotes'],
  ['TXT', '( "v=DKIM1; p=MIIB" ) ; DKIM key for example.com', 'outside its quotes'],
  ['TXT', '"a=1" "b=2"', 'several short strings'],
  ['TXT', '"\\999"', 'not a byte'],
])('%s %j is refused', ([type, value, words]) => {
  expect(() => wanted({ type, records: [value] })).toThrow(refusal('spec.records[0]', words!));
});

test('a CNAME has one value, and a record set fits in a DNS message', () => {
  expect(() => wanted({ type: 'CNAME', records: ['a.test', 'b.test'] })).toThrow(refusal('spec.records', 'one value'));
  const records = Array.from({ length: 8 }, (_, index) => String(index).repeat(8000));
  expect(() => wanted({ type: 'TXT', records })).toThrow(refusal('spec.records', 'in all'));
});

test('a key can be pasted from a zone file', () => {
  const strings = text(`( "${DKIM.slice(0, 255)}"\r\n  "${DKIM.slice(255)}" )`).split(' "');
  expect(strings.join('').replaceAll('"', '')).toBe(DKIM);
});

test('any text keeps its bytes, in strings that Designate takes, and reads back as itself', async () => {
  const line = fc
    .string({ unit: 'binary', maxLength: 400, size: 'max' })
    .map((any) => `x${any.replaceAll(/[\r\n]/g, '')}x`);
  await fc.assert(
    fc.asyncProperty(fc.oneof(line, fc.stringMatching(/^x[ "\\;a]{240,270}x$/)), async (value) => {
      const strings = text(value).match(/"[^"]*"/g)!;
      expect(Math.max(...strings.map(({ length }) => length))).toBeLessThanOrEqual(255);
      const escaped = strings.map((quoted) => quoted.slice(1, -1)).join('');
      const latin1 = escaped.replaceAll(/\\(\d{3})/g, (_, digits) => String.fromCodePoint(Number(digits)));
      expect(Buffer.from(latin1, 'latin1').toString()).toBe(value);
      expect(text(text(value))).toBe(text(value));
    }),
    { seed: 1 },
  );
});

test('the mark fits in a description, and tells apart the longest names', () => {
  const [one, other] = ['a', 'b'].map((end) => ({ namespace: 'n'.repeat(63), name: 'r'.repeat(252) + end }));
  const found: any = { id: '1', description: wanted({}, 'a.test.', one).description };
  expect(found.description.length).toBeLessThanOrEqual(160);
  expect(isOwnedBy({ metadata: one! }, found)).toBe(true);
  expect(isOwnedBy({ metadata: other!, status: { recordSetId: '1' } }, found)).toBe(false);
});

test('a zone has moved with its serial, state or ID, and is gone only by a whole list', () => {
  const zone: any = { spec: { domain: 'a.test' }, status: { zoneId: '1', recordsChecked: '1/7/ACTIVE' } };
  const source = { id: '1', name: 'a.test.', type: 'PRIMARY', status: 'ACTIVE', serial: 7 };
  const moved = (zones, complete = true) => movedAmong([zone], { zones, complete }).length;
  expect([moved([source]), moved([], false), moved([])]).toEqual([0, 0, 1]);
  for (const change of [{ serial: 8 }, { status: 'PENDING' }, { id: '2' }])
    expect(moved([{ ...source, ...change }], false)).toBe(1);
});

test('a secondary zone has masters, and no TTL or email of its own', () => {
  const check = (spec: object) => () =>
    checkType({ domain: 'a.test', type: 'SECONDARY', masters: ['192.0.2.1'], ...spec });
  expect(check({ masters: ['2001:db8::53', 'ns.example.com:5353'] })).not.toThrow();
  expect(check({ masters: ['192.0.2.1', '192.0.2.1:70000'] })).toThrow(refusal('spec.masters[1]', 'address'));
  expect(check({ ttl: 60 })).toThrow(refusal('spec.ttl', 'left out'));
  expect(check({ type: 'PRIMARY' })).toThrow(refusal('spec.masters', 'only for'));
  expect(listedMasters(['2001:db8::53', '192.0.2.1:53'])).toEqual(['192.0.2.1', '2001:db8::53']);
});
