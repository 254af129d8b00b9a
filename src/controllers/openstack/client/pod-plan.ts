import { findCondition, type ObjectOf, type Pod } from 'evenkeel';
import { pending, ready, type StepResult } from '../step-results.ts';
import { SPEC_HASH } from './manifests.ts';

/**
 * When to force a delete. A pod on a lost node never finishes terminating, and its name cannot be reused until it is
 * gone.
 */
const STUCK_SECONDS = 180;
/**
 * How old a finished pod must be before it is replaced. A node that rejects pods does so at once, which would otherwise
 * cause a tight loop.
 */
const SHORTEST_LIFE_SECONDS = 5;

export interface PodPlan {
  remove?: 'gracefully' | 'by force';
  result: StepResult;
}

/** What to do about the pod that exists. Most of a pod cannot be changed, so it is replaced and never patched. */
export function planFor(pod: ObjectOf<typeof Pod>, hash: string, now: number): PodPlan {
  const { name, annotations, creationTimestamp, deletionTimestamp } = pod.metadata;
  const secondsLeft = (since: string, period: number): number => Math.ceil(period - (now - Date.parse(since)) / 1000);
  const replacing = `Replacing pod ${name}`;

  if (deletionTimestamp) {
    const left = secondsLeft(deletionTimestamp, STUCK_SECONDS);
    return left > 0 ? { result: pending(replacing, left) } : { remove: 'by force', result: pending(replacing) };
  }
  if (annotations?.[SPEC_HASH] !== hash) return { remove: 'gracefully', result: pending(replacing) };
  if (pod.status?.phase === 'Failed' || pod.status?.phase === 'Succeeded') {
    const left = secondsLeft(creationTimestamp, SHORTEST_LIFE_SECONDS);
    return left > 0 ? { result: pending(replacing, left) } : { remove: 'gracefully', result: pending(replacing) };
  }
  return { result: findCondition(pod, 'Ready')?.status === 'True' ? ready(`Pod ${name} is ready`) : starting(name) };
}

function starting(podName: string): StepResult {
  return pending(`Waiting for pod ${podName} to be ready`);
}
