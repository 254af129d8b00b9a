import type { KubeObject } from '../../../model/resource/object.ts';
import type { SharedList } from './shared-list.ts';

const FORGOTTEN = Symbol('forgotten');
/** An object of a list that has been dropped is read again before it is written. */
const MAX_LISTS = 32;

/**
 * By ref, what a run saw last of each object, where `undefined` stands for "absent". Lists are looked into and not
 * copied, so that a run's bookkeeping does not grow with them.
 */
export class Latest<Description> {
  readonly #describe: (kindId: string, object: KubeObject) => Description;
  readonly #named = new Map<string, Description | undefined | typeof FORGOTTEN>();
  /** Newest first. `whole` is what the refs start with, for a list that had no selector. */
  #lists: { request: string; list: SharedList; whole: string | undefined }[] = [];

  constructor(describe: (kindId: string, object: KubeObject) => Description) {
    this.#describe = describe;
  }

  has(ref: string): boolean {
    return this.#find(ref) !== FORGOTTEN;
  }

  /** Whether the object was absent from a list of all its kind. Only a write on the condition of absence may rely on it. */
  lacks(ref: string): boolean {
    return this.#lists.some(({ whole }) => whole && ref.startsWith(whole)) && !this.#named.has(ref) && !this.has(ref);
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

  addList(request: string, list: SharedList, scope?: { namespace: string | undefined }): void {
    const whole = scope && `${list.kindId}/${scope.namespace ? `${scope.namespace}/` : ''}`;
    const others = this.#lists.filter((other) => other.request !== request);
    this.#lists = [{ request, list, whole }, ...others.slice(0, MAX_LISTS - 1)];
    for (const ref of this.#named.keys()) if (list.versions.members.has(ref)) this.#named.delete(ref);
  }

  #find(ref: string): Description | undefined | typeof FORGOTTEN {
    if (this.#named.has(ref)) return this.#named.get(ref);
    const list = this.#lists.find((one) => one.list.versions.members.has(ref))?.list;
    return list ? this.#describe(list.kindId, list.find(ref)!) : FORGOTTEN;
  }
}
