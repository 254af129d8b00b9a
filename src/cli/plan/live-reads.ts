import { Freshness, type Place, type SharedReplies } from '../../engine/worker/reads/shared-replies.ts';
import type { KubeClient } from '../../kube/client.ts';
import { type Selection, selectorsOf } from '../../kube/request-path.ts';
import { asRead } from '../../toolkit/outbound/as-read.ts';
import { type Kind, refOf } from '../../model/resource/kind.ts';
import type { KubeObject, ObjectName } from '../../model/resource/object.ts';
import type { ExpectedObjects } from './expected-objects.ts';

/**
 * What the plan of one object reads from the API server. A plan stores nothing, so any earlier reply of the same plan
 * serves a first read. A read that is repeated, as after a conflict, is sent anew. Replies must not be changed.
 */
export class LiveReads {
  readonly #kube: KubeClient;
  readonly #replies: SharedReplies;
  readonly #expected: readonly ExpectedObjects[];
  readonly #asked = new Set<string>();

  /** `kube` belongs to no run, so that one run's end does not cut off a request that others have joined. */
  constructor(kube: KubeClient, replies: SharedReplies, expected: readonly ExpectedObjects[]) {
    this.#kube = kube;
    this.#replies = replies;
    this.#expected = expected;
  }

  get(kind: Kind, name: ObjectName): Promise<KubeObject | undefined> {
    const expected = this.#expected.find((objects) => objects.covers(kind));
    const place = { target: refOf(kind, name), request: kind.versions.join() };
    return this.#read(place, async (kube) => (await expected?.take(name)) ?? kube.get(kind, name));
  }

  list(kind: Kind, selection: Selection): Promise<KubeObject[]> {
    const request = JSON.stringify([
      kind.versions,
      selection.namespace,
      selection.metadataOnly,
      selectorsOf(selection),
    ]);
    return this.#read({ target: kind.id, request }, (kube) => kube.list(kind, selection));
  }

  #read<Value>(place: Place, send: (kube: KubeClient) => Promise<Value>): Promise<Value> {
    const freshness = new Freshness(0);
    const request = `${place.target} ${place.request}`;
    if (this.#asked.has(request)) freshness.raise();
    this.#asked.add(request);
    return this.#replies.read(
      place,
      freshness,
      this.#kube,
      () => 0,
      (kube) => asRead(() => send(kube)),
    );
  }
}
