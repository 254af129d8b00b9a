import type { EventOptions } from '../../model/controller/context.ts';
import { needsWitness } from '../../model/controller/controller.ts';
import { VersionNotServedError } from '../../kube/discovery.ts';
import { controllersWith } from '../../model/resource/claim.ts';
import { defineKind, isKindPath, type Kind, kindId } from '../../model/resource/kind.ts';
import type { KubeObject } from '../../model/resource/object.ts';
import {
  CHILDREN_ANNOTATION,
  CHILDREN_FINALIZER,
  CHILDREN_NOTE_PREFIX,
  OWNER_UID_LABEL,
  RETAIN_ANNOTATION,
} from '../../model/resource/ownership.ts';
import type { Reads } from './reads/reads.ts';
import type { Remover } from './remove.ts';
import type { RunScope } from './run-scope.ts';
import type { Patch, Primary } from './primary.ts';
import type { Witness } from './witness.ts';

/**
 * The garbage collector cannot follow a label, so before such a child is written its owner gets a finalizer, and a
 * note of the child's kind. The note keeps working when a later version of the controller drops that kind.
 *
 * Each controller of the owner has a note of its own, and the finalizer goes with the last note. No finalizer can be added
 * once deletion has begun, so for a child that `finalize` makes, the controller's own finalizer holds the owner.
 */
export class LabelledChildren {
  readonly #scope: RunScope;
  readonly #primary: Primary;
  readonly #witness: Witness;

  constructor(scope: RunScope, primary: Primary, witness: Witness) {
    this.#scope = scope;
    this.#primary = primary;
    this.#witness = witness;
  }

