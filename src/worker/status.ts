import { isDeepStrictEqual } from 'node:util';
import { type Condition, stampCondition } from '../resource/conditions.ts';
import { copyOf, mergePatch, toWire } from '../resource/merge-patch.ts';
import { isRecord } from '../resource/object.ts';
import type { RunScope } from './run-scope.ts';
import type { Subject } from './subject.ts';

type Status = Record<string, unknown>;
type StoredCondition = Record<string, unknown> & { type: string };

/** The most that `metav1.Condition` allows is 32,768; a message is for reading, and this is plenty. */
const MAX_MESSAGE_LENGTH = 4096;

/** The status that a run builds up, and its writing. Only the fields and conditions that the run changed are sent. */
export class StatusDraft {
  readonly status: Status;
  readonly #scope: RunScope;
  readonly #subject: Subject;
  /** What `status` was when it was last in step with the stored one. */
  #base: Status;
  #generation: number | undefined;

  constructor(scope: RunScope, subject: Subject) {
    this.#scope = scope;
    this.#subject = subject;
    this.#base = statusOf(subject);
    this.#generation = subject.metadata.generation;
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

  async save(): Promise<void> {
    const { controller, kube, writes } = this.#scope;
    const next = this.#finished();
    if (!mergePatch(this.#base, next)) return;
    const { hasStatus } = await kube.require(controller.resource);
    const stored = await this.#subject.patch(() => this.#patch(next, hasStatus), hasStatus ? 'status' : undefined);
    if (stored) writes.push({ action: 'status', ref: this.#subject.ref });
    this.#base = next;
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
      return stampCondition({ ...condition, ...shown }, before, controller.conditions);
    });
    return next;
  }

  #patch(next: Status, hasSubresource: boolean): { status: Status } | undefined {
    const patch = mergePatch(this.#base, next) ?? {};
    if (patch.conditions)
      patch.conditions = mergeConditions(
        conditionsOf(this.#base),
        conditionsOf(next),
        conditionsOf(statusOf(this.#subject)),
      );
    if (hasSubresource || this.#generation === undefined || this.#generation !== this.#subject.metadata.generation) {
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

function statusOf({ stored }: Subject): Status {
  return isRecord(stored.status) ? stored.status : {};
}

function conditionsOf({ conditions }: Status): StoredCondition[] {
  return Array.isArray(conditions) ? (conditions.filter(isRecord) as StoredCondition[]) : [];
}
