import { createSteps, defineController, done, waiting } from 'evenkeel';
import { validateDesignate } from './admission.ts';
import type { ZoneApi } from './cloud/zone-api.ts';
import { connect, requireScope } from './connect.ts';
import { isMirrorOf, type Mirror, overwrite, planPoll } from './poll-plan.ts';
import { designateRelations, type PollContext } from './relations.ts';
import { Designate, type DesignateObject, Zone, type ZoneObject } from './resources.ts';
import { zoneEvents } from './zone-events.ts';
import { reportSync } from './zone-state.ts';

interface Task {
  domain: string;
  run: () => Promise<unknown>;
}

// Enough to hide the round trips of a first sync, and few enough to leave the API server to other runs.
const TASKS_AT_ONCE = 16;
const PROBLEMS_SHOWN = 3;

/**
 * Polls Designate, and keeps a Zone object, called a mirror, for each zone that no Zone declares. It never writes to
 * Designate.
 */
export const designateController = defineController({
  ...designateRelations,
  every: '15s',
  report: reportSync,
  validate: validateDesignate,
  events: zoneEvents,

  async reconcile(designate, ctx) {
    if (designate.metadata.deletionTimestamp) return waiting({ reason: 'Deleting' });
    const { api, cloud } = await connect(designate, ctx);
    if (cloud.tls.insecure) {
      ctx.event({ type: 'Warning', reason: 'InsecureTLS', message: 'clouds.yaml turns off certificate checks.' });
    }
    requireScope(api.scope, designate);

    const listing = await api.list();
    ctx.status.scope = api.scope;
    ctx.status.zoneCount = listing.zones.length;

    // Zones are read after Designate's list, so that a Zone that was declared in the meantime gets no mirror.
    const options = { subscribe: false, onInvalid: (): void => {} };
    const [zones, designates] = await Promise.all([ctx.list(Zone, options), ctx.list(Designate, options)]);
    const plan = planPoll({ designate, scope: api.scope, listed: listing.zones, zones, designates });

    const each = (zones: ZoneObject[], step: (zone: ZoneObject) => Promise<unknown>): Task[] =>
      zones.map((zone) => ({ domain: zone.spec.domain, run: () => step(zone) }));
    const problems = await runAll(ctx.signal, [
      ...each(plan.wake, ({ metadata }) => ctx.enqueue(Zone, metadata.name)),
      ...plan.write.map((mirror) => ({ domain: mirror.source.name, run: () => write(mirror, designate, ctx) })),
      ...each(plan.superseded, (zone) => remove(zone, ctx)),
      ...each(listing.complete ? plan.unlisted : [], async (zone) => (await isGone(zone, api)) && remove(zone, ctx)),
    ]);
    problems.push(...plan.blocked.map(({ name }) => `${name}: another Zone has its mirror's name`));

    if (!problems.length) return done({ reason: 'Synced' });
    // This is a wait, because a failure would back off, and one bad zone would then slow the poll for the rest.
    const shown = problems.toSorted().slice(0, PROBLEMS_SHOWN).join('; ');
    return waiting({ reason: 'MirrorIncomplete', message: `Zones not mirrored: ${problems.length}. ${shown}` });
  },
});

async function write(mirror: Mirror, designate: DesignateObject, ctx: PollContext): Promise<void> {
  const { existing, manifest } = mirror;
  if (!existing || !ctx.owns(existing)) await ctx.apply(Zone, manifest, { mode: existing ? 'adopt' : 'own' });
  await ctx.update(Zone, manifest.metadata.name, (zone) => {
    if (isMirrorOf(designate, zone)) overwrite(zone, mirror);
  });
}

function remove(mirror: ZoneObject, ctx: PollContext): Promise<unknown> {
  // `ifUnchanged` protects a mirror that somebody has just turned into a declared Zone.
  return ctx.delete(Zone, mirror, { ifUnchanged: true, foreign: true });
}

async function isGone({ spec, status }: ZoneObject, api: ZoneApi): Promise<boolean> {
  return !(await (status?.zoneId ? api.get(status.zoneId) : api.find(spec.domain)));
}

/** Runs every task, even if others fail, and returns the messages of the failures. A conflict is thrown last. */
async function runAll(signal: AbortSignal, tasks: Task[]): Promise<string[]> {
  const { attempt, failures, throwConflict } = createSteps();
  const remaining = tasks.values();
  async function work(): Promise<void> {
    for (const { domain, run } of remaining) {
      if (signal.aborted) return;
      await attempt(domain, run);
    }
  }
  await Promise.all(Array.from({ length: TASKS_AT_ONCE }, work));
  signal.throwIfAborted();
  throwConflict();
  return failures.map(({ message }) => message);
}
