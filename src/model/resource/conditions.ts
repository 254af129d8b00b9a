import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';

export interface Condition {
  type: string;
  status: 'True' | 'False' | 'Unknown';
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
  observedGeneration?: number;
}

export const conditionSchema = z.object({
  type: z.string(),
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z.string().optional(),
  message: z.string().optional(),
  lastTransitionTime: z.string().meta({ format: 'date-time' }).optional(),
  observedGeneration: z.int().optional(),
});

/** RFC 3339 in whole seconds, as Kubernetes writes times. */
export function timestamp(date: Date = new Date()): string {
  return `${date.toISOString().slice(0, 19)}Z`;
}

export function findCondition<C extends { type: string }>(
  object: { status?: { conditions?: readonly C[] | undefined } | undefined } | undefined,
  type: string,
): C | undefined {
  return object?.status?.conditions?.find((condition) => condition.type === type);
}

/** Which changes to a condition move each of its timestamps. */
export interface ConditionClock {
  /** The fields whose change is a transition. Default: `status` alone. */
  transitionOn?: readonly string[];
  /** Also keep `lastHeartbeatTime`, which moves with any change to the condition and never otherwise. */
  heartbeat?: boolean;
}

type Stamped = Record<string, unknown> & { type: string };

/** Gives a condition its times, from the stored condition of its type, so that an unchanged one stays equal. */
export function stampCondition(
  condition: Stamped,
  stored: readonly Stamped[],
  { transitionOn = ['status'], heartbeat = false }: ConditionClock = {},
  now: Date = new Date(),
): Stamped {
  const before = stored.find(({ type }) => type === condition.type);
  const timeOf = (time: string, fields: readonly string[]): unknown =>
    (fields.every((field) => isDeepStrictEqual(before?.[field] || '', condition[field] || '')) && before?.[time]) ||
    timestamp(now);
  return {
    ...condition,
    lastTransitionTime: timeOf('lastTransitionTime', transitionOn),
    ...(heartbeat && { lastHeartbeatTime: timeOf('lastHeartbeatTime', ['status', 'reason', 'message']) }),
  };
}
