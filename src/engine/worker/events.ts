import { hash } from 'node:crypto';
import type { EventOptions } from '../../model/controller/context.ts';
import type { KubeClient } from '../../kube/client.ts';
import { isTerminating } from '../../kube/refusal.ts';
import { Event } from '../../model/resource/builtin.ts';
import { timestamp } from '../../model/resource/conditions.ts';
import { hasStatus, messageOf } from '../../model/resource/errors.ts';
import type { RunScope } from './run-scope.ts';
import type { Primary } from './primary.ts';
import { eventSourceOf, eventTextOf } from './reporting.ts';

/**
 * An Event is named after its text and the object's version at the end of the run. So a run that changes nothing cannot
 * store it again, on any worker, while the same thing happening anew does. A failure here never fails the run.
 */
export async function sendEvents(
  scope: RunScope,
  kube: KubeClient,
  primary: Primary,
  events: readonly EventOptions[],
): Promise<void> {
  const { apiVersion, kind, metadata } = primary.stored;
  const { name, namespace, uid, resourceVersion } = metadata;
  const component = eventSourceOf(scope.controller);
  for (const { type = 'Normal', reason, message: text } of events) {
    const message = eventTextOf(scope.masker.text(text));
    const id = hash('sha256', JSON.stringify([uid, resourceVersion, type, reason, message])).slice(0, 16);
    if (kube.notes.events.has(id)) continue;
    const now = timestamp();
    const event = {
      metadata: { name: `${name.slice(0, 200).replace(/\W+$/, '')}.${id}`, namespace: namespace ?? 'default' },
      involvedObject: { apiVersion, kind, name, namespace, uid, resourceVersion },
      type,
      reason,
      message,
      count: 1,
      firstTimestamp: now,
      lastTimestamp: now,
      source: { component },
      reportingComponent: component,
    };
    try {
      await kube.create(Event, event);
      kube.notes.events.set(id, true);
    } catch (error) {
      if (hasStatus(error, 409)) kube.notes.events.set(id, true);
      else if (!isTerminating(error, namespace) && kube.notes.isNews(id))
        scope.log.warn(`The ${reason} Event was not stored. ${messageOf(error)}`);
    }
  }
}
