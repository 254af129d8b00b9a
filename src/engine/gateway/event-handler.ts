import type { Logger } from 'pino';
import { type Controller, watchedKinds } from '../../model/controller/controller.ts';
import type { Change, Member } from '../../queue/records.ts';
import type { WorkQueue } from '../../queue/work-queue.ts';
import type { Kind } from '../../model/resource/kind.ts';
import { type KubeObject, parseKey } from '../../model/resource/object.ts';
import { ownerKey } from '../../model/resource/ownership.ts';
import type { Fingerprint } from './fingerprint.ts';
import { Outbox } from './outbox.ts';
import type { Pauses } from './pauses.ts';
import type { Reflector, ReflectorListener, Transition } from './reflector.ts';
import { Resync } from './resync.ts';

export interface EventHandlerOptions {
  controller: Controller;
  queue: WorkQueue;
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
  readonly #onEdit: EventHandlerOptions['onEdit'];
  readonly #trace: EventHandlerOptions['trace'];

  constructor({ controller, queue, member, reflectorsOf, pauses, trace, onEdit, log }: EventHandlerOptions) {
    const { resource, owns, anyKind } = controller;
    this.controller = controller;
    this.queue = queue;
    this.primaryReflectors = reflectorsOf(resource);
    this.#trace = trace;
    this.#onEdit = onEdit;
    for (const kind of [resource, ...watchedKinds(controller)]) {
      const mentions = watchedKinds(controller).filter(({ id }) => id === kind.id);
      for (const reflector of reflectorsOf(kind)) {
        const relation = {
          primary: this.primaryReflectors.includes(reflector),
          owned: anyKind === true || owns.some(({ id }) => id === kind.id),
          ignoresStatus: mentions.length > 0 && mentions.every(({ ignoresStatus }) => ignoresStatus),
        };
        reflector.needsContent ||= relation.primary || relation.ignoresStatus;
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
      onDataLoss: () =>
        log.warn({ controller: controller.name }, 'Redis may have lost data, so every object is queued again'),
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

  rebased(): void {
    this.outbox.resync('differences');
  }

  changed(reflector: Reflector, { key, version, before, after, by, object }: Transition): void {
    const { kind } = reflector;
    const { primary, owned, ignoresStatus } = this.relations.get(reflector)!;
    const onlyStatus = before?.content !== undefined && before.content === after?.content;
    const change: Change = { ref: `${kind.id}/${key}`, version, by, deleted: after ? undefined : before?.uid };
    if (onlyStatus) change.previous = before.version;
    if (primary) Object.assign(change, { key, statusOnly: onlyStatus || undefined });
    if (primary && object && before && !onlyStatus) this.#onEdit?.(this.controller, object);
    if (owned) {
      change.owner = this.ownerOf(after);
      const formerOwner = this.ownerOf(before);
      if (formerOwner !== change.owner) change.formerOwner = formerOwner;
    }
    if (ignoresStatus && onlyStatus) {
      if (primary || change.owner) this.outbox.add({ ...change, ignored: true });
      return;
    }
    const labels = new Set([before?.labels, after?.labels].filter((tokens) => tokens !== undefined));
    change.selectable = { kind: kind.id, namespace: parseKey(key).namespace, labels: [...labels] };
    change.trace = this.#trace?.(this.controller, change);
    this.outbox.add(change);
  }
}
