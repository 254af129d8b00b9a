import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import type { KubeClient } from '../../kube/client.ts';
import type { Kind } from '../../model/resource/kind.ts';
import { PAUSES_CONFIG_MAP } from '../../model/resource/ownership.ts';
import { textOf } from '../../model/resource/selector.ts';
import { EventHandler, type EventHandlerOptions } from './event-handler.ts';
import type { Pauses } from './pauses.ts';
import { Reflector } from './reflector.ts';

export interface GatewayOptions extends Pick<EventHandlerOptions, 'pauses' | 'trace' | 'onEdit'> {
  controllers: readonly Pick<EventHandlerOptions, 'controller' | 'queue' | 'member'>[];
  kube: KubeClient;
  /** Default: all. Cluster-scoped kinds are watched whole either way. */
  namespaces: readonly string[] | undefined;
  log: Logger;
}

/** Watches what the controllers care about, and puts their requests in the queue. Any number may run at once. */
export class Gateway {
  readonly handlers: readonly EventHandler[];
  readonly pauses: Pauses;
  readonly #reflectors = new Map<string, Reflector[]>();
  readonly #kube: KubeClient;
  readonly #stopping = new AbortController();

  constructor({ controllers, kube, namespaces, pauses, trace, onEdit, log }: GatewayOptions) {
    const reflectorsOf = (kind: Kind): Reflector[] => {
      const scopes = (kind.scope === 'Namespaced' && namespaces) || [undefined];
      // One controller's version may be unserved, which must not blind another that names a version that is.
      const id = `${kind.id} ${kind.versions.join()} ${kind.selector ? textOf(kind.selector) : ''}`;
      const reflectors = this.#reflectors.get(id) ?? scopes.map((namespace) => new Reflector(kind, namespace, log));
      this.#reflectors.set(id, reflectors);
      return reflectors;
    };
    this.#kube = kube;
    this.pauses = pauses;
    const guarded = kube.with({ guard: { signal: this.#stopping.signal } });
    this.handlers = controllers.map(
      (entry) => new EventHandler({ ...entry, kube: guarded, reflectorsOf, pauses, trace, onEdit, log }),
    );
    setMaxListeners(0, this.#stopping.signal);
  }

  get reflectors(): Reflector[] {
    return [...this.#reflectors.values()].flat();
  }

  /** Needs no Redis: what the reflectors see waits for `startQueueing`. */
  startWatching(): void {
    if (this.handlers.length > 0) void this.pauses.watch(this.#stopping.signal);
    for (const reflector of this.reflectors) void reflector.run(this.#kube, this.#stopping.signal);
  }

  startQueueing(): void {
    for (const { outbox } of this.handlers) void this.pauses.known.then(() => outbox.run(this.#stopping.signal));
  }

  /** What is not being watched, by name. A missing kind counts only if it is one that is reconciled. */
  problems(): Record<string, string> {
    const reconciled = new Set(this.handlers.map(({ controller }) => controller.resource.id));
    const problems: Record<string, string> = {};
    for (const { name, kind, state } of this.reflectors) {
      if ('problem' in state) problems[name] = state.phase;
      else if (state.phase === 'listing') problems[name] = 'listing';
      else if (state.phase === 'absent' && reconciled.has(kind.id)) problems[name] = 'waiting for its CRD';
    }
    if (this.handlers.length > 0 && !this.pauses.isKnown) problems[PAUSES_CONFIG_MAP] = this.pauses.state.phase;
    return problems;
  }

  stop(): void {
    this.#stopping.abort();
  }
}
