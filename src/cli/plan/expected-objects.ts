import { DuePages } from '../../engine/worker/reads/due-pages.ts';
import { Freshness } from '../../engine/worker/reads/shared-replies.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { Kind } from '../../model/resource/kind.ts';
import type { KubeObject, ObjectName } from '../../model/resource/object.ts';

/** The objects of one kind that a plan's runs will read, each once. To the API server they are a backlog, read by the page. */
export class ExpectedObjects {
  readonly #kind: Kind;
  readonly #pages: DuePages;
  /** By namespace, the names that no run has asked for yet. */
  readonly #remaining: Map<string | undefined, Set<string>>;

  constructor(kube: KubeClient, kind: Kind, names: readonly ObjectName[]) {
    const groups = Map.groupBy(names, ({ namespace }) => namespace);
    this.#kind = kind;
    this.#pages = new DuePages(kube, kind, () => 0);
    this.#remaining = new Map(
      [...groups].map(([namespace, group]) => [namespace, new Set(group.map(({ name }) => name))]),
    );
  }

  covers({ id, versions }: Kind): boolean {
    return id === this.#kind.id && versions.join() === this.#kind.versions.join();
  }

  /** Gives `undefined` if the object must be read by itself. */
  async take(name: ObjectName): Promise<KubeObject | undefined> {
    const remaining = this.#remaining.get(name.namespace);
    return remaining?.delete(name.name) ? this.#pages.take(name, remaining.size, new Freshness(0)) : undefined;
  }
}
