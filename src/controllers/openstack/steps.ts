// A pass is a list of steps. Running it gives the object's conditions, their roll-up, and how the run ends.
import { done, type Outcome, ReconcileError, type Result, stampCondition, waiting } from 'evenkeel';
import { type Condition, conditionClock, type State, stateOf, worstFirst } from './conditions.ts';
import { attempt, combine, faulty, isReady, notReached, ready, type Verdict } from './verdicts.ts';

export interface Step {
  /** The condition that shows its verdict. Steps may share one. Without one, only `Ready` shows it. */
  condition?: string | undefined;
  /** `false`: it does not apply, and has no condition. */
  when?: boolean;
  /** It applies, but must not run yet. */
  held?: boolean;
  /** Its condition is absent, and not `Unknown`, until the pass gets here. */
  appearsLate?: boolean;
  /** Gets the verdicts of the steps before it. */
  run(earlier: readonly Verdict[]): Verdict | Promise<Verdict>;
}

interface Board {
  readonly status: { conditions?: Condition[] };
}

type Ran = { condition: string | undefined; verdict: Verdict };

/** A failure that the conditions show already. */
class StepError extends ReconcileError {}

/** `notices` are conditions that only inform: they stay out of the roll-up, and `Ready` repeats their message. */
export async function runSteps(
  ctx: Board & { signal: AbortSignal },
  steps: readonly Step[],
  notices: readonly Condition[] = [],
): Promise<Result> {
  const ran: Ran[] = [];
  for (const step of steps.filter(({ when = true }) => when)) {
    const earlier = ran.map(({ verdict }) => verdict);
    const { condition, held, appearsLate } = step;
    if (!held && !earlier.some(({ blocks }) => blocks)) {
      ran.push({ condition, verdict: await attempt(() => step.run(earlier)) });
    } else if (condition && !appearsLate) {
      ran.push({ condition, verdict: notReached });
    }
  }
  // A worker that is stopping fails every request, which says nothing about the object.
  ctx.signal.throwIfAborted();

  const conditions = conditionsOf(ran, ctx.status.conditions ?? []);
  const unnamed = ran.flatMap(({ condition, verdict }) => (condition ? [] : verdict));
  const summary = rollUp([...conditions, ...unnamed], notices);
  publish(ctx, summary, [...conditions, ...notices]);
  return endingOf(ran, summary);
}

/** The `report` of all three controllers. After a failure outside any step, nothing is known to hold. */
export function reportFailure(outcome: Outcome, ctx: Board): void {
  if (outcome.type !== 'failed' || outcome.error instanceof StepError) return;
  const others = (ctx.status.conditions ?? []).filter(({ type }) => type !== 'Ready');
  const unknown = others.map(({ type }) => ({ type, ...stateOf(notReached) }));
  publish(ctx, faulty(outcome.message), unknown);
}

/** Steps that share a condition show the first verdict that is not ready, or else the last. */
function conditionsOf(ran: readonly Ran[], stored: readonly Condition[]): Condition[] {
  const states = new Map<string, State>();
  for (const { condition, verdict } of ran) {
    if (condition && isReady(states.get(condition) ?? ready(''))) states.set(condition, stateOf(verdict));
  }
  return [...states].map(([type, state]) => stampCondition({ type, ...state }, stored, conditionClock) as Condition);
}

function rollUp(states: readonly State[], notices: readonly Condition[]): State {
  const worst = worstFirst(states).find((state) => !isReady(state)) ?? ready('Setup complete');
  return { ...worst, message: [worst, ...notices].map(({ message }) => message).join('. ') };
}

/** `Ready` goes first, where the printer columns look for it. */
function publish({ status }: Board, summary: State, others: readonly Condition[]): void {
  status.conditions = [
    { type: 'Ready', ...stateOf(summary) },
    ...others.toSorted((a, b) => (a.type < b.type ? -1 : 1)),
  ];
}

function endingOf(ran: readonly Ran[], summary: State): Result {
  const { reason = 'Requested', message = '' } = summary;
  const { error, retrySeconds } = combine(
    ran.map(({ verdict }) => verdict),
    message,
  );
  // A permanent failure sets no timer, and so must not take the place of one.
  if (error && !(error.permanent && retrySeconds)) {
    const { permanent, field, object } = error;
    throw new StepError({ reason: error.reason, message, permanent, field, object, cause: error.cause });
  }
  return isReady(summary) ? done() : waiting({ reason, message, requeueAfter: retrySeconds && retrySeconds * 1000 });
}
