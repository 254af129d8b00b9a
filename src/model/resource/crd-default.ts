import { z } from 'zod';
import { givesOneValue } from './constant.ts';
import { elementOf, Inexpressible, isAlwaysSet, type JsonSchema, PRESERVE } from './json-schema.ts';
import { parseJson, toJson } from './json.ts';
import { isRecord } from './object.ts';
import { RULES } from './rules.ts';

type Defaulted = z.core.$ZodDefault | z.core.$ZodPrefault | z.core.$ZodCatch;

/**
 * The default for a field's CRD, if it can have one. The API server checks and stores a default as it does any input, while
 * zod hands `.default()` over unchecked. One that would not come through, such as `.min(1).default('')`, is left to zod.
 */
export function crdDefault(schema: Defaulted, node: JsonSchema, path: string): unknown {
  const { def } = schema._zod;
  const produce = (): unknown =>
    def.type === 'catch'
      ? def.catchValue({ value: undefined, input: undefined, issues: [], error: { issues: [] } })
      : def.defaultValue;
  if (!givesOneValue(produce)) {
    throw new Inexpressible(
      path,
      'its default varies, and a CRD holds one value for all objects. Use .optional(), and set it in mutate',
    );
  }
  const value = def.type === 'catch' ? z.safeParse(schema, undefined).data : produce();
  const parsed = z.safeParse(schema, value);
  if (!parsed.success || (def.type !== 'prefault' && !isPartOf(value, parsed.data))) return undefined;
  return parseJson(toJson(asStored(value, node, false) ?? null)) ?? undefined;
}

/** Whether parsing changed nothing, other than by filling in the defaults of fields. */
function isPartOf(value: unknown, parsed: unknown): boolean {
  if (typeof value !== 'object' || typeof parsed !== 'object' || !value || !parsed) return value === parsed;
  if (Array.isArray(value) && value.length !== (parsed as unknown[]).length) return false;
  return Object.entries(value).every(([key, part]) => isPartOf(part, (parsed as Record<string, unknown>)[key]));
}

/**
 * The API server refuses a default with unknown fields. It also holds a default against CEL rules before it has filled in
 * the defaults within it, so those that a rule can see are filled in here.
 */
function asStored(value: unknown, node: JsonSchema, seenByRule: boolean): unknown {
  const isSeen = seenByRule || RULES in node;
  const element = elementOf(node);
  if (Array.isArray(value)) return element ? value.map((item) => asStored(item, element, isSeen)) : value;
  if (!isRecord(value)) return value;
  const { properties = {} } = node;
  const defaults = isSeen ? Object.entries(properties).map(([name, field]) => [name, field.default]) : [];
  const fields = [...defaults, ...Object.entries(value)].flatMap(([name, field]) => {
    const schema = Object.hasOwn(properties, name as string) ? properties[name as string] : element;
    if (field === undefined || (!schema && !node[PRESERVE])) return [];
    return [[name, schema ? asStored(field, schema, isSeen) : field]];
  });
  return Object.fromEntries(fields);
}

/**
 * An object may omit a spec that has no required field, and handlers then see its defaults. This stores them too, for
 * what only the API server reads. A spec with rules becomes required, as they may well refuse an empty one.
 */
export function storeSpecAlways(root: JsonSchema): void {
  const { spec } = root.properties!;
  if (!spec || isAlwaysSet(root, 'spec')) return;
  if (RULES in spec) root.required = [...(root.required ?? []), 'spec'];
  else spec.default = {};
}
