import { describeIssues, fieldPath, ReconcileError } from './errors.ts';
import { type Kind, refOf } from './kind.ts';
import { isRecord, type KubeObject } from './object.ts';

/** The object with its schema's defaults filled in and its unknown fields kept. Throws `InvalidObject`. */
export function validated(kind: Kind, object: KubeObject): KubeObject {
  if (!kind.schema) return object;
  const parsed = kind.schema.safeParse(object);
  if (parsed.success) return overlay(object, parsed.data) as KubeObject;
  const ref = refOf(kind, object.metadata);
  throw new ReconcileError({
    reason: 'InvalidObject',
    message: `${ref} does not fit its schema: ${describeIssues(parsed.error)}`,
    permanent: true,
    field: fieldPath(parsed.error.issues[0]?.path ?? []),
    object: ref,
  });
}

/** zod drops the fields that a schema does not name. They are put back, or writing a list would lose them. */
function overlay(raw: unknown, parsed: unknown): unknown {
  if (raw === parsed) return parsed;
  if (Array.isArray(raw) && Array.isArray(parsed) && raw.length === parsed.length) {
    return parsed.map((item, index) => overlay(raw[index], item));
  }
  if (!isRecord(raw) || !isRecord(parsed) || Object.getPrototypeOf(parsed) !== Object.prototype) return parsed;
  const merged = { ...raw };
  for (const key of Object.keys(parsed)) merged[key] = overlay(raw[key], parsed[key]);
  return merged;
}
