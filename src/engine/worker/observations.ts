import type { WorkItem } from '../../queue/consumer.ts';
import type { Known, Listed, ObservedChanges, Stamp } from '../../queue/records.ts';
import { parseRef } from '../../model/resource/kind.ts';
import { isNewerVersion } from '../../model/resource/object.ts';
import type { ListVersions } from './reads/list-versions.ts';

/** A child as this owner last applied it. */
export interface Applied {
  version: string;
  uid: string;
  hash: string;
}

/**
 * What one run sees of the cluster, which decides whether a later event is news or an echo (queue/lua/echo.lua).
 *
 * A run knows the oldest version at which it saw an object. Its own write moves that forward only if the write was
 * conditional on that same version: then nobody else's change lies in between. Otherwise the event wakes the object.
 */
export class Observations {
  readonly #item: Pick<WorkItem, 'observed' | 'subscribe'>;
  readonly #trusted: boolean;
  /** By ref. `undefined` stands for "absent". */
  readonly #known = new Map<string, Known | undefined>();
  /** The oldest version of each that the handler may have acted on. */
  readonly #firstSeen = new Map<string, string>();
  /** By request, its first reply and its latest. Those in between, as when a handler polls, add nothing to them. */
  readonly #lists = new Map<
    string,
    { topic: string | undefined; replies: [first: ListVersions, ...latest: ListVersions[]] }
  >();
  readonly #subscriptions = new Map<string, Promise<Stamp>>();
  readonly #disowned: string[] = [];

  /** Unless it is `trusted`, what earlier runs applied is read again. */
  constructor(item: Pick<WorkItem, 'observed' | 'subscribe'>, trusted: boolean) {
    this.#item = item;
    this.#trusted = trusted;
  }

  /** As an earlier run left it, if no change to it has been seen since. */
  applied(ref: string): Applied | undefined {
    const { version, applied } = (this.#trusted && this.#item.observed.known.get(ref)) || {};
    return version && applied ? { version, ...applied } : undefined;
  }

  /** Whether a gateway has reported this child, and has not reported its end since. */
  isDelivered(ref: string): boolean {
    return this.#item.observed.children.has(ref);
  }

  /** The keys of what this object owns of a kind, as far as gateways and earlier runs have seen. */
  children(kindId: string): Set<string> {
    const { known, children } = this.#item.observed;
    const refs = [...children.keys(), ...known.keys().filter((ref) => known.get(ref)!.applied)].map(parseRef);
    return new Set(refs.filter((ref) => ref.kindId === kindId).map(({ key }) => key));
  }

  /** Gives the stamp after which a read must have been sent. For an earlier subscription, `freshAfter` covers that. */
  subscribe(topic: string): Promise<Stamp> {
    let subscribed = this.#subscriptions.get(topic);
    if (!subscribed) {
      subscribed = this.#item.observed.topics.has(topic) ? Promise.resolve(0) : this.#item.subscribe(topic);
      this.#subscriptions.set(topic, subscribed);
    }
    return subscribed;
  }

  saw(ref: string, version: string | null): void {
    if (this.#known.has(ref)) return;
    this.#known.set(ref, version ? { version } : undefined);
    if (!version) return;
    this.#firstSeen.set(ref, version);
    for (const { replies } of this.#lists.values()) this.#compare(ref, replies[0]);
  }

  sawList(request: string, list: ListVersions, topic: string | undefined): void {
    const key = `${request} ${topic ?? ''}`;
    const first = this.#lists.get(key)?.replies[0];
    this.#lists.set(key, { topic, replies: first ? [first, list] : [list] });
    for (const ref of this.#firstSeen.keys()) this.#compare(ref, list);
  }

  /** `from` is the write's precondition, or `null` for a create. */
  wrote(ref: string, from: string | null, to: string, applied?: Omit<Applied, 'version'>): void {
    this.#advance(ref, from, { version: to, applied });
  }

  deleted(ref: string, from: string, uid: string): void {
    this.#advance(ref, from, { deleted: uid });
  }

  /** The object turned out to be absent, or somebody else's. */
  disown(ref: string): void {
    this.#disowned.push(ref);
  }

  /** What to store. A run whose handler was not called keeps the subscriptions of the last one that was. */
  changes(handled: boolean): ObservedChanges {
    const { known: before, topics: subscribed } = this.#item.observed;
    const known: ObservedChanges['known'] = new Map();
    for (const ref of before.keys()) if (this.#known.has(ref) || !this.applied(ref)) known.set(ref, undefined);
    for (const [ref, seen] of this.#known) {
      const earlier = this.applied(ref);
      if (seen) known.set(ref, earlier && earlier.version === seen.version && !seen.applied ? before.get(ref) : seen);
    }
    const named = new Set([...before.keys(), ...known.keys()].filter((ref) => known.get(ref) ?? !known.has(ref)));

    const topics: ObservedChanges['topics'] = new Map();
    for (const topic of handled ? subscribed.keys() : [])
      if (!this.#subscriptions.has(topic)) topics.set(topic, undefined);
    for (const { topic, replies } of this.#lists.values()) {
      if (!topic) continue;
      const listed = replies.map((list) => list.listed(named));
      topics.set(topic, (topics.has(topic) ? [topics.get(topic)!, ...listed] : listed).reduce(joined));
    }
    return { known, topics, children: new Map(this.#disowned.map((ref) => [ref, undefined])) };
  }

  /** A list that is older than a read has missed a change, also if that change is what would put the object in it. */
  #compare(ref: string, list: ListVersions): void {
    if (!ref.startsWith(`${list.kindId}/`)) return;
    const version = list.members.get(ref) ?? list.version;
    if (!isNewerVersion(this.#firstSeen.get(ref)!, version)) return;
    this.#firstSeen.set(ref, version);
    this.#known.set(ref, { version });
  }

  #advance(ref: string, from: string | null, to: Known): void {
    this.saw(ref, from);
    const seen = this.#known.get(ref);
    if (from === null ? seen === undefined : seen?.version === from) this.#known.set(ref, to);
  }
}

/** What to keep of two lists under one topic. */
function joined(earlier: Listed, later: Listed): Listed {
  if (!earlier.chosen || !later.chosen) return earlier.digest === later.digest ? { digest: later.digest } : {};
  return { chosen: { ...earlier.chosen, members: { ...later.chosen.members, ...earlier.chosen.members } } };
}
