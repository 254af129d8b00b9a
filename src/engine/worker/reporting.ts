// How a run tells of its outcome. The gateway must know that too, to find a failure's message again.
import type { Controller } from '../../model/controller/controller.ts';
import { reportReady } from '../../model/controller/ready.ts';
import { digest } from '../../model/resource/digest.ts';
import { isResource } from '../../model/resource/resource.ts';

const MAX_EVENT_LENGTH = 1024;

/** Without one, a failure is told in an Event, in the error's own words. */
export function reportOf(controller: Controller): Controller['report'] {
  return controller.report ?? (controller.reconcile && isResource(controller.resource) ? reportReady : undefined);
}

export function eventSourceOf({ name }: Controller): string {
  return `evenkeel-${name}`;
}

export function eventTextOf(masked: string): string {
  return masked.slice(0, MAX_EVENT_LENGTH).toWellFormed();
}

/** It is the same for a message and for the start of it that an Event holds. */
export function messageDigestOf(masked: string): string {
  return digest(eventTextOf(masked));
}
