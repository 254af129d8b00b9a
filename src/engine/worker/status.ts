import { isDeepStrictEqual } from 'node:util';
import type { ClientScope } from '../../kube/client.ts';
import { UnknownFieldError } from '../../kube/refusal.ts';
import { type Condition, stampCondition } from '../../model/resource/conditions.ts';
import { ApiError } from '../../model/resource/errors.ts';
import { copyOf, mergePatch, mergePatched, toWire } from '../../model/resource/merge-patch.ts';
import { isRecord } from '../../model/resource/object.ts';
import { asStored, rebase } from '../../model/resource/rebase.ts';
import type { RunScope } from './run-scope.ts';
import { fieldsOf, isBookkeeping, nameOfFields } from './status-fields.ts';
import type { Primary } from './primary.ts';

type Status = Record<string, unknown>;
type StoredCondition = Record<string, unknown> & { type: string };

/** The most that `metav1.Condition` allows is 32,768; a message is for reading, and this is plenty. */
const MAX_MESSAGE_LENGTH = 4096;

/** The status that a run builds up, and its writing. Only the fields and conditions that the run changed are sent. */
export class StatusDraft {
  readonly status: Status;
  readonly #scope: RunScope;
  readonly #primary: Primary;
  /** What `status` was when it was last in step with the stored one. */
  #base: Status;
  /** As `#base`, but in the API server's spelling. What differs from it in the stored status is somebody else's change. */
  #seen: Status;
  #contested = false;
  #generation: number | undefined;

