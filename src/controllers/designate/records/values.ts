// Record values, from what people type to the one spelling that is sent. Designate hands a value to its name servers as
// zone file text, and checks little of it. One that does not parse there would stop the transfers of the whole zone.
import { isIP, isIPv4, isIPv6 } from 'node:net';
import { canonicalDomain, labelsProblem } from '../names.ts';
import { BadValue } from '../rejection.ts';
import type { RecordType } from './resource.ts';
import { textValue } from './text.ts';

/** The length of a fingerprint in hex digits, by its type: SHA-1 or SHA-256. */
const FINGERPRINT_LENGTHS: Record<string, number> = { 1: 40, 2: 64 };
/** DNS allows 255 for both, but Designate refuses more than this. */
const [MAX_SSHFP_ALGORITHM, MAX_CAA_FLAGS] = [4, 1];

const READERS: Record<RecordType, (value: string, domain: string) => string> = {
  A(value) {
    if (!isIPv4(value)) throw new BadValue('must be an IPv4 address with no leading zeros, as in 192.0.2.1');
    return value;
  },
  AAAA(value) {
    const address = isIPv6(value) && URL.parse(`http://[${value}]`)?.hostname.slice(1, -1);
    if (!address) throw new BadValue('must be an IPv6 address, as in 2001:db8::1');
    return address;
  },
  CNAME: hostName,
  NS: hostName,
  PTR: hostName,
  MX(value, domain) {
    const [priority, host] = parts(value, /^(\d+)\s+(\S+)$/, 'a priority and a host, as in 10 mail.example.com.');
    // A lone dot says that the domain takes no mail.
    return `${integer(priority, 65_535)} ${host === '.' ? host : hostName(host, domain)}`;
  },
  SRV(value, domain) {
    const form = 'a priority, a weight, a port and a host, as in 10 5 5060 sip.example.com.';
    const fields = parts(value, /^(\d+)\s+(\d+)\s+(\d+)\s+(\S+)$/, form);
    return [...fields.slice(0, 3).map((field) => integer(field, 65_535)), hostName(fields[3], domain)].join(' ');
  },
  SSHFP(value) {
    const form = 'an algorithm, a type of 1 or 2, and a fingerprint, as ssh-keygen -r prints them';
    const [algorithm, type = '', digits = ''] = parts(value, /^(\d+)\s+([12])\s+([\da-f][\da-f\s:]*)$/i, form);
    const fingerprint = digits.replaceAll(/[\s:]/g, '').toLowerCase();
    const length = FINGERPRINT_LENGTHS[type];
    if (fingerprint.length !== length) throw new BadValue(`must have a fingerprint of ${length} hex digits`);
    return `${integer(algorithm, MAX_SSHFP_ALGORITHM)} ${type} ${fingerprint}`;
  },
  CAA(value) {
    const form = 'flags, issue, issuewild or iodef, and a value, as in 0 issue "letsencrypt.org"';
    const [flags, tag = '', given = ''] = parts(value, /^(\d+)\s+(issue|issuewild|iodef)\s+(\S.*)$/i, form);
    const text = given.replace(/^"(.*)"$/, '$1');
    // Designate refuses quotes. Without them its name servers take a semicolon for a comment, and serve a laxer rule.
    if (!/^[!-~]+$/.test(text) || /[;"()\\]/.test(text)) {
      throw new BadValue(
        'must have one plain issuer or URL. Designate cannot serve a semicolon, a space or an empty value',
      );
    }
    return `${integer(flags, MAX_CAA_FLAGS)} ${tag.toLowerCase()} ${/iodef/i.test(tag) ? reportUrl(text) : hostName(text, '').slice(0, -1)}`;
  },
  TXT: textValue,
};

/** Throws a `BadValue` unless the value has one meaning. `domain` is the zone's, which `@` stands for. */
export function readValue(type: RecordType, value: string, domain: string): string {
  if (!value.trim()) throw new BadValue('is empty');
  return READERS[type](value.trim(), domain);
}

function parts(value: string, pattern: RegExp, form: string): (string | undefined)[] {
  const match = pattern.exec(value);
  if (!match) throw new BadValue(`must be ${form}`);
  return match.slice(1);
}

function integer(digits: string | undefined, max: number): number {
  if (Number(digits) > max) throw new BadValue(`has ${digits}, where ${max} is the most`);
  return Number(digits);
}

function hostName(value: string | undefined = '', domain: string): string {
  const name = canonicalDomain(value === '@' ? domain : value);
  if (isIP(name.slice(0, -1))) throw new BadValue('must have a host name, and not an address');
  const problem = labelsProblem(name);
  if (problem) throw new BadValue(problem);
  if (value !== '@' && !value.includes('.')) {
    throw new BadValue(`has "${value}", which may or may not be in the zone. Write the whole name`);
  }
  return name;
}

/** Designate wants a path, so a URL with none gets its slash. */
function reportUrl(text: string): string {
  const url = URL.parse(text);
  if (!url || !['mailto:', 'http:', 'https:'].includes(url.protocol))
    throw new BadValue('must have a mailto, http or https URL');
  return url.href;
}
