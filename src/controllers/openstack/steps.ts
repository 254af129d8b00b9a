// Runs a list of steps, and turns their results into the object's conditions, its `Ready` condition and the result of
// the run.
import { done, type Outcome, ReconcileError, type Result, stampCondition, waiting } from 'evenkeel';
import { type Condition, conditionClock, type State, stateOf, worstFirst } from './conditions.ts';
import { attempt, combine, faulty, isReady, notReached, ready, type StepResult } from './step-results.ts';

export interface Step {
  /** The condition that shows its result. Steps may share one. Without one, only `Ready` shows it. */
  condition?: string | undefined;
  /** If false, the step is skipped and has no condition. */
  when?: boolean;
  /** If true, the step does not run yet, and its condition is `Unknown`. */
  held?: boolean;
  /** If true, the condition is left out, instead of being `Unknown`, until the step has run. */
  appearsLate?: boolean;
  /** Gets the results of the steps before it. */
  run(earlier: readonly StepResult[]): StepResult | Promise<StepResult>;
}

interface HasConditions {
  readonly status: { conditions?: Condition[] };
}

type StepRecord = { condition: string | undefined; result: StepResult };

/** A failure that is already in the conditions, so that `reportFailure` leaves them alone. */
class ReportedError extends ReconcileError {}

/** `notices` are informational conditions. They do not affect the status of `Ready`, but are added to its message. */
export async function runSteps(
  ctx: HasConditions & { signal: AbortSignal },
  steps: readonly Step[],
  notices: readonly Condition[] = [],
): Promise<Result> {
  const records: StepRecord[] = [];
  for (const step of steps.filter(({ when = true }) => when)) {
    const earlier = records.map(({ result }) => result);
    const { condition, held, appearsLate } = step;
    if (!held && !earlier.some(({ blocks }) => blocks)) {
      records.push({ condition, result: await attempt(() => step.run(earlier)) });
    } else if (condition && !appearsLate) {
      records.push({ condition, result: notReached });
    }
  }
  // A worker that is stopping fails every request, which says nothing about the object.
  ctx.signal.throwIfAborted();

  const conditions = conditionsOf(records, ctx.status.conditions ?? []);
  const unnamed = records.flatMap(({ condition, result }) => (condition ? [] : result));
  const allNotices = [...records.flatMap(({ result }) => result.notice ?? []), ...notices];
  const summary = readyStateOf([...conditions, ...unnamed], allNotices);
  writeConditions(ctx, summary, [...conditions, ...allNotices]);
  return resultOfRun(records, summary);
}

/**
 * The `report` of all three controllers. A failure outside any step makes `Ready` false and every other condition
 * `Unknown`.
 */
export function reportFailure(outcome: Outcome, ctx: HasConditions): void {
  if (outcome.type !== 'failed' || outcome.error instanceof ReportedError) return;
  const others = (ctx.status.conditions ?? []).filter(({ type }) => type !== 'Ready');
  const unknown = others.map(({ type }) => ({ type, ...stateOf(notReached) }));
  writeConditions(ctx, faulty(outcome.message), unknown);
}

/** Steps that share a condition show the first result that is not ready, or else the last. */
function conditionsOf(records: readonly StepRecord[], stored: readonly Condition[]): Condition[] {
  const states = new Map<string, State>();
  for (const { condition, result } of records) {
    if (condition && isReady(states.get(condition) ?? ready(''))) states.set(condition, stateOf(result));
  }
  return [...states].map(([type, state]) => stampCondition({ type, ...state }, stored, conditionClock) as Condition);
}

function readyStateOf(states: readonly State[], notices: readonly Condition[]): State {
  const worst = worstFirst(states).find((state) => !isReady(state)) ?? ready('Setup complete');
  return { ...worst, message: [worst, ...notices].map(({ message }) => message).join('. ') };
}

/** `Ready` goes first, where the printer columns look for it. */
function writeConditions({ status }: HasConditions, summary: State, others: readonly Condition[]): void {
  status.conditions = [
    { type: 'Ready', ...stateOf(summary) },
    ...others.toSorted((a, b) => (a.type < b.type ? -1 : 1)),
  ];
}

function resultOfRun(records: readonly StepRecord[], summary: State): Result {
  const { reason = 'Requested', message = '' } = summary;
  const { error, retrySeconds } = combine(
    records.map(({ result }) => result),
    message,
  );
  // A permanent failure is never requeued. So if another step has asked for a retry, the run ends as waiting instead.
  if (error && !(error.permanent && retrySeconds)) {
    const { permanent, field, object } = error;
    throw new ReportedError({ reason: error.reason, message, permanent, field, object, cause: error.cause });
  }
  const soonest = Math.min(retrySeconds ?? Infinity, ...records.flatMap(({ result }) => result.lastsSeconds ?? []));
  const requeueAfter = soonest === Infinity ? undefined : Math.ceil(soonest * 1000);
  return isReady(summary) ? done({ requeueAfter }) : waiting({ reason, message, requeueAfter });
}
