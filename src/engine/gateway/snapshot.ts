import type { Listed, Observed } from '../../queue/records.ts';
import { ListDigest, type ListTopic, parseListTopic, splitTokens } from '../../queue/topics.ts';
import { parseRef } from '../../model/resource/kind.ts';
import { isNewerVersion, parseKey } from '../../model/resource/object.ts';
import type { Fingerprint } from './fingerprint.ts';
import type { Reflector } from './reflector.ts';

/** The objects that a list's topic covers. */
interface Members {
  /** By ref, the version of each, newest first. */
  versions: Map<string, string>;
  digest: ListDigest;
}

type Entry = [key: string, object: Fingerprint];

/**
 * Tells whether what a run read is still so, by what the reflectors hold. Lists are worked out once and then kept, which
 * is safe because every later change reaches the queue as an event.
 */
export class Snapshot {
  readonly #reflectors: readonly Reflector[];
  readonly #members = new Map<string, Members>();
  /** By label token, and by namespace, the objects that have it. */
  readonly #indexes = new Map<Reflector, Map<string, Entry[]>>();

  constructor(reflectors: readonly Reflector[]) {
    // One that has never had a list knows nothing. When it gets one, there is another resync.
    this.#reflectors = reflectors.filter(({ basis }) => basis !== 'failure');
  }

  /** `null` if the object is absent or in no selection, and `undefined` if it is not watched. */
  find(ref: string): Fingerprint | null | undefined {
    const { kindId, key } = parseRef(ref);
    const covering = this.#reflectors.filter((one) => one.kind.id === kindId && one.covers(parseKey(key).namespace));
    return covering.length > 0
      ? (covering.find(({ objects }) => objects.has(key))?.objects.get(key) ?? null)
      : undefined;
  }

  /** Objects that the run knew by name are left out of the comparison, as it may have written them after the list. */
  listStands(topic: string, { digest, chosen }: Listed, known: Observed['known']): boolean {
    const { versions, digest: whole } = this.#membersOf(topic);
    if (!chosen) {
      const named = known.keys().flatMap((ref) => (versions.has(ref) ? [[ref, versions.get(ref)!] as const] : []));
      return whole.toggled(named).toString() === digest;
    }
    for (const [ref, version] of versions) {
      if (!isNewerVersion(version, chosen.version)) break;
      if (!known.has(ref)) return false;
    }
    return Object.entries(chosen.members).every(([ref, version]) => versions.get(ref) === version);
  }

  #membersOf(topic: string): Members {
    let members = this.#members.get(topic);
    if (!members) {
      const list = parseListTopic(topic)!;
      const versions = this.#reflectors
        .filter((reflector) => reflector.kind.id === list.kind && (!list.namespace || reflector.covers(list.namespace)))
        .flatMap((reflector) => this.#select(reflector, list))
        .map(([key, { version }]): [string, string] => [`${list.kind}/${key}`, version])
        .sort(([, one], [, other]) => (isNewerVersion(one, other) ? -1 : 1));
      members = { versions: new Map(versions), digest: new ListDigest().toggled(new Map(versions)) };
      this.#members.set(topic, members);
    }
    return members;
  }

  #select(reflector: Reflector, { namespace, tokens }: ListTopic): Entry[] {
    const index = this.#indexOf(reflector);
    const candidates = [namespace ?? '', ...tokens].map((term) => index.get(term) ?? []);
    return candidates
      .reduce((fewest, entries) => (entries.length < fewest.length ? entries : fewest))
      .filter(([key]) => !namespace || parseKey(key).namespace === namespace)
      .filter(([, { labels }]) => tokens.every((token) => labels.includes(token)));
  }

  #indexOf(reflector: Reflector): Map<string, Entry[]> {
    let index = this.#indexes.get(reflector);
    if (index) return index;
    this.#indexes.set(reflector, (index = new Map()));
    for (const entry of reflector.objects) {
      for (const term of new Set(['', parseKey(entry[0]).namespace ?? '', ...splitTokens(entry[1].labels)])) {
        if (!index.get(term)?.push(entry)) index.set(term, [entry]);
      }
    }
    return index;
  }
}
