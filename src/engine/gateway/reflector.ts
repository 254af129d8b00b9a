import type { Logger } from 'pino';
import type { KubeClient, Page } from '../../kube/client.ts';
import { listAndWatch, type WatchState } from '../../kube/list-watch.ts';
import { digest } from '../../model/resource/digest.ts';
import type { Kind } from '../../model/resource/kind.ts';
import { keyOf, type KubeObject } from '../../model/resource/object.ts';
import { textOf } from '../../model/resource/selector.ts';
import { authorOf } from './author.ts';
import { type Fingerprint, fingerprintOf } from './fingerprint.ts';

/** `after` is missing if the object was deleted or has left the selection. `version` is then that of the change. */
export interface Transition {
  key: string;
  version: string;
  before: Fingerprint | undefined;
  after: Fingerprint | undefined;
  by?: string | undefined;
  /** As the watch event had it. */
  object?: KubeObject;
}

export interface ReflectorListener {
  changed(reflector: Reflector, transition: Transition): void;
  /** The reflector has its first list, or its first failure, or its kind has come or gone. */
  rebased(): void;
}

/** Lists and watches one kind or a selection of it, in one namespace or in all, and keeps a fingerprint of each object. Controllers share it. */
export class Reflector {
  readonly kind: Kind;
  readonly namespace: string | undefined;
  /** It goes to Redis, so it has a hash of the selector, whose labels are content. */
  readonly name: string;
  readonly listeners = new Set<ReflectorListener>();
  /** Whether whole objects are needed, to tell a change of status from any other. */
  needsContent = false;
  /** As the cluster has it. The scope in a kind's definition is only a default. */
  namespaced = true;
  objects = new Map<string, Fingerprint>();
  state: WatchState = { phase: 'listing' };
  /** What `objects` stands on. Changes are passed on only between two states that both come from a list. */
  basis: 'nothing' | 'failure' | 'absence' | 'list' = 'nothing';
  readonly #log: Logger;

  constructor(kind: Kind, namespace: string | undefined, log: Logger) {
    this.kind = kind;
    this.namespace = namespace;
    const selection = kind.selector ? ` (selection ${digest(textOf(kind.selector)).slice(0, 6)})` : '';
    this.name = `${kind.id}${selection}${namespace ? ` in ${namespace}` : ''}`;
    this.#log = log;
  }

  covers(namespace: string | undefined): boolean {
    return !this.namespaced || !this.namespace || this.namespace === namespace;
  }

  run(kube: KubeClient, signal: AbortSignal): Promise<void> {
    if (this.kind.inMemory) return Promise.resolve(this.#hold(this.kind.inMemory));
    return listAndWatch(
      kube,
      this.kind,
      { namespace: this.namespace, within: this.kind.selector, metadataOnly: !this.needsContent },
      {
        replace: (pages) => this.#replace(pages),
        change: (object, deleted) => this.#change(object, deleted),
        state: (state) => this.#enter(state),
      },
      signal,
    );
  }

  /** A task's object never changes, so there is nothing to watch. */
  #hold(object: KubeObject): void {
    this.namespaced = false;
    this.objects.set(keyOf(object.metadata), fingerprintOf(object, this.needsContent));
    this.state = { phase: 'watching' };
    this.#rebase('list');
  }

  async #replace(pages: AsyncIterable<Page>): Promise<void> {
    const listed = new Map<string, Fingerprint>();
    let listVersion = '';
    for await (const { items, resourceVersion, namespaced } of pages) {
      this.namespaced = namespaced;
      listVersion = resourceVersion;
      for (const object of items) listed.set(keyOf(object.metadata), fingerprintOf(object, this.needsContent));
    }
    const known = this.objects;
    this.objects = listed;
    if (this.basis !== 'list') return this.#rebase('list');
    for (const [key, before] of known) {
      if (!listed.has(key)) this.#tell({ key, version: listVersion, before, after: undefined });
    }
    for (const [key, after] of listed) {
      const before = known.get(key);
      if (before?.version !== after.version) this.#tell({ key, version: after.version, before, after });
    }
  }

  #change(object: KubeObject, deleted: boolean): void {
    const key = keyOf(object.metadata);
    const current = fingerprintOf(object, this.needsContent);
    const before = this.objects.get(key);
    if (deleted) {
      this.objects.delete(key);
      return this.#tell({ key, version: current.version, before: before ?? current, after: undefined });
    }
    this.objects.set(key, current);
    // An object that enters a selection has a past of which nothing is known.
    const earlier = before?.managers ?? (this.kind.selector ? undefined : []);
    const by = earlier && authorOf(object.metadata.managedFields, earlier, current.managers);
    this.#tell({ key, version: current.version, before, after: current, object, by });
  }

  #tell(transition: Transition): void {
    for (const listener of this.listeners) listener.changed(this, transition);
  }

  #enter(state: WatchState): void {
    const { phase } = this.state;
    this.state = state;
    if (state.phase === phase) return;
    if ('problem' in state) {
      this.#log[state.phase === 'forbidden' ? 'error' : 'warn'](
        `Not watching ${this.name}, retrying. ${state.problem}`,
      );
      if (this.basis === 'nothing') this.#rebase('failure');
    } else if (state.phase === 'absent') {
      this.#log.info(`Waiting for the cluster to serve ${this.kind.id}`);
      this.objects = new Map();
      if (this.basis !== 'absence') this.#rebase('absence');
    } else if (state.phase === 'watching') {
      this.#log[phase === 'listing' ? 'debug' : 'info'](`Watching ${this.name}`);
    }
  }

  #rebase(basis: Reflector['basis']): void {
    this.basis = basis;
    for (const listener of this.listeners) listener.rebased();
  }
}
