import type { Logger } from 'pino';
import { type Controller, watchedKinds } from '../authoring/controller.ts';
import type { Ledger } from '../queue/ledger.ts';
import type { Change, Member, Sighting } from '../queue/records.ts';
import { type Kind } from '../resource/kind.ts';
import { parseKey } from '../resource/object.ts';
import { ownerKey } from '../resource/ownership.ts';
import type { Fingerprint } from './fingerprint.ts';
import type { Follower, KindWatch, Transition } from './kind-watch.ts';
import { Outbox } from './outbox.ts';
import type { Pauses } from './pauses.ts';

export interface FeedOptions {
  controller: Controller;
  ledger: Ledger;
  member: Omit<Member, 'role' | 'detail'>;
  /** The shared watches that together cover a kind. */
  watchesOf: (kind: Kind) => KindWatch[];
  pauses: Pauses;
  /** Starts a trace for a change, if traces are on. */
  trace: ((controller: Controller, change: Change) => string | undefined) | undefined;
  log: Logger;
}

/** What a kind is to the controller. */
interface Role {
  reconciled: boolean;
  owned: boolean;
  ignoresStatus: boolean;
}

/** Turns what the watches see into one controller's requests. */
export class Feed implements Follower {
  readonly controller: Controller;
  readonly ledger: Ledger;
  readonly outbox: Outbox;
  /** The watches on the reconciled kind. */
  readonly reconciledWatches: KindWatch[];
  /** During a resync, the versions of each owner's children. Kept current, or it would undo the record of a new one. */
  #children: Map<string, Sighting['children']> | undefined;
  readonly #roles = new Map<KindWatch, Role>();
  readonly #trace: FeedOptions['trace'];

  constructor({ controller, ledger, member, watchesOf, pauses, trace, log }: FeedOptions) {
    const { resource, owns, anyKind } = controller;
    this.controller = controller;
    this.ledger = ledger;
    this.reconciledWatches = watchesOf(resource);
    this.#trace = trace;
    for (const kind of [resource, ...watchedKinds(controller)]) {
      const mentions = watchedKinds(controller).filter(({ id }) => id === kind.id);
      const role = {
        reconciled: kind.id === resource.id,
        owned: anyKind === true || owns.some(({ id }) => id === kind.id),
        ignoresStatus: mentions.length > 0 && mentions.every(({ ignoresStatus }) => ignoresStatus),
      };
      for (const watch of watchesOf(kind)) {
        watch.needsContent ||= role.reconciled || role.ignoresStatus;
        watch.followers.add(this);
        this.#roles.set(watch, role);
      }
    }
    this.outbox = new Outbox({
      ledger,
      member: () => ({
        ...member,
        role: 'gateway',
        detail: { watches: this.watches.map(({ name, state }) => ({ name, phase: state.phase })) },
      }),
      pause: () => pauses.stateOf(controller.name),
      sightings: () => (this.#canResync() ? this.#sightings() : undefined),
      onDataLoss: () =>
        log.warn({ controller: controller.name }, 'Redis may have lost data, so every object is queued again'),
    });
  }

  get watches(): KindWatch[] {
    return [...this.#roles.keys()];
  }

  fingerprintOf(key: string): Fingerprint | undefined {
    return this.#watchCovering(key)?.objects.get(key);
  }

  census(): { objects: number; pausedObjects: number } {
    const census = { objects: 0, pausedObjects: 0 };
    for (const { objects } of this.reconciledWatches) {
      census.objects += objects.size;
      for (const { paused } of objects.values()) if (paused) census.pausedObjects++;
    }
    return census;
  }

  rebased(): void {
    this.outbox.resync();
  }

  changed(watch: KindWatch, { key, version, before, after, by }: Transition): void {
    const { reconciled, owned, ignoresStatus } = this.#roles.get(watch)!;
    const edited = !before || !after || before.content !== after.content;
    if (ignoresStatus && !edited) return;

    const change: Change = { ref: `${watch.kind.id}/${key}`, version, by, deleted: after ? undefined : before?.uid };
    if (reconciled) Object.assign(change, { key, edited });
    if (owned) {
      change.owner = this.#ownerOf(after);
      const formerOwner = this.#ownerOf(before);
      if (formerOwner !== change.owner) change.formerOwner = formerOwner;
      if (change.formerOwner) delete this.#children?.get(change.formerOwner)?.[change.ref];
      this.#noteChild(change.owner, change.ref, version);
    }
    const labels = new Set([before?.labels, after?.labels].filter((tokens) => tokens !== undefined));
    change.audience = { kind: watch.kind.id, namespace: parseKey(key).namespace ?? '*', labels: [...labels] };
    change.trace = this.#trace?.(this.controller, change);
    this.outbox.add(change);
  }

  #ownerOf(child: Fingerprint | undefined): string | undefined {
    const key = ownerKey(child?.owner, this.controller.resource, this.reconciledWatches[0]!.namespaced);
    return key !== undefined && this.#watchCovering(key) ? key : undefined;
  }

  /** The watch on the reconciled kind that would see this key. Keys outside the watched namespaces have none. */
  #watchCovering(key: string): KindWatch | undefined {
    const { namespace } = parseKey(key);
    return this.reconciledWatches.find(
      (watch) => !watch.namespaced || !watch.namespace || watch.namespace === namespace,
    );
  }

  #noteChild(owner: string | undefined, ref: string, version: string): void {
    if (owner === undefined || !this.#children) return;
    if (!this.#children.has(owner)) this.#children.set(owner, Object.create(null) as Sighting['children']);
    this.#children.get(owner)![ref] = version;
  }

  #canResync(): boolean {
    return this.watches.every(({ basis }) => basis !== 'nothing');
  }

  async *#sightings(): AsyncGenerator<Sighting> {
    const children = (this.#children = new Map<string, Sighting['children']>());
    for (const [watch, { owned }] of this.#roles) {
      for (const [key, child] of owned ? watch.objects : []) {
        this.#noteChild(this.#ownerOf(child), `${watch.kind.id}/${key}`, child.version);
      }
    }
    const sighting = (key: string, object?: Fingerprint): Sighting => ({
      key,
      ref: `${this.controller.resource.id}/${key}`,
      version: object?.version,
      unobserved: object?.unobserved,
      children: children.get(key) ?? {},
    });

    const objects = this.reconciledWatches.flatMap((watch) => [...watch.objects]);
    for (const behind of [true, false]) {
      for (const [key, object] of objects) if ((object.unobserved === 'behind') === behind) yield sighting(key, object);
    }
    // What was deleted while nobody watched gets a run too, which finds it gone and clears it from Redis.
    for await (const keys of this.ledger.keys()) {
      for (const key of keys) {
        const watch = this.#watchCovering(key);
        if (watch && watch.basis !== 'failure' && !watch.objects.has(key)) yield sighting(key);
      }
    }
    this.#children = undefined;
  }
}
