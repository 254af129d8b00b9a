import { isDeepStrictEqual } from 'node:util';
import { fieldPath, messageOf, SetupError } from '../model/resource/errors.ts';
import { toJson } from '../model/resource/json.ts';
import type { Kind } from '../model/resource/kind.ts';
import { isRecord, type KubeObject } from '../model/resource/object.ts';
import { fitted } from '../model/resource/validate.ts';
import { type Body, bodyIn, bodyOf, type Direction, directionsOf } from '../model/resource/versions/convert.ts';
import { withDefaults } from '../model/resource/versions/defaults.ts';
import { crdSchemaOf } from '../model/resource/versions/pruning.ts';
import { definitionOf, isVersioned } from '../model/resource/versions/versions.ts';

export interface RoundTripOptions {
  /** Valid objects, in any version. They are tested too, and lend their values to fields with a refinement. */
  samples?: readonly ({ apiVersion: string } & Body)[];
  /** Fields that another version is known not to express, such as `spec.timeZone` or `spec.ports[].protocol`. */
  inexact?: readonly string[];
  /** Objects of each version. Default: 100. */
  count?: number;
  seed?: number;
}

/**
 * Generates objects of each version, and throws unless the conversion functions take each to a valid object and back.
 * The annotation that keeps what a version cannot express plays no part, as it would hide a function's mistakes.
 */
export async function assertRoundTrips(resource: Kind, options: RoundTripOptions = {}): Promise<void> {
  if (!isVersioned(resource))
    throw new SetupError(`${resource.kind} has no older versions. Give it some with withOlderVersions.`);
  const { samples = [], inexact = [], count = 100, seed = 1 } = options;
  const { generatedBodies } = await import('./generated-bodies.ts');
  for (const pair of resource.conversion.older.map((older) => directionsOf(resource, older))) {
    for (const [forth, back] of [pair, pair.toReversed()]) {
      const { from, to } = forth!;
      const own = samples
        .filter(({ apiVersion }) => definitionOf(resource, apiVersion) === from)
        .map((sample) => withDefaults(bodyOf(sample), crdSchemaOf(from)) as Body);
      const generated = await generatedBodies(from, own, count, seed);
      if (generated.length < count / 10) {
        throw new SetupError(
          `Too few generated objects pass the refinements of ${from.apiVersion}. Give one that does in "samples".`,
        );
      }
      const failures = [...own, ...generated].flatMap((body) => {
        const problem = problemOf(body, forth!, back!, inexact);
        return problem ? `${problem}. The object was ${toJson(body)}` : [];
      });
      const [shortest] = failures.toSorted((one, other) => one.length - other.length);
      if (shortest)
        throw new Error(`${resource.kind}, from ${from.apiVersion} to ${to.apiVersion} and back: ${shortest}`);
    }
  }
}

function problemOf(body: Body, forth: Direction, back: Direction, inexact: readonly string[]): string | undefined {
  try {
    const there = bodyIn(forth, body);
    const [issue] = fitted(forth.to, there as KubeObject).error?.issues ?? [];
    if (issue) return `${fieldPath(issue.path)} is invalid in ${forth.to.apiVersion}: ${issue.message}`;
    return differenceOf(body, bodyIn(back, there), '', inexact);
  } catch (error) {
    return `a function threw: ${messageOf(error)}`;
  }
}

function differenceOf(sent: unknown, returned: unknown, path: string, inexact: readonly string[]): string | undefined {
  if (inexact.includes(path) || isDeepStrictEqual(sent, returned)) return undefined;
  if (Array.isArray(sent) && Array.isArray(returned) && sent.length === returned.length) {
    return sent.map((item, index) => differenceOf(item, returned[index], `${path}[]`, inexact)).find(Boolean);
  }
  if (isRecord(sent) && isRecord(returned)) {
    return Object.keys({ ...sent, ...returned })
      .map((name) => differenceOf(sent[name], returned[name], path ? `${path}.${name}` : name, inexact))
      .find(Boolean);
  }
  const [before, after] = [sent, returned].map((value) => toJson(value) ?? 'absent');
  return `${path} was ${before} and came back ${after}. If that is meant, list it in "inexact"`;
}
