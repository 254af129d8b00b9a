import { z } from 'zod';
import type { KubeClient } from '../../../kube/client.ts';
import { messageOf } from '../../../model/resource/errors.ts';
import type { Kind } from '../../../model/resource/kind.ts';
import { type ObjectName, parseKey } from '../../../model/resource/object.ts';
import type { EventHandler } from '../../gateway/event-handler.ts';
import { eventsOf } from './events.ts';
import { condition, type ObjectDetail } from './schemas.ts';
import { getPromptly } from './sources.ts';

const withConditions = z.object({ status: z.object({ conditions: z.array(z.unknown()) }) });

export interface Live extends Pick<ObjectDetail, 'conditions' | 'conditionsProblem' | 'heldBy'> {
  /** Left out if the API server has not said. */
  exists?: boolean;
}

/** Messages are content, so they are read when asked for and never stored. Nothing else of the object is passed on. */
export async function liveOf(kube: KubeClient, kind: Kind, name: ObjectName): Promise<Live> {
  try {
    const stored = kind.inMemory ?? (await getPromptly(kube, kind, name));
    const entries = withConditions.safeParse(stored).data?.status.conditions ?? [];
    return {
      exists: stored !== undefined,
      conditions: entries.flatMap((entry) => condition.safeParse(entry).data ?? []),
      heldBy: stored?.metadata.deletionTimestamp ? stored.metadata.finalizers : undefined,
    };
  } catch (error) {
    return { conditions: [], conditionsProblem: `The conditions cannot be read. ${messageOf(error)}` };
  }
}

/** From the first of these conditions or Events that has the reason. */
export function messageFor(
  reason: string | undefined,
  notes: { reason?: string | undefined; message?: string | undefined }[],
): string | undefined {
  return reason && notes.find((note) => note.reason === reason)?.message;
}

/** A controller that reports no conditions tells of a failure in an Event. */
export async function failureMessageOf(
  kube: KubeClient,
  handler: EventHandler,
  key: string,
  reason: string | undefined,
): Promise<string | undefined> {
  const name = parseKey(key);
  const { conditions, conditionsProblem } = await liveOf(kube, handler.controller.resource, name);
  const message = messageFor(reason, conditions);
  if (message || conditionsProblem) return message;
  const { events } = await eventsOf(kube, { ...name, uid: handler.fingerprintOf(key)?.uid }, Date.now());
  return messageFor(reason, events);
}
