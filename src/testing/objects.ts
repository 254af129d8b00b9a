import { randomBytes } from 'node:crypto';
import type { KubeClient } from '../kube/client.ts';
import type { Selection } from '../kube/request-path.ts';
import { Namespace } from '../model/resource/builtin.ts';
import type { InputOf, Kind, ObjectOf } from '../model/resource/kind.ts';
import type { Metadata, ObjectName } from '../model/resource/object.ts';

/** A name, or any object that has one. */
export type Named = ObjectName | { metadata: ObjectName };

export function nameOf(target: Named): ObjectName {
  const { name, namespace } = 'metadata' in target ? target.metadata : target;
  return { name, namespace };
}

/** What a user of the cluster does to it, with every permission. */
export class ClusterObjects {
  /** @internal */
  readonly kube: KubeClient;

  /** @internal */
  constructor(kube: KubeClient) {
    this.kube = kube.with({ manager: 'test' });
  }

  /** Creates a namespace for one test, and returns its name. */
  async namespace(prefix = 'test'): Promise<string> {
    const name = `${prefix}-${randomBytes(4).toString('hex')}`;
    await this.kube.create(Namespace, { metadata: { name } });
    return name;
  }

  create<K extends Kind>(
    kind: K,
    object: { metadata: ObjectName & Partial<Metadata> } & Omit<InputOf<K>, 'status'>,
  ): Promise<ObjectOf<K>> {
    return this.kube.create(kind, object);
  }

  get<K extends Kind>(kind: K, target: Named): Promise<ObjectOf<K> | undefined> {
    return this.kube.get(kind, nameOf(target));
  }

  list<K extends Kind>(kind: K, selection?: Selection): Promise<ObjectOf<K>[]> {
    return this.kube.list(kind, selection);
  }

  /** A JSON merge patch: `null` removes a field. */
  patch<K extends Kind>(kind: K, target: Named, patch: object): Promise<ObjectOf<K>> {
    return this.kube.patch(kind, nameOf(target), patch);
  }

  async patchStatus<K extends Kind>(kind: K, target: Named, status: object): Promise<ObjectOf<K>> {
    const { hasStatus } = await this.kube.require(kind);
    return this.kube.patch(kind, nameOf(target), { status }, hasStatus ? 'status' : undefined);
  }

  /** Asks for the deletion, and does not wait for it. */
  async delete(kind: Kind, target: Named, propagationPolicy?: 'Background' | 'Foreground' | 'Orphan'): Promise<void> {
    await this.kube.delete(kind, nameOf(target), { propagationPolicy });
  }
}
