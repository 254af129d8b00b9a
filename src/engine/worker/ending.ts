import { type Outcome, type Result, waiting } from '../../model/controller/outcome.ts';
import { isTerminating } from '../../kube/refusal.ts';
import type { WorkItem } from '../../queue/consumer.ts';
import { LeaseLostError } from '../../queue/lease.ts';
import type { RunStep } from '../../queue/records.ts';
import { messageOf, ReconcileError } from '../../model/resource/errors.ts';
import { parseKey } from '../../model/resource/object.ts';
import type { Masker } from '../../toolkit/masking/masker.ts';
import { PrimaryGoneError } from './primary.ts';
import { isConflict } from './run-scope.ts';

export class ShutdownError extends ReconcileError {
  constructor() {
    super({ reason: 'ShuttingDown', message: 'The worker is stopping' });
  }
}

/** How a run ended, before the queue's bookkeeping. */
export type Ending =
  | { type: 'gone' | 'paused' | 'handedBack' | 'conflict' }
  | Result
  | { type: 'failed'; error: ReconcileError; step: RunStep; suspended?: boolean };

/** A conflict is not a failure, unless it never clears. */
const MAX_CONFLICTS = 10;

/** What the object's conditions should say of the run, if anything. */
export function outcomeOf(ending: Ending, masker: Masker): Outcome | undefined {
  if (ending.type === 'done' || ending.type === 'waiting') return { ...ending, message: masker.text(ending.message) };
  if (ending.type !== 'failed') return undefined;
  const { reason, message, permanent } = ending.error;
  return { type: 'failed', reason, message: masker.text(message), permanent, error: ending.error };
}

export function endingFor(error: unknown, item: WorkItem, step: RunStep): Ending {
  if (error instanceof ShutdownError || error instanceof LeaseLostError) return { type: 'handedBack' };
  const overtaken = error instanceof PrimaryGoneError || isConflict(error);
  if (overtaken && (item.last?.conflicts ?? 0) < MAX_CONFLICTS) return { type: 'conflict' };
  // The object is about to be deleted too, which starts its next run. The timer is for a namespace that is held up.
  if (isTerminating(error, parseKey(item.key).namespace)) {
    return waiting({ reason: 'NamespaceTerminating', message: 'Its namespace is being deleted', requeueAfter: '5m' });
  }
  const named =
    error instanceof ReconcileError
      ? error
      : new ReconcileError({ reason: 'ReconcileFailed', message: messageOf(error), cause: error });
  return { type: 'failed', error: named, step };
}

/** An object whose runs keep dying with their worker sits out a backoff, so that it cannot take down one after another. */
export function suspensionOf({ interruptions, isCulprit }: WorkItem): Ending | undefined {
  if (!isCulprit) return undefined;
  const message = `The worker died, or stalled past its lease, during each of this object's last ${interruptions} runs, and no other suspect was running the last time`;
  return {
    type: 'failed',
    error: new ReconcileError({ reason: 'WorkerLost', message }),
    step: 'reconcile',
    suspended: true,
  };
}
