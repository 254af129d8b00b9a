import type { DeleteOptions, DeleteResult, PruneOptions, Target } from '../../model/controller/context.ts';
import { isSameView, watchedView } from '../../model/controller/selection.ts';
import { ReconcileError } from '../../model/resource/errors.ts';
import { type Kind, refOf } from '../../model/resource/kind.ts';
import { keyOf, type KubeObject, type ObjectName, parseKey } from '../../model/resource/object.ts';
import { invalidOptions } from './apply-options.ts';
import type { Existing, Reads } from './reads/reads.ts';
import { retryOnConflict, type RunScope } from './run-scope.ts';
import type { Primary } from './primary.ts';

interface Candidate {
  name: ObjectName;
  /** As it was when a selector chose it. */
  chosen?: KubeObject | undefined;
}

/** A run's deletes. Each names the UID that was checked, so a namesake made since is safe. */
export class Remover {
  readonly #scope: RunScope;
  readonly #primary: Primary;
  readonly #reads: Reads;

  constructor(scope: RunScope, primary: Primary, reads: Reads) {
    this.#scope = scope;
    this.#primary = primary;
    this.#reads = reads;
  }

  async delete(kind: Kind, target: Target | KubeObject, options: DeleteOptions = {}): Promise<DeleteResult> {
    const reads = this.#reads;
    const given = typeof target === 'object' && 'metadata' in target ? target.metadata : undefined;
    const name = await reads.locate(kind, given ?? (target as Target));
    const ref = refOf(kind, name);
    if (options.ifUnchanged && !given)
      throw invalidOptions(`Cannot delete ${ref}: ifUnchanged needs the object that was read, and not its name`, ref);
    if (given && options.ifUnchanged) return this.#delete(kind, name, reads.describe(kind, given), options);
    return retryOnConflict(async (retrying) => {
      if (retrying || (!given && !reads.latest.has(ref))) await reads.fetch(kind, name, false);
      const existing = given && !retrying ? reads.describe(kind, given) : reads.latest.get(ref);
      return this.#delete(kind, name, given && given.uid !== existing?.uid ? undefined : existing, options);
    });
  }

  /** For a caller that has found `existing` to be the handler's to overwrite. It conflicts if that has changed since. */
  async deleteAsSeen(
    kind: Kind,
    name: ObjectName,
    existing: Existing,
    propagation: DeleteOptions['propagation'],
  ): Promise<void> {
    await this.#delete(kind, name, existing, { foreign: true, ifUnchanged: true, propagation });
  }

  async prune(kind: Kind, { keep, spare, labels, propagation, ...options }: PruneOptions): Promise<ObjectName[]> {
    const reads = this.#reads;
    const namespace = await reads.namespaceFor(kind, options.namespace);
    const kept = namesToKeep(keep);
    const keptKeys = new Set((await Promise.all(kept.map((name) => reads.locate(kind, name)))).map(keyOf));
    // A bare name keeps that name in every namespace that is pruned: when in doubt, nothing is deleted.
    const keptNames = new Set(kept.filter((name) => !name.namespace).map(({ name }) => name));

    const deleted = new Map<string, ObjectName>();
    // A child that was chosen by its labels or content is deleted only as it was seen. If it has changed, all is chosen anew.
    await retryOnConflict(async () => {
      for (const { name, chosen } of await this.#candidates(kind, namespace, labels)) {
        if (keptKeys.has(keyOf(name)) || keptNames.has(name.name)) continue;
        const object = spare && (await reads.fetch(kind, name, false));
        if (object && reads.owns(object) && spare(object)) continue;
        const seen = chosen ?? object;
        const result = await this.delete(kind, seen ?? name, { propagation, ifUnchanged: seen !== undefined });
        if (result === 'deleted') deleted.set(keyOf(name), name);
      }
    });
    return [...deleted.values()];
  }

  /**
   * The gateways' record of an object's children spares a list of the whole namespace on every run. A child that is
   * not in it yet wakes the owner when it arrives. There is no later run to count on while the owner is being deleted.
   */
  async #candidates(kind: Kind, namespace: string | undefined, labels: PruneOptions['labels']): Promise<Candidate[]> {
    const { observations, controller } = this.#scope;
    const recorded = this.#scope.watches(kind, namespace) && controller.owns.some(({ id }) => id === kind.id);
    const within = kind.selector;
    const isNarrowed = labels ?? (within && !isSameView([within], watchedView(controller, kind)));
    if (recorded && !isNarrowed && !this.#primary.isLeaving) {
      return [...observations.children(kind.id)]
        .map(parseKey)
        .filter((name) => !namespace || name.namespace === namespace)
        .map((name) => ({ name }));
    }
    const objects = await this.#reads.fetchAll(kind, { namespace, labels, within, metadataOnly: true });
    return objects
      .filter(({ metadata }) => this.#reads.describe(kind, metadata).claim === 'ours')
      .map((object) => ({ name: parseKey(keyOf(object.metadata)), chosen: isNarrowed ? object : undefined }));
  }

  async #delete(
    kind: Kind,
    name: ObjectName,
    existing: Existing | undefined,
    options: DeleteOptions,
  ): Promise<DeleteResult> {
    const { kube, observations, writes } = this.#scope;
    const ref = refOf(kind, name);
    if (existing?.claim !== 'ours') observations.disown(ref);
    if (!existing) return 'absent';
    if (existing.claim !== 'ours' && !options.foreign) return 'foreign';
    if (existing.terminating && options.gracePeriodSeconds === undefined) return 'deleted';

    const { uid, resourceVersion } = existing;
    // The version too, as the object could have been handed to another owner since its claim was checked.
    const preconditions = options.foreign && !options.ifUnchanged ? { uid } : { uid, resourceVersion };
    const { propagation: propagationPolicy, gracePeriodSeconds } = options;
    const result = await kube.delete(kind, name, { preconditions, propagationPolicy, gracePeriodSeconds });
    if (result === 'terminating') this.#reads.latest.delete(ref);
    else this.#reads.note(kind, ref, undefined);
    if (result === 'absent') return 'absent';
    if (result === 'gone') observations.deleted(ref, resourceVersion, uid);
    else observations.saw(ref, resourceVersion);
    writes.push({ action: 'deleted', ref, intent: 'absent' });
    return 'deleted';
  }
}

function namesToKeep(keep: Iterable<Target>): ObjectName[] {
  // One name passes for an iterable too, of its letters.
  return Array.from(typeof keep === 'string' ? [keep] : keep, (target) => {
    if (typeof target === 'string') return { name: target };
    if (typeof target?.name === 'string') return target;
    const message = 'Nothing was pruned, as an entry of "keep" has no name. Give names, or the metadata of each object';
    throw new ReconcileError({ reason: 'InvalidName', message, permanent: true });
  });
}
