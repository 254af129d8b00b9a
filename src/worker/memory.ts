import type { Turn } from '../queue/consumer.ts';
import { memoryFields, type RunEnd } from '../queue/records.ts';

/** A child as this owner last applied it. */
export interface Applied {
  version: string;
  uid: string;
  hash: string;
}

const { known: KNOWN, child: CHILD, subscription: SUBSCRIPTION } = memoryFields;

/**
 * What an object's runs know of other objects, which decides whether a later event is news.
 *
 * A run knows the version at which it first saw an object. Its own write moves that forward only if the write was
 * conditional on that same version: then nobody else's change lies in between. Otherwise the event wakes the object.
 */
export class Memory {
  readonly #turn: Pick<Turn, 'memory' | 'subscribe'>;
  readonly #trusted: boolean;
  /** By ref. `null` stands for "absent". */
  readonly #versions = new Map<string, string | null>();
  readonly #applied = new Map<string, Applied>();
  /** By kind, the versions in this run's first list that held each object. They are too many to store. */
  readonly #listed = new Map<string, Map<string, string>>();
  readonly #subscriptions = new Map<string, Promise<void>>();
  readonly #disowned: string[] = [];

  constructor(turn: Pick<Turn, 'memory' | 'subscribe'>, trusted: boolean) {
    this.#turn = turn;
    this.#trusted = trusted;
  }

  /** As an earlier run left it, if no change to it has been seen since. */
  applied(ref: string): Applied | undefined {
    const [version, uid, hash] = (this.#trusted && this.#turn.memory.get(KNOWN + ref)?.split(' ')) || [];
    return version && uid && hash ? { version, uid, hash } : undefined;
  }

  /** The keys of what this object owns of a kind, as far as gateways and earlier runs have seen. */
  children(kindId: string): Set<string> {
    const keys = new Set<string>();
    for (const [field, value] of this.#turn.memory) {
      const isChild = field.startsWith(CHILD) || (field.startsWith(KNOWN) && value.includes(' '));
      if (isChild && field.startsWith(`${kindId}/`, CHILD.length))
        keys.add(field.slice(CHILD.length + kindId.length + 1));
    }
    return keys;
  }

  subscribe(entry: string): Promise<void> {
    let subscribed = this.#subscriptions.get(entry);
    if (!subscribed) {
      subscribed = this.#turn.memory.has(SUBSCRIPTION + entry) ? Promise.resolve() : this.#turn.subscribe(entry);
      this.#subscriptions.set(entry, subscribed);
    }
    return subscribed;
  }

  saw(ref: string, version: string | null): void {
    if (this.#versions.has(ref)) return;
    const listed = this.#listed.get(ref.slice(0, ref.indexOf('/')));
    // If a list came first, the handler may have acted on that.
    this.#versions.set(ref, listed ? (listed.get(ref) ?? null) : version);
  }

  sawList(kindId: string, versions: Iterable<[ref: string, version: string]>): void {
    this.#listed.set(kindId, new Map([...versions, ...(this.#listed.get(kindId) ?? [])]));
  }

  /** `from` is the write's precondition, or `null` for a create. */
  wrote(ref: string, from: string | null, to: string, applied?: Omit<Applied, 'version'>): void {
    this.saw(ref, from);
    if (this.#versions.get(ref) !== from) return;
    this.#versions.set(ref, to);
    if (applied) this.#applied.set(ref, { ...applied, version: to });
  }

  deleted(ref: string, from: string, uid: string): void {
    this.wrote(ref, from, `-${uid}`);
  }

  /** The object turned out to be absent, or somebody else's. */
  disown(ref: string): void {
    this.#disowned.push(ref);
  }

  /** What to store. A run whose handler was not called keeps the subscriptions of the last one that was. */
  changes(handled: boolean): Pick<RunEnd, 'remember' | 'forget'> {
    const { memory } = this.#turn;
    const known = new Map<string, string>();
    for (const [ref, version] of this.#versions) {
      const applied = this.#applied.get(ref) ?? this.applied(ref);
      if (version)
        known.set(KNOWN + ref, applied?.version === version ? `${version} ${applied.uid} ${applied.hash}` : version);
    }
    const forget = this.#disowned.map((ref) => CHILD + ref);
    for (const field of memory.keys()) {
      const subject = field.slice(KNOWN.length);
      const outdated = field.startsWith(KNOWN)
        ? !known.has(field) && (this.#versions.has(subject) || !this.applied(subject))
        : field.startsWith(SUBSCRIPTION) && handled && !this.#subscriptions.has(subject);
      if (outdated) forget.push(field);
    }
    return { remember: Object.fromEntries(known), forget };
  }
}
