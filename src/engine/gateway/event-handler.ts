import type { Logger } from 'pino';
import { type Controller, watchedKinds } from '../../model/controller/controller.ts';
import { wakesOnStatus, watchedView } from '../../model/controller/selection.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { Change, Member } from '../../queue/records.ts';
import type { WorkQueue } from '../../queue/work-queue.ts';
import type { Kind } from '../../model/resource/kind.ts';
import { isNewerVersion, type KubeObject, parseKey } from '../../model/resource/object.ts';
import { ownerKey } from '../../model/resource/ownership.ts';
import { ChildIndex } from './child-index.ts';
import type { Fingerprint } from './fingerprint.ts';
import { Outbox } from './outbox.ts';
import type { Pauses } from './pauses.ts';
import type { Reflector, ReflectorListener, Transition } from './reflector.ts';
import { Resync } from './resync.ts';
import { straysOf } from './strays.ts';

export interface EventHandlerOptions {
  controller: Controller;
  queue: WorkQueue;
  kube: KubeClient;
  member: Pick<Member, 'id' | 'version'>;
  /** The shared reflectors that together cover a kind. */
  reflectorsOf: (kind: Kind) => Reflector[];
  pauses: Pauses;
  /** Starts a trace for a change, if traces are on. */
  trace: ((controller: Controller, change: Change) => string | undefined) | undefined;
  /** Hears of each edit to a reconciled object, before the queue does. */
  onEdit: ((controller: Controller, object: KubeObject) => void) | undefined;
  log: Logger;
}

/** What a kind is to the controller. */
interface Relation {
  primary: boolean;
  owned: boolean;
  ignoresStatus: boolean;
}

/** Turns what the reflectors see into one controller's changes, and hands those to its outbox. */
export class EventHandler implements ReflectorListener {
  readonly controller: Controller;
  readonly queue: WorkQueue;
  readonly outbox: Outbox;
  /** Those of the reconciled kind. */
  readonly primaryReflectors: Reflector[];
  readonly relations = new Map<Reflector, Relation>();
  /** When this gateway last found that Redis had lost writes. */
  dataLostAt: number | undefined;
  readonly #kube: KubeClient;
  /** Kept only if the reconciled kind is selected. It is made when it is first needed. */
  #children: ChildIndex | undefined;
  readonly #onEdit: EventHandlerOptions['onEdit'];
  readonly #trace: EventHandlerOptions['trace'];

  constructor({ controller, queue, kube, member, reflectorsOf, pauses, trace, onEdit, log }: EventHandlerOptions) {
    const { resource, owns, anyKind } = controller;
    this.controller = controller;
    this.queue = queue;
    this.primaryReflectors = reflectorsOf(resource);
    this.#kube = kube;
    this.#trace = trace;
    this.#onEdit = onEdit;
    for (const kind of [resource, ...watchedKinds(controller)]) {
      // A watch of the whole kind covers every selection of it.
      if (kind !== resource && kind.selector && !watchedView(controller, kind)) continue;
      const mentions = watchedKinds(controller).filter(({ id }) => id === kind.id);
      for (const reflector of reflectorsOf(kind)) {
        const relation = {
          primary: this.primaryReflectors.includes(reflector),
          owned: anyKind === true || owns.some(({ id }) => id === kind.id),
          ignoresStatus: mentions.length > 0 && mentions.every(({ ignoresStatus }) => ignoresStatus),
        };
        reflector.needsContent ||= kind.id === resource.id || relation.ignoresStatus;
        reflector.listeners.add(this);
        this.relations.set(reflector, relation);
      }
    }
    this.outbox = new Outbox({
      queue,
      member: () => ({
        ...member,
        role: 'gateway',
        detail: { watches: this.reflectors.map(({ name, state }) => ({ name, phase: state.phase })) },
      }),
      pause: () => pauses.stateOf(controller.name),
      resync: (extent) =>
        this.reflectors.every(({ basis }) => basis !== 'nothing')
          ? new Resync(this, member.version, extent)
          : undefined,
      // Earlier code may have selected less, and it keeps no record of the objects that it turned away.
      onTakeOver: () => resource.selector && this.outbox.resync('differences'),
      onDataLoss: () => {
        this.dataLostAt = Date.now();
        log.warn({ controller: controller.name }, 'Redis may have lost data, so every object is queued again');
      },
    });
  }

