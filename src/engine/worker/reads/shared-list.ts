import type { Listed } from '../../../queue/records.ts';
import { ListDigest } from '../../../queue/topics.ts';
import { type Kind, refOf } from '../../../model/resource/kind.ts';
import { copyOf } from '../../../model/resource/merge-patch.ts';
import { isRecord, type KubeObject } from '../../../model/resource/object.ts';
import { fitted } from '../../../model/resource/validate.ts';
import type { SeenList } from '../observations.ts';
import { lazyCopyOf } from '../../../model/resource/lazy-copy.ts';

/** A shorter list is copied at once, which costs less and reads better in a debugger. */
const LAZY_FROM = 16;
/** A list that chose more than this many of the objects under its topic is not recorded, and a restart runs its reader. */
const MAX_CHOSEN = 16;

/** The reply to a list, as any number of runs use it. What is worked out from it is worked out once. */
export class SharedList implements SeenList {
  readonly kindId: string;
  readonly version: string;
  /** Never handed to a handler, which could change them. */
  readonly objects: readonly KubeObject[];
  /** Whether the selection is narrower than the topic, as a field selector makes it. */
  readonly #isNarrowed: boolean;
  readonly #fitted = new WeakMap<object, (KubeObject | undefined)[]>();
  #byRef: Map<string, KubeObject> | undefined;
  #digest: ListDigest | undefined;

  constructor(kindId: string, objects: readonly KubeObject[], version: string, isNarrowed: boolean) {
    this.kindId = kindId;
    this.objects = objects;
    this.version = version;
    this.#isNarrowed = isNarrowed;
  }

  find(ref: string): KubeObject | undefined {
    return this.#members.get(ref);
  }

  /** A copy of each object for one run. `fit` is given a copy of those for which the schema must run again. */
  copies(kind: Kind, fit: (copy: KubeObject) => KubeObject[]): KubeObject[] {
    const copy = this.objects.length < LAZY_FROM ? copyOf : lazyCopyOf;
    if (!kind.schema) return this.objects.map(copy);
    let shared = this.#fitted.get(kind.schema);
    if (!shared) this.#fitted.set(kind.schema, (shared = this.objects.map((object) => shareable(kind, object))));
    return shared.flatMap((object, index) => (object ? copy(object) : fit(copyOf(this.objects[index]!))));
  }

  listed(known: ReadonlySet<string>): Listed {
    const versionsOf = (refs: IteratorObject<string>): IteratorObject<[string, string]> =>
      refs.filter((ref) => this.#members.has(ref)).map((ref) => [ref, this.find(ref)!.metadata.resourceVersion]);
    if (!this.#isNarrowed) {
      this.#digest ??= new ListDigest().toggled(versionsOf(this.#members.keys()));
      return { digest: this.#digest.toggled(versionsOf(known.values())).toString() };
    }
    if (this.objects.length > MAX_CHOSEN) return {};
    const members = Object.fromEntries(versionsOf(this.#members.keys().filter((ref) => !known.has(ref))));
    return { chosen: { version: this.version, members } };
  }

  get #members(): Map<string, KubeObject> {
    return (this.#byRef ??= new Map(
      this.objects.map((object) => [refOf({ id: this.kindId }, object.metadata), object]),
    ));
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
