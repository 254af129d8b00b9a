import * as fc from 'fast-check';
import type { Arbitrary } from 'fast-check';
import { copyOf } from '../model/resource/merge-patch.ts';
import { isRecord, type KubeObject } from '../model/resource/object.ts';
import type { Resource } from '../model/resource/resource.ts';
import type { JsonSchema } from '../model/resource/structural-schema.ts';
import { fitted } from '../model/resource/validate.ts';
import type { Body } from '../model/resource/versions/convert.ts';
import { crdSchemaOf } from '../model/resource/versions/pruning.ts';

type Container = Record<PropertyKey, unknown>;

/** Below this depth only required fields are generated, as a pod template has a thousand others. */
const MAX_DEPTH = 5;
const MAX_REPAIRS = 200;

/** Bodies that fit one version's schema, as the API server would store them. There are fewer than `count` if some do not. */
export async function generatedBodies(
  version: Resource,
  samples: readonly Body[],
  count: number,
  seed: number,
): Promise<Body[]> {
  const { spec, status } = crdSchemaOf(version).properties!;
  const bodies = fc.record({ spec: arbitraryOf(spec!, 0), status: arbitraryOf(status!, 0) }, { noNullPrototype: true });
  const generated = await fc.sample(bodies, { numRuns: count, seed });
  return generated.flatMap((body, index) => repaired(version, copyOf(body), samples[index % samples.length]) ?? []);
}

function arbitraryOf(schema: JsonSchema, depth: number): Arbitrary<unknown> {
  const limit = (keyword: string): number | undefined =>
    schema[keyword] === undefined ? undefined : Number(schema[keyword]);
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (schema['x-kubernetes-int-or-string'])
    return fc.oneof(
      fc.nat(100),
      arbitraryOf({ ...schema, 'x-kubernetes-int-or-string': false, type: 'string' }, depth),
    );
  switch (schema.type) {
    case 'boolean':
      return fc.boolean();
    case 'integer':
    case 'number': {
      const min = Math.ceil(Math.max(limit('minimum') ?? -1000, Math.min(-1000, (limit('maximum') ?? 0) - 1000)));
      const max = Math.max(min, Math.floor(Math.min(limit('maximum') ?? Infinity, min + 2000)));
      return fc.integer({ min, max });
    }
    case 'string':
      if (schema.format === 'date-time')
        return fc.nat().map((time) => new Date(time * 1000).toISOString().replace('.000', ''));
      return matching(schema.pattern) ?? fc.string({ minLength: limit('minLength'), maxLength: limit('maxLength') });
    case 'array': {
      const minLength = limit('minItems') ?? 0;
      const maxLength = Math.min(limit('maxItems') ?? Infinity, minLength + 2);
      return fc.array(arbitraryOf(schema.items ?? {}, depth), { minLength, maxLength });
    }
    case 'object':
      return objectOf(schema, depth + 1);
    default:
      return fc.oneof(fc.string(), fc.nat(), fc.boolean());
  }
}

function objectOf(
  { properties = {}, additionalProperties, required = [] }: JsonSchema,
  depth: number,
): Arbitrary<unknown> {
  if (isRecord(additionalProperties)) {
    const values = arbitraryOf(additionalProperties, depth);
    return fc.dictionary(fc.stringMatching(/^[a-z]{1,6}$/), values, { maxKeys: 2, noNullPrototype: true });
  }
  // The API server fills in each default, so those fields are always there.
  const requiredKeys = Object.keys(properties).filter(
    (name) => (required as string[]).includes(name) || 'default' in properties[name]!,
  );
  const fields = Object.entries(properties)
    .filter(([name]) => depth <= MAX_DEPTH || requiredKeys.includes(name))
    .map(([name, field]) => [name, arbitraryOf(field, depth)] as const);
  return fc.record(Object.fromEntries(fields), { requiredKeys, noNullPrototype: true });
}

function matching(pattern: string | undefined): Arbitrary<string> | undefined {
  try {
    return pattern === undefined ? undefined : fc.stringMatching(new RegExp(pattern));
  } catch {
    // Not every pattern can be generated from. A sample then gives the value.
    return undefined;
  }
}

/** Chance seldom meets a refinement. A field that fails takes the sample's value, or else is left out. */
function repaired(version: Resource, body: Body, sample: Body | undefined): Body | undefined {
  const tried = new Set<string>();
  for (let repairs = 0; repairs < MAX_REPAIRS; repairs++) {
    const [issue] = fitted(version, body as KubeObject).error?.issues ?? [];
    if (!issue) return body;
    // A place that has been repaired and still fails is given up for the one around it.
    let { path } = issue;
    while (tried.has(path.join())) path = path.slice(0, -1);
    if (path.length === 0) return undefined;
    const at = (root: unknown, steps: PropertyKey[]): unknown =>
      steps.reduce((value, step) => (value as Container | undefined)?.[step], root);
    const [parent, step, value] = [at(body, path.slice(0, -1)) as Container, path.at(-1)!, at(sample, path)];
    if (value === undefined && Array.isArray(parent)) {
      parent.splice(step as number, 1);
      continue;
    }
    tried.add(path.join());
    if (value === undefined) delete parent?.[step];
    else if (parent) parent[step] = copyOf(value);
  }
  return undefined;
}
