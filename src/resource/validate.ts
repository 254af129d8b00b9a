import type { z } from 'zod';
import { describeIssues, fieldPath, ReconcileError } from './errors.ts';
import { type Kind, refOf } from './kind.ts';
import { isRecord, type KubeObject } from './object.ts';

/** The object with its schema's defaults filled in and its unknown fields kept, or as it is with why it does not fit. */
export function fitted(kind: Kind, object: KubeObject): { object: KubeObject; error?: z.ZodError } {
  if (!kind.schema) return { object };
  const parsed = kind.schema.safeParse(object);
  return parsed.success ? { object: overlay(object, parsed.data) as KubeObject } : { object, error: parsed.error };
}

/** As `fitted`, but throws `InvalidObject`. */
export function validated(kind: Kind, object: KubeObject): KubeObject {
  const { object: fit, error } = fitted(kind, object);
  if (!error) return fit;
  const ref = refOf(kind, object.metadata);
  throw new ReconcileError({
    reason: 'InvalidObject',
    message: `${ref} does not fit its schema: ${describeIssues(error)}`,
    permanent: true,
    field: fieldPath(error.issues[0]?.path ?? []),
    object: ref,
  });
}

/** With `onInvalid`, objects that do not fit go there and are left out. */
export function validatedList(
  kind: Kind,
  objects: readonly KubeObject[],
  onInvalid: ((object: KubeObject, error: ReconcileError) => void) | undefined,
): KubeObject[] {
  return objects.flatMap((object) => {
    try {
      return validated(kind, object);
    } catch (error) {
      if (!onInvalid || !(error instanceof ReconcileError)) throw error;
      onInvalid(object, error);
      return [];
    }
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
