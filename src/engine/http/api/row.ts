import { FIGHT_CALM_MS, type Fight, type Summary } from '../../../queue/records.ts';
import type { ObjectState } from '../../../queue/views.ts';
import { parseKey } from '../../../model/resource/object.ts';
import type { EventHandler } from '../../gateway/event-handler.ts';
import type { ObjectRow } from './schemas.ts';
import { hasListed } from './sources.ts';

export function rowOf(handler: EventHandler, key: string, inQueue: ObjectState | undefined, now: number): ObjectRow {
  const { runningSince, queued, timerAt, last } = inQueue ?? {};
  const fingerprint = handler.fingerprintOf(key);
  const { paused, deletionTimestamp } = fingerprint ?? {};
  const missing = (!fingerprint && hasListed(handler)) || undefined;
  const deletingSince = deletionTimestamp ? Date.parse(deletionTimestamp) : undefined;
  const running = runningSince !== undefined;
  const nextRunAt = queued ? now : timerAt;
  const states = [
    ['paused', paused],
    ['unknown', !inQueue],
    ['failing', last && hasFailed(last)],
    ['running', running],
    ['waiting', nextRunAt !== undefined && nextRunAt <= now],
    ['scheduled', nextRunAt !== undefined],
    ['deleting', deletionTimestamp],
  ] as const;
  const state = states.find(([, holds]) => holds)?.[0] ?? 'idle';
  const contested = last && fightOf(last, now);
  const { name: controller, resource } = handler.controller;
  return {
    controller,
    kind: resource.id,
    ...parseKey(key),
    state,
    deletingSince,
    missing,
    running,
    nextRunAt,
    contested,
    last,
  };
}

export function hasFailed({ result }: Pick<Summary, 'result'>): boolean {
  return result === 'failed' || result === 'stalled';
}

/** The fight that the object is backing off from. */
export function fightOf({ fight }: Pick<Summary, 'fight'>, now: number): Fight | undefined {
  return fight?.backingOff && now < fight.quietFrom + FIGHT_CALM_MS ? fight : undefined;
}
