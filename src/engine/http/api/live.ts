import { z } from 'zod';
import type { KubeClient } from '../../../kube/client.ts';
import type { Controller } from '../../../model/controller/controller.ts';
import { messageOf } from '../../../model/resource/errors.ts';
import type { Kind } from '../../../model/resource/kind.ts';
import { type ObjectName, parseKey } from '../../../model/resource/object.ts';
import type { Summary } from '../../../queue/records.ts';
import type { EventHandler } from '../../gateway/event-handler.ts';
import { eventSourceOf, messageDigestOf, reportOf } from '../../worker/reporting.ts';
import { eventsOf } from './events.ts';
import { condition, type EventView, type ObjectDetail } from './schemas.ts';
import { getPromptly } from './sources.ts';

const withConditions = z.object({ status: z.object({ conditions: z.array(z.unknown()) }) });

/** A condition or an Event. */
type Note = Partial<Pick<EventView, 'reason' | 'message' | 'from'>>;
type Told = Pick<Summary, 'reason' | 'messageDigest'>;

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

/** Controllers share an object's conditions and Events, and a failure that comes back stores no new Event. */
export function messageFor(controller: Controller, run: Told, conditions: Note[], events: Note[]): string | undefined {
  const exact = exactMessageFor(run, [...conditions, ...events]);
  // Only a report can put a failure in other words.
  if (exact !== undefined || !run.reason || (run.messageDigest && !reportOf(controller))) return exact;
  const own = events.filter(({ from }) => from === eventSourceOf(controller));
  return [...conditions, ...own].find(({ reason }) => reason === run.reason)?.message;
}

function exactMessageFor({ reason, messageDigest }: Told, notes: Note[]): string | undefined {
  return notes.find((note) => note.reason === reason && messageDigestOf(note.message ?? '') === messageDigest)?.message;
}

/** A controller that reports no conditions tells of a failure in an Event. */
export async function failureMessageOf(
  kube: KubeClient,
  handler: EventHandler,
  key: string,
  run: Told,
): Promise<string | undefined> {
  const name = parseKey(key);
  const { conditions, conditionsProblem } = await liveOf(kube, handler.controller.resource, name);
  const message = exactMessageFor(run, conditions);
  if (message || conditionsProblem) return message;
  const { events } = await eventsOf(kube, { ...name, uid: handler.fingerprintOf(key)?.uid }, Date.now());
  return messageFor(handler.controller, run, conditions, events);
}
