import library, { type Operation } from 'fast-json-patch';
import { toJson } from 'evenkeel';

/** The API server stores no larger object, and each `copy` can double the size. */
const MAX_LENGTH = 1.5 * 2 ** 20;

/** RFC 6902, except that `add` creates missing parents and `remove` accepts a missing path. Changes `object`. */
export function jsonPatch(object: unknown, operations: readonly unknown[]): unknown {
  let patched = object;
  for (const [index, operation] of (structuredClone(operations) as Operation[]).entries()) {
    try {
      library.validator(operation, index);
      if (operation.op === 'remove' && valueAt(patched, stepsOf(operation.path)) === undefined) continue;
      if (operation.op === 'add') addParents(patched, operation.path);
      patched = library.applyOperation(patched, operation, true).newDocument;
      if (operation.op === 'copy' && toJson(patched).length > MAX_LENGTH) throw new Error('It grows too large');
    } catch (error) {
      // Only the first line is kept, because the rest of the library's message prints the whole object.
      throw new Error(`operation ${index + 1}: ${(error as Error).message.split('\n', 1)[0]}`, { cause: error });
    }
  }
  return patched;
}

function addParents(object: unknown, path: string): void {
  const steps = path.split('/');
  for (let depth = 2; depth < steps.length; depth++) {
    const parent = steps.slice(0, depth).join('/');
    if (valueAt(object, stepsOf(parent)) !== undefined) continue;
    library.applyOperation(object, { op: 'add', path: parent, value: /^(-|\d+)$/.test(steps[depth]!) ? [] : {} }, true);
  }
}

function stepsOf(path: string): string[] {
  return path.split('/').slice(1).map(library.unescapePathComponent);
}

function valueAt(object: unknown, steps: readonly string[]): unknown {
  return steps.reduce(
    (value, step) =>
      typeof value === 'object' && value !== null && Object.hasOwn(value, step) ? Reflect.get(value, step) : undefined,
    object,
  );
}
