import { MASK } from '../../toolkit/masking/masked-logger.ts';
import { LAST_APPLIED } from '../../toolkit/masking/masker.ts';
import { toWire } from '../../model/resource/merge-patch.ts';
import { isRecord } from '../../model/resource/object.ts';
import type { Draft, Stored } from './drafts.ts';

/** What would happen to one object. Secret values are masked. */
export interface Change {
  action: 'create' | 'change' | 'replace' | 'delete';
  /** `Kind.group/namespace/name` */
  ref: string;
  before?: unknown;
  after?: unknown;
  /** Why the API server could not default or check it. */
  unchecked?: string | undefined;
}

type Mask = (text: string) => string;
type Pair = [before: unknown, after: unknown];

/** `mask` hides the Secret values that the run saw, wherever it has copied them. */
export function changeOf({ kind, ref, live, planned, deleted, unchecked }: Draft, mask: Mask): Change | undefined {
  if (!planned || (planned.metadata.deletionTimestamp && !live?.metadata.deletionTimestamp))
    return live && { action: 'delete', ref };
  const secret = kind.id === 'Secret';
  const [before, after] = masked([live && contentOf(live), contentOf(planned)], (path) =>
    secret && (path[0] === 'data' || path.at(-1) === LAST_APPLIED) ? () => MASK : mask,
  );
  return { action: live ? (deleted ? 'replace' : 'change') : 'create', ref, before, after, unchecked };
}

/** An object less what the API server changes by itself, and what its ref says already. */
export function contentOf({ apiVersion: _apiVersion, kind: _kind, metadata, ...body }: Stored): object {
  const { labels, annotations, finalizers, ownerReferences } = metadata;
  const shown = toWire({ labels, annotations, finalizers, ownerReferences });
  return { ...(Object.keys(shown).length > 0 && { metadata: shown }), ...body };
}

/** Walks both sides together, since whether the old value is a secret shows only in the new one. */
function masked([before, after]: Pair, maskAt: (path: string[]) => Mask, path: string[] = []): Pair {
  if (typeof before === 'string' && typeof after === 'string') return maskedText(before, after, maskAt(path));
  if (isTextList(before) && isTextList(after)) return maskedItems(before, after, maskAt(path));
  const [old, fresh] = [partsOf(before), partsOf(after)];
  const keys = new Set([...old.keys(), ...fresh.keys()]);
  const pairs = new Map([...keys].map((key) => [key, masked([old.get(key), fresh.get(key)], maskAt, [...path, key])]));
  const rebuilt = (value: unknown, parts: Map<string, unknown>, side: 0 | 1): unknown => {
    if (typeof value === 'string') return maskAt(path)(value);
    if (typeof value === 'number' || typeof value === 'bigint')
      return maskAt(path)(String(value)) === MASK ? MASK : value;
    const entries = [...parts.keys()].map((key) => [key, pairs.get(key)![side]] as const);
    if (Array.isArray(value)) return entries.map(([, item]) => item);
    if (!isRecord(value)) return value;
    // A masked key gets its place in the map as a number, so that two of them stay apart.
    const shown = (key: string, at: number): string => {
      const text = maskAt([])(key);
      return text === key ? key : `${text} (${at + 1})`;
    };
    return Object.fromEntries(entries.map(([key, item], at) => [shown(key, at), item]));
  };
  return [rebuilt(before, old, 0), rebuilt(after, fresh, 1)];
}

/** The items of a list go by their names if they have them, as environment variables do, so that they pair up. */
function partsOf(value: unknown): Map<string, unknown> {
  if (!Array.isArray(value)) return new Map(isRecord(value) ? Object.entries(value) : []);
  const named = new Map(
    value.map((item: unknown, index) => [JSON.stringify(isRecord(item) && item.name ? item.name : index), item]),
  );
  return named.size === value.length ? named : new Map(Object.entries(value));
}

/** Where the new text holds a Secret value, the lines that it replaces may hold the one before, which no run saw. */
function maskedText(before: string, after: string, mask: Mask): Pair {
  const [old, fresh] = [mask(before), mask(after)];
  if (before === after || (fresh === after && fresh !== old)) return [old, fresh];
  const kept = new Set(old === fresh ? [] : fresh.split('\n'));
  const lines = old.split('\n').map((line) => (kept.has(line) || !line ? line : `${MASK} (before)`));
  return [lines.join('\n'), fresh];
}

/** The same for a list, such as a container's arguments, in which the former value may stand anywhere. */
function maskedItems(before: string[], after: string[], mask: Mask): Pair {
  const holdsSecret = after.some((item) => mask(item) !== item);
  const kept = new Set(after);
  return [before.map((item) => (holdsSecret && !kept.has(item) ? `${MASK} (before)` : mask(item))), after.map(mask)];
}

function isTextList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}
