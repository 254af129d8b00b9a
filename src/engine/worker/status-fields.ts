import { digest } from '../../model/resource/digest.ts';
import { isRecord, type KubeObject } from '../../model/resource/object.ts';

/** The engine adds these by itself, so it is no fault of a handler's if somebody else's CRD lacks them. */
const BOOKKEEPING =
  /^status\.(observedGeneration|conditions\[\d*\]\.(observedGeneration|lastTransitionTime|lastHeartbeatTime))$/;

export function isBookkeeping(path: string): boolean {
  return BOOKKEEPING.test(path);
}

/** The paths of the fields that a status or its patch sets, with `[]` for any item of a list. */
export function fieldsOf(value: unknown, path = 'status', found = new Set<string>()): Set<string> {
  if (value === null || value === undefined || isBookkeeping(path)) return found;
  found.add(path);
  if (Array.isArray(value)) for (const item of value) fieldsOf(item, `${path}[]`, found);
  else if (isRecord(value)) for (const name in value) fieldsOf(value[name], `${path}.${name}`, found);
  return found;
}

/** Names a set of fields of one kind. */
export function nameOfFields({ apiVersion, kind }: KubeObject, fields: ReadonlySet<string>): string {
  return digest([apiVersion, kind, ...fields].join('\n'));
}
