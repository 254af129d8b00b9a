import { type Kind, refOf } from '../../../model/resource/kind.ts';
import { copyOf } from '../../../model/resource/merge-patch.ts';
import { isRecord, type KubeObject } from '../../../model/resource/object.ts';
import { fitted } from '../../../model/resource/validate.ts';
import { lazyCopyOf } from '../../../model/resource/lazy-copy.ts';
import { ListVersions } from './list-versions.ts';

/** A shorter list is copied at once, which costs less and reads better in a debugger. */
const LAZY_FROM = 16;

/** The reply to a list, as any number of runs use it. What is worked out from it is worked out once. */
export class SharedList {
  readonly kindId: string;
  readonly versions: ListVersions;
  /** Never handed to a handler, which could change them. */
  readonly objects: readonly KubeObject[];
  readonly #fitted = new WeakMap<object, (KubeObject | undefined)[]>();
  #byRef: Map<string, KubeObject> | undefined;

  constructor(kindId: string, objects: readonly KubeObject[], version: string, isNarrowed: boolean) {
    this.kindId = kindId;
    this.objects = objects;
    this.versions = new ListVersions(kindId, objects, version, isNarrowed);
  }

  find(ref: string): KubeObject | undefined {
    if (!this.versions.members.has(ref)) return undefined;
    this.#byRef ??= new Map(this.objects.map((object) => [refOf({ id: this.kindId }, object.metadata), object]));
    return this.#byRef.get(ref);
  }

  /** A copy of each object for one run. `fit` is given a copy of those for which the schema must run again. */
  copies(kind: Kind, fit: (copy: KubeObject) => KubeObject[]): KubeObject[] {
    const copy = this.objects.length < LAZY_FROM ? copyOf : lazyCopyOf;
    if (!kind.schema) return this.objects.map(copy);
    let shared = this.#fitted.get(kind.schema);
    if (!shared) this.#fitted.set(kind.schema, (shared = this.objects.map((object) => shareable(kind, object))));
    return shared.flatMap((object, index) => (object ? copy(object) : fit(copyOf(this.objects[index]!))));
  }
}

/** The object after its schema, unless it does not fit, or the schema has made something that cannot be copied. */
function shareable(kind: Kind, original: KubeObject): KubeObject | undefined {
  const { object, error } = fitted(kind, original);
  return !error && isPlain(object) ? object : undefined;
}

function isPlain(value: unknown): boolean {
  if (Array.isArray(value)) return value.every(isPlain);
  return !isRecord(value) || (Object.getPrototypeOf(value) === Object.prototype && Object.values(value).every(isPlain));
}
