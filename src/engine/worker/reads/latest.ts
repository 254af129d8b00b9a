import type { KubeObject } from '../../../model/resource/object.ts';
import type { SharedList } from './shared-list.ts';

const FORGOTTEN = Symbol('forgotten');

/**
 * By ref, what a run saw last of each object, where `undefined` stands for "absent". Lists are looked into and not
 * copied, so that a run's bookkeeping does not grow with them.
 */
export class Latest<Description> {
  readonly #describe: (kindId: string, object: KubeObject) => Description;
  readonly #named = new Map<string, Description | undefined | typeof FORGOTTEN>();
  /** Newest first. */
  readonly #lists: SharedList[] = [];
  /** What the refs start with, for each list that had no selector. */
  readonly #wholeLists = new Set<string>();

  constructor(describe: (kindId: string, object: KubeObject) => Description) {
    this.#describe = describe;
  }

  has(ref: string): boolean {
    return this.#find(ref) !== FORGOTTEN;
  }

  /** Whether the object was absent from a list of all its kind. Only a write on the condition of absence may rely on it. */
  lacks(ref: string): boolean {
    return this.#wholeLists.values().some((start) => ref.startsWith(start)) && !this.#named.has(ref) && !this.has(ref);
  }

  get(ref: string): Description | undefined {
    const found = this.#find(ref);
    return found === FORGOTTEN ? undefined : found;
  }

  set(ref: string, description: Description | undefined): void {
    this.#named.set(ref, description);
  }

  delete(ref: string): void {
    this.#named.set(ref, FORGOTTEN);
  }

  addList(list: SharedList, whole?: { namespace: string | undefined }): void {
    if (whole) this.#wholeLists.add(`${list.kindId}/${whole.namespace ? `${whole.namespace}/` : ''}`);
    this.#lists.unshift(list);
    for (const ref of this.#named.keys())
      if (ref.startsWith(`${list.kindId}/`) && list.find(ref)) this.#named.delete(ref);
  }

  #find(ref: string): Description | undefined | typeof FORGOTTEN {
    if (this.#named.has(ref)) return this.#named.get(ref);
    const list = this.#lists.find((one) => ref.startsWith(`${one.kindId}/`) && one.find(ref));
    return list ? this.#describe(list.kindId, list.find(ref)!) : FORGOTTEN;
  }
}
