import type { Listed } from '../../../queue/records.ts';
import { ListDigest } from '../../../queue/topics.ts';
import { refOf } from '../../../model/resource/kind.ts';
import type { KubeObject } from '../../../model/resource/object.ts';

/** A list that chose more than this many of the objects under its topic is not recorded, and a restart runs its reader. */
const MAX_CHOSEN = 16;

/** All that a run must keep of a list until it ends, which is none of its objects. It may be shared between runs. */
export class ListVersions {
  readonly kindId: string;
  /** The list shows every change to the kind up to this one. */
  readonly version: string;
  /** By ref. */
  readonly members: ReadonlyMap<string, string>;
  /** Whether the selection is narrower than the topic, as a field selector makes it. */
  readonly #isNarrowed: boolean;
  #digest: ListDigest | undefined;

  constructor(kindId: string, objects: readonly KubeObject[], version: string, isNarrowed: boolean) {
    this.kindId = kindId;
    this.version = version;
    this.members = new Map(objects.map(({ metadata }) => [refOf({ id: kindId }, metadata), metadata.resourceVersion]));
    this.#isNarrowed = isNarrowed;
  }

  /** What to keep of it with its subscription, leaving out the objects that the run knows by name. */
  listed(known: ReadonlySet<string>): Listed {
    const { members } = this;
    if (!this.#isNarrowed) {
      this.#digest ??= new ListDigest().toggled(members.entries());
      const named = known.values().flatMap((ref) => (members.has(ref) ? [[ref, members.get(ref)!] as const] : []));
      return { digest: this.#digest.toggled(named).toString() };
    }
    if (members.size > MAX_CHOSEN) return {};
    const unnamed = members.entries().filter(([ref]) => !known.has(ref));
    return { chosen: { version: this.version, members: Object.fromEntries(unnamed) } };
  }
}
