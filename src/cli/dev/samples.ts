import type { KubeClient } from '../../kube/client.ts';
import { type ObjectInFile, readObjects } from '../../engine/manifests/object-files.ts';
import { CustomResourceDefinition, Namespace } from '../../model/resource/builtin.ts';
import { messageOf, SetupError } from '../../model/resource/errors.ts';
import { toJson } from '../../model/resource/json.ts';
import { defineKind } from '../../model/resource/kind.ts';
import { isRecord, type KubeObject } from '../../model/resource/object.ts';

export async function applySample(kube: KubeClient, sample: object): Promise<KubeObject> {
  const { apiVersion, kind: name, metadata } = sample as KubeObject;
  const kind = defineKind({ apiVersion, kind: name });
  const { namespaced } = await kube.require(kind);
  const namespace = namespaced ? metadata.namespace || 'default' : undefined;
  // Picked one by one, so that what `kubectl get -o yaml` printed in another cluster can be a sample.
  const { labels, annotations, finalizers } = metadata;
  const placed = { ...sample, metadata: { name: metadata.name, namespace, labels, annotations, finalizers } };
  return (await kube.with({ manager: 'evenkeel-dev' }).apply(kind, placed)).object;
}

/** A project's sample files. Only a new or edited sample is applied, so a change made with kubectl lasts. */
export class SampleFiles {
  readonly paths: readonly string[];
  #objects: ObjectInFile[] = [];
  #applied = new Set<string>();

  constructor(paths: readonly string[]) {
    this.paths = paths;
  }

  /** Samples may bring the CRDs of other people's kinds. */
  get crds(): object[] {
    return this.#objects.map(({ object }) => object).filter(({ kind }) => kind === CustomResourceDefinition.kind);
  }

  /** Whether `apply` has anything to send. */
  get pending(): boolean {
    return this.#plain.some(({ object }) => !this.#applied.has(toJson(object)));
  }

  get #plain(): ObjectInFile[] {
    return this.#objects.filter(({ object }) => object.kind !== CustomResourceDefinition.kind);
  }

  async read(): Promise<void> {
    const objects = await readObjects(this.paths);
    const nameless = objects.find(
      ({ object }) => !isRecord(object.metadata) || typeof object.metadata.name !== 'string',
    );
    if (nameless) throw new SetupError(`${nameless.file} has a ${String(nameless.object.kind)} with no metadata.name.`);
    const rank = ({ object }: ObjectInFile): number => (object.kind === Namespace.kind ? 0 : 1);
    this.#objects = objects.toSorted((a, b) => rank(a) - rank(b));
  }

  /** Returns a message for each sample that was refused. Those are tried again by the next call. */
  async apply(kube: KubeClient): Promise<string[]> {
    const refusals: string[] = [];
    const applied = new Set<string>();
    for (const { file, object } of this.#plain) {
      const text = toJson(object);
      try {
        if (!this.#applied.has(text)) await applySample(kube, object);
        applied.add(text);
      } catch (error) {
        refusals.push(`${file}: ${messageOf(error)}`);
      }
    }
    this.#applied = applied;
    return refusals;
  }
}
