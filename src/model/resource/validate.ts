import type { z } from 'zod';
import { describeIssues, fieldPath, ReconcileError } from './errors.ts';
import { type Kind, refOf } from './kind.ts';
import { copyOf } from './merge-patch.ts';
import type { KubeObject } from './object.ts';
import { overlay } from './unknown-fields.ts';

/** The object with its schema's defaults filled in and its unknown fields kept, or as it is with why it does not fit. */
export function fitted(kind: Kind, object: KubeObject): { object: KubeObject; error?: z.ZodError } {
  if (!kind.schema) return { object };
  let parsed = kind.schema.safeParse(object);
  const converted = parsed.error && withExpectedIntegers(object, parsed.error.issues);
  if (converted) parsed = kind.schema.safeParse(converted);
  return parsed.success
    ? { object: overlay(object, parsed.data, kind.schema) as KubeObject }
    : { object, error: parsed.error };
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

/**
 * An integer is read as a number or a bigint by its size, while a schema asks for one of the two whatever the size.
 * Gives a copy with each integer as the schema expects it, or `undefined` if that changes nothing.
 */
function withExpectedIntegers(object: KubeObject, issues: readonly z.core.$ZodIssue[]): KubeObject | undefined {
  let copy: KubeObject | undefined;
  const visit = (issue: z.core.$ZodIssue, within: readonly PropertyKey[]): void => {
    const path = [...within, ...issue.path];
    if (issue.code === 'invalid_union') for (const inner of issue.errors.flat()) visit(inner, path);
    if (issue.code !== 'invalid_type') return;
    const value = valueAt(object, path);
    const toNumber = typeof value === 'bigint' && issue.expected === 'number';
    if (!toNumber && !(Number.isSafeInteger(value) && issue.expected === 'bigint')) return;
    const parent = valueAt((copy ??= copyOf(object)), path.slice(0, -1)) as Record<PropertyKey, unknown>;
    parent[path.at(-1)!] = toNumber ? Number(value) : BigInt(value as number);
  };
  for (const issue of issues) visit(issue, []);
  return copy;
}

function valueAt(root: unknown, path: readonly PropertyKey[]): unknown {
  return path.reduce((value, step) => (value as Record<PropertyKey, unknown> | undefined)?.[step], root);
}