  get reflectors(): Reflector[] {
    return [...this.relations.keys()];
  }

  fingerprintOf(key: string): Fingerprint | undefined {
    return this.primaryReflectorOf(key)?.objects.get(key);
  }

  /** The one that would see an object with this key. Keys outside the watched namespaces have none. */
  primaryReflectorOf(key: string): Reflector | undefined {
    return this.primaryReflectors.find((reflector) => reflector.covers(parseKey(key).namespace));
  }

  /** The key of the child's owner, if that is one of this controller's objects. */
  ownerOf(child: Fingerprint | undefined): string | undefined {
    const key = ownerKey(child?.owner, this.controller.resource, this.primaryReflectors[0]!.namespaced);
    return key !== undefined && this.primaryReflectorOf(key) ? key : undefined;
  }

  countObjects(): { objects: number; pausedObjects: number } {
    const counts = { objects: 0, pausedObjects: 0 };
    for (const { objects } of this.primaryReflectors) {
      counts.objects += objects.size;
      for (const { paused } of objects.values()) if (paused) counts.pausedObjects++;
    }
    return counts;
  }

  /** Pages of the keys of objects that are outside the selection, and may still have one of our finalizers. */
  async *strays(): AsyncGenerator<string[] | 'later'> {
    for (const reflector of this.primaryReflectors) yield* straysOf(this.#kube, this.controller, reflector);
  }

  rebased(): void {
    this.#children = undefined;
    this.outbox.resync('differences');
  }

  changed(reflector: Reflector, transition: Transition): void {
    const { key, version, before, after, by, object } = transition;
    const { kind } = reflector;
    const { resource } = this.controller;
    const { primary, owned, ignoresStatus } = this.relations.get(reflector)!;
    const sameContent = before?.content !== undefined && before.content === after?.content;
    const onlyStatus = sameContent && before.paused === after.paused;
    const change: Change = { ref: `${kind.id}/${key}`, version, by, deleted: after ? undefined : before?.uid };
    if (sameContent && !onlyStatus) change.pause = after.paused ? 'paused' : 'resumed';
    if (before && !before.deletionTimestamp && after?.deletionTimestamp) change.deleting = true;
    if (onlyStatus) change.previous = before.version;
    if (onlyStatus && kind.id === resource.id) change.statusOnly = true;
    if (primary) change.key = key;
    if (primary && onlyStatus && wakesOnStatus(this.controller)) change.statusWakes = true;
    if (primary && object && before && (!onlyStatus || change.statusWakes)) this.#onEdit?.(this.controller, object);
    if (owned && (after || !this.#isSeenElsewhere(reflector, transition))) this.#addOwners(change, transition);
    if (ignoresStatus && onlyStatus) {
      if (primary || change.owner) this.outbox.add({ ...change, ignored: true });
      return;
    }
    const labels = new Set([before?.labels, after?.labels].filter((tokens) => tokens !== undefined));
    change.selectable = { kind: kind.id, namespace: parseKey(key).namespace, labels: [...labels] };
    change.trace = this.#trace?.(this.controller, change);
    this.outbox.add(change);
    if (primary && !before && resource.selector) this.#announceChildren(key);
  }

  #addOwners(change: Change, { before, after }: Transition): void {
    change.owner = this.ownerOf(after);
    const formerOwner = this.ownerOf(before);
    if (formerOwner !== change.owner) change.formerOwner = formerOwner;
    if (!this.controller.resource.selector) return;
    this.#children?.update(change);
    change.unselected = [change.owner, change.formerOwner].filter(
      (owner): owner is string => owner !== undefined && !this.fingerprintOf(owner),
    );
  }

  /** A child that has moved from one selection of its kind to another is still its owner's. */
  #isSeenElsewhere({ kind }: Reflector, { key, version, before }: Transition): boolean {
    if (!kind.selector) return false;
    return this.reflectors.some((other) => {
      const there = other.kind.id === kind.id ? other.objects.get(key) : undefined;
      return there && !isNewerVersion(version, there.version) && this.ownerOf(there) === this.ownerOf(before);
    });
  }

  /** The queue keeps nothing for an object outside the selection, so one that enters must be told of its children. */
  #announceChildren(owner: string): void {
    this.#children ??= new ChildIndex(this);
    for (const [ref, version] of this.#children.of(owner)) this.outbox.add({ ref, version, owner });
  }
}
