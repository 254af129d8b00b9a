// A topic is what a run subscribes to. That of one object is its ref. That of a list is `KIND@NAMESPACE@` followed by
// the tokens of its selector, in order, which lets lua/subscriptions.lua find the lists that a change concerns.
import { digest } from '../model/resource/digest.ts';
import type { Requirement } from '../model/resource/selector.ts';

export interface ListTopic {
  kind: string;
  /** `undefined` for all of them. */
  namespace: string | undefined;
  /** An object is in the list only if it has all of these among its `labelTokens`. */
  tokens: string[];
}

export function listTopic(
  kindId: string,
  namespace: string | undefined,
  labels: Record<string, string | boolean>,
): string {
  // The absence of a label has no token, so it does not narrow the subscription.
  const tokens = Object.entries(labels).flatMap(([key, value]) => (value === false ? [] : token(key, value)));
  return `${kindId}@${namespace ?? '*'}@${tokens.toSorted().join('')}`;
}

/** The labels for a topic that covers all that these requirements select. Unless it is exact, it covers more. */
export function topicLabelsOf(requirements: readonly Requirement[]): {
  labels: Record<string, string | true>;
  isExact: boolean;
} {
  const labels = new Map<string, string | true>();
  let exact = 0;
  for (const requirement of requirements) {
    const { key, operator } = requirement;
    if (operator === 'NotIn' || operator === 'DoesNotExist' || labels.has(key)) continue;
    const values = 'values' in requirement ? requirement.values : [];
    labels.set(key, values.length === 1 ? values[0]! : true);
    if (values.length <= 1) exact++;
  }
  return { labels: Object.fromEntries(labels), isExact: exact === requirements.length };
}

/** `undefined` for the topic of one object, which always has a slash. */
export function parseListTopic(topic: string): ListTopic | undefined {
  if (topic.includes('/')) return undefined;
  const [kind, namespace, tokens = ''] = topic.split('@');
  return { kind: kind!, namespace: namespace === '*' ? undefined : namespace, tokens: splitTokens(tokens) };
}

/** A token for every selector term that these labels satisfy. They are hashes, because labels are content. */
export function labelTokens(labels: Record<string, string> = {}): string {
  return Object.entries(labels)
    .flatMap(([key, value]) => [token(key, value), token(key, true)])
    .toSorted()
    .join('');
}

export function splitTokens(tokens: string): string[] {
  return tokens.match(/[^,]+,/g) ?? [];
}

function token(key: string, value: string | true): string {
  return `${digest(value === true ? key : `${key}=${value}`)},`;
}

/** A digest of the versions of a list's members. Order does not matter, and a member can be taken out again. */
export class ListDigest {
  readonly #bits: bigint;

  constructor(bits = 0n) {
    this.#bits = bits;
  }

  /** Adds members that it does not have, and takes out those that it has. */
  toggled(members: Iterable<readonly [ref: string, version: string]>): ListDigest {
    let bits = this.#bits;
    for (const [ref, version] of members)
      bits ^= Buffer.from(digest(`${ref} ${version}`), 'base64url').readBigUInt64BE();
    return new ListDigest(bits);
  }

  toString(): string {
    return this.#bits.toString(36);
  }
}
