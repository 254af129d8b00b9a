import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import type { KubeClient } from '../kube/client.ts';
import type { Kind } from '../resource/kind.ts';
import { PAUSES_CONFIG_MAP } from '../resource/ownership.ts';
import { Feed, type FeedOptions } from './feed.ts';
import { KindWatch } from './kind-watch.ts';
import type { Pauses } from './pauses.ts';

export interface GatewayOptions extends Pick<FeedOptions, 'pauses' | 'trace'> {
  controllers: readonly Pick<FeedOptions, 'controller' | 'ledger' | 'member'>[];
  kube: KubeClient;
  /** Default: all. Cluster-scoped kinds are watched whole either way. */
  namespaces: readonly string[] | undefined;
  log: Logger;
}

/** As in controller-runtime. It repairs nothing that the guarantees cover, only what a handler forgot to ask for. */
const RESYNC_MS = 10 * 60 * 60 * 1000;

/** Watches what the controllers care about, and puts their requests in the queue. Any number may run at once. */
export class Gateway {
  readonly feeds: readonly Feed[];
  readonly pauses: Pauses;
  readonly #watches = new Map<string, KindWatch[]>();
  readonly #kube: KubeClient;
  readonly #stopping = new AbortController();
  #resyncTimer: NodeJS.Timeout | undefined;

  constructor({ controllers, kube, namespaces, pauses, trace, log }: GatewayOptions) {
    const watchesOf = (kind: Kind): KindWatch[] => {
      const scopes = (kind.scope === 'Namespaced' && namespaces) || [undefined];
      const watches = this.#watches.get(kind.id) ?? scopes.map((namespace) => new KindWatch(kind, namespace, log));
      this.#watches.set(kind.id, watches);
      return watches;
    };
    this.#kube = kube;
    this.pauses = pauses;
    this.feeds = controllers.map((entry) => new Feed({ ...entry, watchesOf, pauses, trace, log }));
    setMaxListeners(0, this.#stopping.signal);
  }

  get watches(): KindWatch[] {
    return [...this.#watches.values()].flat();
  }

  /** Needs no Redis: what the watches see waits for `startFeeding`. */
  startWatching(): void {
    if (this.feeds.length > 0) void this.pauses.watch(this.#stopping.signal);
    for (const watch of this.watches) void watch.run(this.#kube, this.#stopping.signal);
  }

  startFeeding(): void {
    for (const { outbox } of this.feeds) void this.pauses.known.then(() => outbox.run(this.#stopping.signal));
    this.#resyncTimer = setInterval(() => this.feeds.forEach(({ outbox }) => outbox.resync()), RESYNC_MS);
  }

  /** What is not being watched, by name. A missing kind counts only if it is one that is reconciled. */
  problems(): Record<string, string> {
    const reconciled = new Set(this.feeds.map(({ controller }) => controller.resource.id));
    const problems: Record<string, string> = {};
    for (const { name, kind, state } of this.watches) {
      if ('problem' in state) problems[name] = state.phase;
      else if (state.phase === 'listing') problems[name] = 'listing';
      else if (state.phase === 'absent' && reconciled.has(kind.id)) problems[name] = 'waiting for its CRD';
    }
    if (this.feeds.length > 0 && !this.pauses.isKnown) problems[PAUSES_CONFIG_MAP] = this.pauses.state.phase;
    return problems;
  }

  stop(): void {
    this.#stopping.abort();
    clearInterval(this.#resyncTimer);
  }
}
