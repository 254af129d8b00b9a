// Conditions as every OpenStack operator writes them: with a severity, `Ready` first, and no generation of their own.
import { type Column, findCondition, type KubeObject } from 'evenkeel';
import { z } from 'zod';

export const conditionsSchema = z.array(
  z.object({
    type: z.string(),
    status: z.string(),
    reason: z.string().optional(),
    severity: z.string().optional(),
    message: z.string().optional(),
    lastTransitionTime: z.string().meta({ format: 'date-time' }).optional(),
  }),
);

export type Condition = z.output<typeof conditionsSchema>[number];
export type State = Pick<Condition, 'status' | 'reason' | 'severity' | 'message'>;
export type ObjectWithConditions = KubeObject<{ status?: { observedGeneration?: number; conditions?: Condition[] } }>;

export const conditionClock = { transitionOn: ['status', 'reason', 'severity', 'message'] };

export const conditionColumns: Column[] = [
  { name: 'Status', jsonPath: '.status.conditions[0].status' },
  { name: 'Message', jsonPath: '.status.conditions[0].message' },
];

export function isObserved({ metadata, status }: ObjectWithConditions): boolean {
  return status?.observedGeneration === metadata.generation;
}

/** Whether the condition is true of the object's current spec, and not just of an earlier one. */
export function holds(object: ObjectWithConditions | undefined, type: string): boolean {
  return object !== undefined && isObserved(object) && findCondition(object, type)?.status === 'True';
}

/** Sorts the worst first. Among equally bad ones the newest comes first, and otherwise the order stays. */
export function worstFirst<Ranked extends State & Pick<Condition, 'lastTransitionTime'>>(
  states: readonly Ranked[],
): Ranked[] {
  return states.toSorted(
    (a, b) => rankOf(a) - rankOf(b) || (b.lastTransitionTime ?? '').localeCompare(a.lastTransitionTime ?? ''),
  );
}

export function stateOf({ status, reason, severity, message }: State): State {
  return { status, reason, severity, message };
}

function rankOf({ status, severity }: State): number {
  if (status === 'False') return severity === 'Error' ? 0 : severity === 'Warning' ? 1 : 2;
  return status === 'True' ? 4 : 3;
}
