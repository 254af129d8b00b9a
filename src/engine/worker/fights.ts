// A fight is a series of runs, each of which makes the same write again because somebody has undone the last one, or
// each of which rewrites its status because a sibling has rewritten its own. The first rounds are instant, as they may
// be drift that is being repaired. After that the object backs off.
import type { EventOptions } from '../../model/controller/context.ts';
import { type Fight, FIGHT_CALM_MS, type RunEnd, type RunState, type Write } from '../../queue/records.ts';
import { backoffMs } from '../../toolkit/backoff.ts';
import { parseRef } from '../../model/resource/kind.ts';
import type { FieldSet, ManagedFieldsEntry } from '../../model/resource/object.ts';

/** A write, with what tells whether it is a round in a fight. */
export interface IntendedWrite extends Write {
  /** A digest of what the run wanted. Following a source that keeps changing is no fight, because this changes too. */
  intent?: string;
  managers?: { before: ManagedFieldsEntry[] | undefined; after: ManagedFieldsEntry[] | undefined };
}

const INSTANT_ROUNDS = 30;
const FIRST_HOLD_MS = 1000;
const MAX_HOLD_MS = 30_000;
const MAX_HELD_REFS = 64;
/** After this many rounds over other objects alone, the count moves on to one of those. */
const MAX_ABSENCES = 16;

/** The fight that this run was a round of, and how long the changes that would continue it must wait. */
export function fightAfter(
  { last, causes }: Pick<RunState, 'last' | 'causes'>,
  writes: readonly IntendedWrite[],
  now: number,
): { fight?: Fight | undefined; hold?: RunEnd['hold'] } {
  if (causes.some(({ type }) => type === 'edit')) return {};
  const changes = causes.filter(({ type }) => type === 'child' || type === 'read');
  const earlier = changes.some(({ at = now }) => at < (last?.fight?.quietFrom ?? 0) + FIGHT_CALM_MS)
    ? last?.fight
    : undefined;
  const bySiblings = changes.length > 0 && changes.every(({ type, statusOnly }) => type === 'read' && statusOnly);
  const caused = new Set(changes.map(({ ref }) => ref));
  const isCaused = ({ action, ref }: IntendedWrite): boolean => (action === 'status' ? bySiblings : caused.has(ref));
  // The queue notes only the first few causes, so the other writes to those kinds count too.
  const kinds = new Set(writes.filter(isCaused).flatMap(kindOf));
  const provoked = writes.filter((write) => isCaused(write) || kindOf(write).some((kind) => kinds.has(kind)));
  const repeated = provoked.find(({ ref, intent = '' }) => ref === earlier?.ref && intent === earlier.intent);
  // Where several objects are undone by turns, the count stays with one of them.
  const { absences = 0 } = earlier ?? {};
  if (earlier && absences < MAX_ABSENCES && !provoked.some(({ ref }) => ref === earlier.ref))
    return { fight: { ...earlier, absences: absences + Math.sign(provoked.length) } };
  const write = repeated ?? provoked.find(isCaused);
  if (!write) return { fight: last?.fight && now < last.fight.quietFrom + FIGHT_CALM_MS ? last.fight : undefined };

  const rounds = repeated ? earlier!.rounds + 1 : 1;
  const fight = { ref: write.ref, intent: write.intent ?? '', rounds, quietFrom: now };
  if (rounds < INSTANT_ROUNDS) return { fight };
  const forMs = backoffMs(rounds - INSTANT_ROUNDS + 1, FIRST_HOLD_MS, MAX_HOLD_MS);
  const named = provoked.flatMap(({ action, ref }) => (action === 'status' ? [] : ref));
  const refs = named.length > MAX_HELD_REFS ? [...kinds] : named;
  return {
    fight: { ...fight, ...contestedIn(write), quietFrom: now + forMs, backingOff: true },
    hold: { refs, siblings: bySiblings, forMs },
  };
}

/** None for the status. */
function kindOf({ action, ref }: Write): string[] {
  return action === 'status' ? [] : [parseRef(ref).kindId];
}

/** An Event for the round with which the backing off begins. */
export function fightEventOf(fight: Fight | undefined, before: Fight | undefined): EventOptions | undefined {
  if (!fight?.backingOff || before?.backingOff) return undefined;
  const { ref, field, manager, intent } = fight;
  const message = intent
    ? `${manager ?? 'Somebody'} keeps undoing ${field ? `${field} of` : 'the change to'} ${ref}, so it is now repaired less often`
    : 'Its status changes whenever somebody writes that of an object of its kind, and the other way round, so it now waits between runs';
  return { type: 'Warning', reason: 'Contested', message };
}

/** A field that the write took from another manager, or else one that it put back after somebody had removed it. */
function contestedIn({ action, managers }: IntendedWrite): Pick<Fight, 'field' | 'manager'> {
  if (action === 'status') return { field: 'status' };
  const owned = (entries: ManagedFieldsEntry[] = []): Set<string> =>
    new Set(
      entries.flatMap(({ manager, fieldsV1 = {} }) => pathsOf(fieldsV1).map((path) => JSON.stringify([manager, path]))),
    );
  const [before, after] = [owned(managers?.before), owned(managers?.after)];
  const [taken] = before.difference(after);
  const [found] = taken ? [taken] : managers?.before ? after.difference(before) : [];
  if (!found) return {};
  const [manager, path] = JSON.parse(found) as [string, string];
  return { field: path.replace(/^\./, ''), manager: taken && manager };
}

/** The leaves of a field set. The key of a list's item is content, so it is left out. */
function pathsOf(fields: FieldSet): string[] {
  return Object.entries(fields).flatMap(([step, below]) => {
    if (step === '.') return [];
    const path = step.startsWith('f:') ? `.${step.slice(2)}` : '[]';
    const leaves = pathsOf(below);
    return leaves.length > 0 ? leaves.map((leaf) => path + leaf) : path;
  });
}
