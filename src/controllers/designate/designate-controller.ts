import { createSteps, defineController, done, type Result, waiting } from 'evenkeel';
import { validateDesignate } from './admission.ts';
import type { Listing, ZoneApi } from './cloud/zone-api.ts';
import { connect, requireScope } from './connect.ts';
import { nameServersByPool } from './name-servers.ts';
import { isDeclaredFor, isMirrorOf, type Mirror, overwrite, planPoll } from './poll-plan.ts';
import { behindAmong, movedAmong, stampOf } from './records/check.ts';
import { RecordSet } from './records/resource.ts';
import { designateRelations, type PollContext } from './relations.ts';
import { Designate, type DesignateObject, Zone, type ZoneObject } from './resources.ts';
import { isMirrored } from './selection.ts';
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
 * Designate, but wakes the Zones and RecordSets that differ from it.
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
    const nameServers = await nameServersByPool(listing.zones, zones, api, ctx);
    const plan = planPoll({ designate, scope: api.scope, listed: listing.zones, nameServers, zones, designates });

    const own = zones.filter((zone) => isMirrorOf(designate, zone) || isDeclaredFor(designate, zone, designates));
    const { unchecked, failures } = await checkRecords(own, listing, api, ctx);
    // A mirror's status says that its records were compared, so it waits until they have been.
    const mirrors = plan.write.filter(({ existing }) => !existing || !unchecked.has(existing));

    const each = (zones: ZoneObject[], step: (zone: ZoneObject) => Promise<unknown>): Task[] =>
      zones.map((zone) => ({ domain: zone.spec.domain, run: () => step(zone) }));
    const problems = await runAll(ctx.signal, [
      ...each(plan.wake, ({ metadata }) => ctx.enqueue(Zone, metadata.name)),
      ...mirrors.map((mirror) => ({ domain: mirror.source.name, run: () => write(mirror, designate, ctx) })),
      ...each(plan.superseded, (zone) => remove(zone, ctx)),
      ...each(listing.complete ? plan.unlisted : [], async (zone) => (await isGone(zone, api)) && remove(zone, ctx)),
    ]);
    problems.push(...plan.blocked.map(({ name }) => `${name}: another Zone has its mirror's name`));

    if (problems.length) return incomplete('MirrorIncomplete', 'Zones not mirrored', problems);
    if (failures.length) return incomplete('RecordsUnchecked', 'Zones whose records were not compared', failures);
    return done({ reason: 'Synced' });
  },
});

/** This is a wait, because a failure would back off, and one bad zone would then slow the poll for the rest. */
function incomplete(reason: string, what: string, problems: string[]): Result {
  const shown = problems.toSorted().slice(0, PROBLEMS_SHOWN).join('; ');
  return waiting({ reason, message: `${what}: ${problems.length}. ${shown}` });
}

/** Wakes the RecordSets that differ from Designate, in the zones that have changed. */
async function checkRecords(
  zones: ZoneObject[],
  listing: Listing,
  api: ZoneApi,
  ctx: PollContext,
): Promise<{ unchecked: Set<ZoneObject>; failures: string[] }> {
  const moved = movedAmong(zones, listing);
  const all = moved.length > 0 ? await ctx.list(RecordSet, { onInvalid: () => {} }) : [];
  // With no RecordSet in the namespace, no Zone is written just to say that it was checked.
  if (all.length === 0) return { unchecked: new Set(), failures: [] };

  const byZone = Map.groupBy(all, ({ spec }) => spec.zone);
  const unchecked = new Set(moved.map(({ zone }) => zone));
  const tasks = moved.map(({ zone, source }) => ({
    domain: zone.spec.domain,
    async run(): Promise<void> {
      const recordSets = byZone.get(zone.metadata.name) ?? [];
      const behind =
        source && recordSets.length > 0
          ? behindAmong(recordSets, source.name, await api.recordSets.list(source.id))
          : recordSets;
      await Promise.all(behind.map(({ metadata }) => ctx.enqueue(RecordSet, metadata.name)));
      if (!isMirrored(zone)) {
        await ctx.update(Zone, zone.metadata.name, ({ status }) => status && (status.recordsChecked = stampOf(source)));
      }
      unchecked.delete(zone);
    },
  }));
  return { unchecked, failures: await runAll(ctx.signal, tasks) };
}

async function write(mirror: Mirror, designate: DesignateObject, ctx: PollContext): Promise<void> {
  const { existing, manifest } = mirror;
  if (!existing) await ctx.create(Zone, manifest);
  else if (!ctx.owns(existing)) await ctx.apply(Zone, manifest, { mode: 'adopt' });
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