  /** The kinds that this controller must clean up, as `apiVersion/Kind`, or `undefined` if it has none. */
  get places(): string[] | undefined {
    const hasFinalizer = this.#primary.hasFinalizer(CHILDREN_FINALIZER);
    if (!hasFinalizer && !this.#isFinalizing) return undefined;
    const { metadata } = this.#primary;
    const { names, controller } = this.#scope;
    const { ours, theirs } = this.#notes();
    if (ours.length > 0) return this.#placesIn(ours);
    if (!hasFinalizer) return undefined;

    // 0.1.0 kept one note for all controllers, so only the field manager says whose it is.
    const writers = controllersWith(
      metadata,
      ({ fieldsV1 }) => fieldsV1?.['f:metadata']?.['f:annotations']?.[`f:${CHILDREN_ANNOTATION}`],
    );
    const isOurs = writers.length > 0 ? writers.some((name) => names.includes(name)) : needsWitness(controller);
    if (theirs.length > 0 || !isOurs) return undefined;
    const noted = this.#placesIn([CHILDREN_ANNOTATION]);
    // The note can be lost, as `kubectl replace` would lose it.
    return noted.length > 0 ? noted : controller.owns.map(placeOf);
  }

  /** Without `kind`, it brings what is recorded already up to date, as after an upgrade or a restore. */
  async record(kind?: Kind): Promise<void> {
    if (!kind && !this.places?.length) return;
    await this.#witness.place();
    await this.#primary.patch(() => {
      const note = CHILDREN_NOTE_PREFIX + this.#scope.controller.name;
      const places = joined([...(this.places ?? []), ...(kind ? [placeOf(kind)] : [])]);
      const finalizer = this.#isFinalizing ? undefined : this.#primary.finalizerPatch([CHILDREN_FINALIZER], true);
      if (!finalizer && this.#primary.metadata.annotations?.[note] === places) return undefined;
      const all = joined([...this.#placesIn([CHILDREN_ANNOTATION]), ...places.split(',')]);
      return { metadata: { ...finalizer?.metadata, annotations: { [note]: places, [CHILDREN_ANNOTATION]: all } } };
    });
  }

  /** Deletes them, if the owner's delete is proved to have meant that. Gives a warning if they stay for want of proof. */
  async delete(reads: Reads, remover: Remover): Promise<EventOptions | undefined> {
    const { places } = this;
    if (!places) return undefined;
    const cascade = await this.#witness.cascade();
    if (cascade === 'orphan') return undefined;
    let kept = 0;
    for (const place of places) {
      const { kind, children } = await this.#list(this.#kindAt(place), reads);
      for (const child of children) {
        const { metadata } = child;
        if (metadata.annotations?.[RETAIN_ANNOTATION] || reads.describe(kind, metadata).claim !== 'ours') continue;
        if (cascade === 'delete' || this.#cameAfterDelete(child)) await remover.delete(kind, child);
        else kept++;
      }
    }
    if (kept === 0) return undefined;
    const selector = `${OWNER_UID_LABEL}=${this.#primary.metadata.uid}`;
    const message = `Nothing shows whether this delete was meant to orphan its children, so the ${kept} with the label ${selector} stay`;
    return { type: 'Warning', reason: 'ChildrenKept', message };
  }

  /** The patch that takes this controller's hold off the owner, and `finalizer` with it. */
  releasePatch(finalizer: string): Patch | undefined {
    const { ours, theirs } = this.#notes();
    const isLast = this.places !== undefined && theirs.length === 0;
    const patch = this.#primary.finalizerPatch(isLast ? [finalizer, CHILDREN_FINALIZER] : [finalizer], false);
    if (ours.length === 0) return patch;
    return { metadata: { ...patch?.metadata, annotations: Object.fromEntries(ours.map((note) => [note, null])) } };
  }

  get #isFinalizing(): boolean {
    const primary = this.#primary;
    return primary.metadata.deletionTimestamp !== undefined && primary.hasFinalizer(this.#scope.controller.finalizer);
  }

  /**
   * A delete cannot have been meant to orphan a child that came after it. Times are in whole seconds, so it also takes
   * the lack of the finalizer, which a child from earlier in the same second would have brought.
   */
  #cameAfterDelete({ metadata: { creationTimestamp } }: KubeObject): boolean {
    const { deletionTimestamp = '' } = this.#primary.metadata;
    return (
      !this.#primary.hasFinalizer(CHILDREN_FINALIZER) && Date.parse(creationTimestamp) >= Date.parse(deletionTimestamp)
    );
  }

  /** Only metadata is read, so any version of the kind will do. */
  async #list(kind: Kind, reads: Reads): Promise<{ kind: Kind; children: KubeObject[] }> {
    const selection = { labels: { [OWNER_UID_LABEL]: this.#primary.metadata.uid }, metadataOnly: true };
    try {
      return { kind, children: await reads.fetchAll(kind, selection) };
    } catch (error) {
      if (!(error instanceof VersionNotServedError)) throw error;
      const served = defineKind({ ...kind, apiVersion: error.served[0]! });
      return { kind: served, children: await reads.fetchAll(served, selection) };
    }
  }

  #kindAt(place: string): Kind {
    const slash = place.lastIndexOf('/');
    const [apiVersion, kind] = [place.slice(0, slash), place.slice(slash + 1)];
    const id = kindId(apiVersion, kind);
    return this.#scope.controller.owns.find((owned) => owned.id === id) ?? defineKind({ apiVersion, kind });
  }

  #notes(): { ours: string[]; theirs: string[] } {
    const notes = Object.keys(this.#primary.metadata.annotations ?? {}).filter(isChildrenNote);
    const isOurs = (note: string): boolean => this.#scope.names.includes(note.slice(CHILDREN_NOTE_PREFIX.length));
    return { ours: notes.filter(isOurs), theirs: notes.filter((note) => !isOurs(note)) };
  }

  #placesIn(notes: readonly string[]): string[] {
    const { annotations } = this.#primary.metadata;
    return notes.flatMap((note) => annotations?.[note]?.split(',') ?? []).filter(isKindPath);
  }
}

export function isChildrenNote(annotation: string): boolean {
  return annotation.startsWith(CHILDREN_NOTE_PREFIX);
}

function placeOf({ apiVersion, kind }: Kind): string {
  return `${apiVersion}/${kind}`;
}

function joined(places: readonly string[]): string {
  return [...new Set(places)].join(',');
}
