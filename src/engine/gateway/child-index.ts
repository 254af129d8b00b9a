import type { Change } from '../../queue/records.ts';
import type { Fingerprint } from './fingerprint.ts';
import type { Reflector } from './reflector.ts';

/** What the index needs of a controller's `EventHandler`. */
interface Source {
  readonly relations: ReadonlyMap<Reflector, { owned: boolean }>;
  ownerOf(child: Fingerprint): string | undefined;
}

/** The children that one controller's reflectors hold, by the key of their owner. */
export class ChildIndex {
  readonly #byOwner = new Map<string, Map<string, string>>();

  constructor(source: Source) {
    for (const [{ kind, objects }, { owned }] of source.relations) {
      for (const [key, child] of owned ? objects : [])
        this.update({ ref: `${kind.id}/${key}`, version: child.version, owner: source.ownerOf(child) });
    }
  }

  /** By ref, the version of each. */
  of(owner: string): ReadonlyMap<string, string> {
    return this.#byOwner.get(owner) ?? new Map();
  }

  update({ ref, version, owner, formerOwner }: Change): void {
    if (formerOwner !== undefined) {
      const former = this.#byOwner.get(formerOwner);
      if (former?.delete(ref) && former.size === 0) this.#byOwner.delete(formerOwner);
    }
    if (owner === undefined) return;
    if (!this.#byOwner.get(owner)?.set(ref, version)) this.#byOwner.set(owner, new Map([[ref, version]]));
  }
}
