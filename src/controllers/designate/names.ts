import { hash } from 'node:crypto';

const LABEL = /^(?!-)[\w-]{1,63}(?<!-)$/;
const MAX_NAME_LENGTH = 254;

export function withFinalDot(domain: string): string {
  return domain.endsWith('.') ? domain : `${domain}.`;
}

/** The spelling in which domains are compared. */
export function canonicalDomain(domain: string): string {
  return withFinalDot(domain.toLowerCase());
}

export function sameDomain(one: string, other: string): boolean {
  return canonicalDomain(one) === canonicalDomain(other);
}

/** Why Designate would refuse this as the name of a zone, if it would. The final dot is optional. */
export function domainProblem(domain: string): string | undefined {
  const name = withFinalDot(domain);
  return name.split('.').length < 3 ? 'must have two or more labels, as in example.com.' : labelsProblem(name);
}

/** Why Designate would refuse this name, which has its final dot, if it would. */
export function labelsProblem(name: string): string | undefined {
  const labels = name.slice(0, -1).split('.');
  if (name.length > MAX_NAME_LENGTH) return `must be at most ${MAX_NAME_LENGTH} characters, with its final dot`;
  if (labels.every((label) => LABEL.test(label))) return undefined;
  return 'must have labels of 1 to 63 letters, digits, _ or inner -; write other characters in Punycode';
}

/** Why Designate would refuse this address, if it would. The SOA record holds it as a name, with a dot for the `@`. */
export function emailProblem(email: string): string | undefined {
  const valid = email.split('@').length === 2 && !domainProblem(`${email.replace('@', '.')}.`);
  return valid ? undefined : 'must have one @, and otherwise only letters, digits, dots, _ and inner -';
}

/**
 * A mirror's name, which is readable and always valid. The hash tells `a-b.com.` from `a.b.com.`, and one Designate
 * from another.
 */
export function mirrorName(designate: string, domain: string): string {
  const canonical = canonicalDomain(domain);
  const readable = canonical
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, 52)
    .replace(/^-|-$/g, '');
  return `${readable || 'zone'}-${hash('sha256', `${designate}/${canonical}`).slice(0, 10)}`;
}

/** A hash of a domain for use as a label value, which is too short to hold the domain itself. */
export function domainHash(domain: string): string {
  return hash('sha256', canonicalDomain(domain)).slice(0, 32);
}
