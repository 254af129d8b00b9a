import type { EventContextOf, ObjectName, PushedEvent } from 'evenkeel';
import { z } from 'zod';
import type { designateRelations } from './relations.ts';
import { Designate } from './resources.ts';

const notification = z.object({ tenant_id: z.string().optional() }).nullish();

/** The Designates that should poll now. `subject` narrows them to a namespace or to one, and `tenant_id` to a project. */
async function pollsFor(
  { subject, data }: PushedEvent,
  ctx: EventContextOf<typeof designateRelations>,
): Promise<ObjectName[]> {
  const project = notification.parse(data)?.tenant_id;
  const designates = await ctx.list(Designate, { onInvalid: () => {} });
  return designates
    .filter(({ metadata: { namespace, name } }) => !subject || [namespace, `${namespace}/${name}`].includes(subject))
    .filter(({ status }) => !project || status?.scope?.startsWith(`${project}@`))
    .map(({ metadata }) => metadata);
}

/** Named after Designate's own notifications, so that a bridge from its message bus can pass them on as they are. */
export const zoneEvents = { 'dns.zone.create': pollsFor, 'dns.zone.update': pollsFor, 'dns.zone.delete': pollsFor };
