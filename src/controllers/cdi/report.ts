import { findCondition, isRecord, type Outcome, type StatusContextOf, type Unvalidated } from 'evenkeel';
import type { relations } from './relations.ts';
import type { CDI } from './resource.ts';

type ReportContext = StatusContextOf<typeof relations>;
type ConditionType = 'Available' | 'Progressing' | 'Degraded';

interface ConditionStates extends Partial<Record<ConditionType, boolean>> {
  /** The condition that carries the reason and the message. */
  explainedBy: ConditionType;
}

/** `Available` is left as it is, because whatever was running is still running. */
const BLOCKED: ConditionStates = { Progressing: false, Degraded: true, explainedBy: 'Degraded' };

/** The conditions to set, by the reason that a run ends with. */
const conditionsByReason: Record<string, ConditionStates> = {
  DeployStarted: { Available: false, Progressing: true, Degraded: false, explainedBy: 'Progressing' },
  DeployCompleted: { Available: true, Progressing: false, Degraded: false, explainedBy: 'Available' },
  UpgradeStarted: { Progressing: true, Degraded: false, explainedBy: 'Progressing' },
  DeploymentNotReady: { ...BLOCKED, Available: true },
  DeploymentDown: { ...BLOCKED, Available: false },
  NamespaceTerminating: { ...BLOCKED, Available: false },
  ConfigError: { ...BLOCKED, Available: false },
  OperandCRDsMissing: BLOCKED,
  OperandCRDSourceInvalid: BLOCKED,
  OrphansExist: BLOCKED,
  DowngradeRefused: BLOCKED,
  InvalidSpec: BLOCKED,
  UninstallBlocked: BLOCKED,
  ApplyFailed: BLOCKED,
};

/** Sets the three conditions. Only the handlers set the phase, so a failure never changes it. */
export function report(outcome: Outcome, ctx: ReportContext, cdi: Unvalidated<typeof CDI>): void | false {
  if (outcome.reason !== 'Deleting') setConditions(outcome, ctx);
  // Upstream's CRD prunes `observedGeneration`. Returning false stops the engine from writing it again on every run.
  return isRecord(cdi.status) && cdi.status.observedGeneration === undefined ? false : undefined;
}

function setConditions({ message, ...outcome }: Outcome, ctx: ReportContext): void {
  const named = outcome.reason === 'InvalidObject' ? 'InvalidSpec' : outcome.reason;
  const reason = named in conditionsByReason ? named : 'ApplyFailed';
  const { explainedBy, ...holds } = conditionsByReason[reason]!;
  const previous = findCondition(ctx, explainedBy);
  // An upgrade leaves `Available` as it is, so its end shows only in the version that the message names.
  if (previous?.reason !== reason || (explainedBy === 'Available' && previous.message !== message)) {
    ctx.event({ type: explainedBy === 'Degraded' ? 'Warning' : 'Normal', reason, message });
  }

  for (const type of ['Available', 'Progressing', 'Degraded'] as const) {
    const before = findCondition(ctx, type);
    const status = (holds[type] ?? before?.status === 'True') ? 'True' : 'False';
    if (type === explainedBy) ctx.setCondition({ type, status, reason, message });
    else if (status !== before?.status || (status === 'False' && before.reason)) ctx.setCondition({ type, status });
  }
}
