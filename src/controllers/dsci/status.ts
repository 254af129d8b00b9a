import { type Condition, type Outcome, type Result, type StatusContextOf, waiting } from 'evenkeel';
import type { DsciContext, relations } from './relations.ts';
import { unsupportedFields } from './intent.ts';
import type { Dsci } from './resource.ts';

type ReportContext = StatusContextOf<typeof relations>;
type Conditions = Record<string, Condition['status']>;

const UNDER_WAY: Conditions = {
  ReconcileComplete: 'Unknown',
  Available: 'False',
  Progressing: 'True',
  Degraded: 'False',
  Upgradeable: 'Unknown',
};
const FINISHED: Conditions = {
  ReconcileComplete: 'True',
  Available: 'True',
  Progressing: 'False',
  Degraded: 'False',
  Upgradeable: 'True',
};
const FAILED: Conditions = {
  ReconcileComplete: 'False',
  Available: 'False',
  Progressing: 'False',
  Degraded: 'True',
  Upgradeable: 'Unknown',
};

const STATES = {
  ReconcileInit: { phase: 'Progressing', conditions: UNDER_WAY },
  WaitingForDependency: { phase: 'Progressing', conditions: UNDER_WAY },
  ReconcileCompleted: { phase: 'Ready', conditions: FINISHED },
  ReconcileFailed: { phase: 'Error', conditions: FAILED },
  DuplicateInstance: { phase: 'Ignored', conditions: FAILED },
};

const MAX_MESSAGE_LENGTH = 2000;

export function ignoredInFavourOf(active: string): Result {
  return waiting({ reason: 'DuplicateInstance', message: `Only the oldest DSCInitialization is used: ${active}` });
}

export function waitingFor(dependencies: string[]): Result {
  return waiting({ reason: 'WaitingForDependency', message: `Waiting for ${dependencies.join('; ')}` });
}

/**
 * Reports the fields that are not acted on. A new resource has its status written at once, to show that work has begun.
 */
export async function reportStart({ spec, status }: Dsci, ctx: DsciContext): Promise<void> {
  const isNew = !status?.conditions?.length;
  if (isNew) setState('ReconcileInit', 'Preparing the cluster', ctx);

  const type = 'UnsupportedFields';
  const fields = unsupportedFields(spec).join(', ');
  if (fields) ctx.setCondition({ type, status: 'True', reason: type, message: `Stored but not acted on: ${fields}` });
  else ctx.removeCondition(type);

  if (isNew) await ctx.saveStatus();
}

export function report({ type, reason, message }: Outcome, ctx: ReportContext): void {
  delete ctx.status.errorMessage;
  if (type === 'done') return setState('ReconcileCompleted', 'The cluster is prepared', ctx);
  if (type === 'waiting')
    return setState(reason === 'DuplicateInstance' ? reason : 'WaitingForDependency', message, ctx);

  ctx.status.errorMessage = message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed();
  setState('ReconcileFailed', ctx.status.errorMessage, ctx);
  ctx.event({ type: 'Warning', reason: 'DSCInitializationReconcileError', message });
}

function setState(reason: keyof typeof STATES, message: string, ctx: ReportContext): void {
  const { phase, conditions } = STATES[reason];
  ctx.status.phase = phase;
  for (const [type, status] of Object.entries(conditions)) ctx.setCondition({ type, status, reason, message });
}
