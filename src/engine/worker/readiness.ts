import type { Condition } from '../../model/resource/conditions.ts';
import { mergePatch, mergePatched, toWire } from '../../model/resource/merge-patch.ts';
import { isRecord } from '../../model/resource/object.ts';
import { isResource } from '../../model/resource/resource.ts';
import type { RunScope } from './run-scope.ts';
import { withAllAnswers } from './shared-ready.ts';
import type { Patch, Primary } from './primary.ts';

const MAX_MESSAGE_LENGTH = 4096;

/** Keeps the `Ready` that a run sets from overwriting what the object's other controllers have said. */
export class Readiness {
  /** The condition that this run has set, if it has. */
  ready: Condition | undefined;
  stalled = false;
  readonly #scope: RunScope;
  readonly #primary: Primary;

  constructor(scope: RunScope, primary: Primary) {
    this.#scope = scope;
    this.#primary = primary;
    // On each attempt, so that the answers are those of the version that the write is conditional on.
    primary.amend = (patch) => (isRecord(patch.status) ? this.#amended(patch, patch.status) : patch);
  }

  /** A run whose `Ready` equals the stored one writes no status, and the others must still learn of its answer. */
  async save(): Promise<void> {
    if (!this.#conditionsFor({})) return;
    const { kube, controller, writes } = this.#scope;
    const { hasStatus } = await kube.require(controller.resource);
    if (await this.#primary.patch(() => ({ status: {} }), hasStatus ? 'status' : undefined))
      writes.push({ action: 'status', ref: this.#primary.ref });
  }

  #amended(patch: Patch, status: Record<string, unknown>): Patch | undefined {
    const conditions = this.#conditionsFor(status);
    if (!conditions) return patch;
    const { stored } = this.#primary;
    const amended = toWire({ ...patch, status: { ...status, conditions } });
    return mergePatch(stored, mergePatched(stored, amended)) && amended;
  }

  #conditionsFor(status: Record<string, unknown>): Condition[] | undefined {
    if (!this.ready) return undefined;
    const { controller, names, masker } = this.#scope;
    const { metadata, status: stored } = this.#primary.stored;
    const conditions = conditionsIn(stored) ?? [];
    if (conditions.length === 0) return undefined;
    const { message } = this.ready;
    const ready = {
      ...this.ready,
      message: message && masker.text(message).slice(0, MAX_MESSAGE_LENGTH).toWellFormed(),
    };
    return withAllAnswers(
      { ready, stalled: this.stalled && ready.status !== 'True' },
      conditionsIn(status) ?? conditions,
      { metadata, conditions },
      // Where status is no subresource, each write of it makes a new generation.
      { names, byGeneration: isResource(controller.resource), clock: controller.conditions, now: this.#scope.now() },
    );
  }
}

function conditionsIn(status: unknown): Condition[] | undefined {
  return isRecord(status) && Array.isArray(status.conditions)
    ? (status.conditions.filter(isRecord) as unknown as Condition[])
    : undefined;
}