  constructor(scope: RunScope, primary: Primary) {
    this.#scope = scope;
    this.#primary = primary;
    this.#base = this.#seen = statusOf(primary);
    this.#generation = primary.metadata.generation;
    this.status = copyOf(this.#base);
  }

  setCondition(condition: Condition): void {
    const conditions = conditionsOf(this.status);
    const index = conditions.findIndex(({ type }) => type === condition.type);
    this.status.conditions = index < 0 ? [...conditions, { ...condition }] : conditions.with(index, { ...condition });
  }

  removeCondition(type: string): void {
    if (this.status.conditions)
      this.status.conditions = conditionsOf(this.status).filter((condition) => condition.type !== type);
  }

  /** Drops what has not been saved. */
  reset(): void {
    this.#fill(this.#base);
  }

  /** What the engine and other controllers keep up stays, unless it is given. */
  replace(status: Status): void {
    const { conditions, observedGeneration } = this.status;
    this.#fill({ conditions, observedGeneration, ...status });
  }

  /** Says that the status describes the generation that the run read. */
  markObserved(): void {
    this.status.observedGeneration = this.#generation;
  }

  /**
   * Throws a conflict if somebody else has changed a field that the run changed too. All that could be merged is stored
   * by then, and the repeated run decides the rest from the fresh status.
   */
  async save(): Promise<void> {
    const next = this.#finished();
    const patch = mergePatch(this.#base, next);
    if (patch) await this.#store(next, fieldsOf(patch));
    this.#base = next;
    if (!this.#contested) return;
    const { ref } = this.#primary;
    const message = `Somebody else changed the same fields in the status of ${ref} during the run`;
    throw new ApiError({ status: 409, reason: 'Conflict', message });
  }

  /**
   * Checking for unknown fields costs the API server extra work, so it is asked to only until it has stored this set of
   * fields once. After that, the reply shows whether it still does.
   */
  async #store(next: Status, fields: ReadonlySet<string>): Promise<void> {
    const { statusFields } = this.#scope.kube.notes;
    const name = nameOfFields(this.#primary.stored, fields);
    const storedWhole = (): boolean => fields.isSubsetOf(fieldsOf(statusOf(this.#primary)));
    if (statusFields.get(name)) {
      await this.#send(next);
      if (this.#contested || storedWhole()) return;
      statusFields.delete(name);
    }
    await this.#sendChecked(next);
    if (storedWhole()) statusFields.set(name, true);
  }

  async #sendChecked(next: Status): Promise<void> {
    try {
      await this.#send(next, { strict: true });
    } catch (error) {
      if (!(error instanceof UnknownFieldError)) throw error;
      if (error.fields.every(isBookkeeping)) return this.#sendWithout(error.fields, next);
      // The other fields may be the only record of something made outside. The conditions would claim a success.
      const { conditions, observedGeneration } = this.#base;
      const rest = toWire({ ...next, conditions, observedGeneration });
      if (mergePatch(this.#base, rest)) await this.#send(rest);
      throw error;
    }
  }

  #sendWithout(unknown: readonly string[], next: Status): Promise<void> {
    const { controller, kube } = this.#scope;
    const fields = new Set(unknown.map((field) => field.replace(/\[\d+]/, '[]')));
    const message = `The CRD of ${controller.resource.id} lacks ${[...fields].join(', ')}. The status is stored without`;
    if (kube.notes.isNews(message)) this.#scope.log.warn(message);
    return this.#send(next);
  }

  async #send(next: Status, options?: ClientScope): Promise<void> {
    const { controller, kube, writes } = this.#scope;
    const { hasStatus } = await kube.require(controller.resource);
    const changes = mergePatch(this.#base, next) ?? {};
    const patchFor = (): { status: Status } => this.#patch(changes, next, hasStatus);
    const before = statusOf(this.#primary);
    if (await this.#primary.patch(patchFor, hasStatus ? 'status' : undefined, options))
      writes.push({ action: 'status', ref: this.#primary.ref });
    // If the CRD has gained the subresource since discovery was asked, the API server ignores such a write in silence.
    if (!hasStatus && isDeepStrictEqual(before, statusOf(this.#primary))) {
      if ((await kube.resolve(controller.resource, { fresh: true }))?.hasStatus) return this.#send(next, options);
    }
    if (!this.#contested) this.#seen = mergePatched(this.#seen, asStored(changes, statusOf(this.#primary)));
  }

  #fill(status: Status): void {
    for (const field of Object.keys(this.status)) delete this.status[field];
    Object.assign(this.status, toWire(status));
  }

  #finished(): Status {
    const { controller, masker } = this.#scope;
    const next = toWire(this.status);
    if (!Array.isArray(next.conditions)) return next;
    const before = conditionsOf(this.#base);
    next.conditions = conditionsOf(next).map((condition) => {
      if (before.some((old) => isDeepStrictEqual(old, condition))) return condition;
      const { message } = condition;
      const shown =
        typeof message === 'string'
          ? { message: masker.text(message).slice(0, MAX_MESSAGE_LENGTH).toWellFormed() }
          : {};
      return stampCondition({ ...condition, ...shown }, before, controller.conditions, this.#scope.now());
    });
    return next;
  }

  #patch(changes: Status, next: Status, hasSubresource: boolean): { status: Status } {
    // Every controller of a kind writes these two, which is no contest. Conditions are merged by their type.
    const { conditions: ourConditions, observedGeneration, ...fields } = changes;
    const rebased = rebase(fields, this.#seen, statusOf(this.#primary));
    this.#contested ||= rebased.contested;
    const patch: Status = { conditions: ourConditions, observedGeneration, ...rebased.patch };
    if (patch.conditions)
      patch.conditions = mergeConditions(
        conditionsOf(this.#base),
        conditionsOf(next),
        conditionsOf(statusOf(this.#primary)),
      );
    if (hasSubresource || this.#generation === undefined || this.#generation !== this.#primary.metadata.generation) {
      return { status: patch };
    }
    // Without the subresource this very write raises the generation, and the status describes that one too.
    const raised = <Part extends Status>(part: Part): Part =>
      part.observedGeneration === this.#generation ? { ...part, observedGeneration: this.#generation! + 1 } : part;
    const conditions = patch.conditions ?? next.conditions;
    return {
      status: raised({
        ...patch,
        observedGeneration: next.observedGeneration,
        conditions: conditions && conditionsOf({ conditions }).map(raised),
      }),
    };
  }
}

/** A list is replaced whole, so conditions that others wrote during the run are carried over. */
function mergeConditions(
  base: StoredCondition[],
  ours: StoredCondition[],
  stored: StoredCondition[],
): StoredCondition[] {
  const find = (list: StoredCondition[], type: string): StoredCondition | undefined =>
    list.find((entry) => entry.type === type);
  const types = new Set([...ours, ...stored].map(({ type }) => type));
  return [...types].flatMap(
    (type) => find(isDeepStrictEqual(find(base, type), find(ours, type)) ? stored : ours, type) ?? [],
  );
}

function statusOf({ stored }: Primary): Status {
  return isRecord(stored.status) ? stored.status : {};
}

function conditionsOf({ conditions }: Status): StoredCondition[] {
  return Array.isArray(conditions) ? (conditions.filter(isRecord) as StoredCondition[]) : [];
}
