// zod's checks as OpenAPI keywords. A keyword is given only where the API server then refuses nothing that zod accepts.
import { z } from 'zod';
import { escapePattern, goPattern } from './go-pattern.ts';
import type { JsonSchema } from './json-schema.ts';

type Check = z.core.$ZodChecks['_zod']['def'] | z.core.$ZodCheckOverwriteDef;
type Format = z.core.$ZodStringFormatChecks['_zod']['def'];

/** The API server's names for the formats of zod that it checks no more strictly. */
const FORMATS: Record<string, string> = {
  datetime: 'date-time',
  date: 'date',
  uuid: 'uuid',
  guid: 'uuid',
  ipv4: 'ipv4',
  ipv6: 'ipv6',
  cidrv6: 'cidr',
};

/** The checks that see the value as it is stored. Those after `.trim()`, `.toLowerCase()` or a URL see another one. */
function checksOf({ _zod: { def } }: z.core.$ZodType): Check[] {
  // A format such as z.email() is its own first check.
  const all = [...('check' in def ? [def] : []), ...(def.checks ?? []).map(({ _zod }) => _zod.def)] as Check[];
  const end = all.findIndex((each) => each.check === 'overwrite' || ('format' in each && each.format === 'url'));
  return end < 0 ? all : all.slice(0, end);
}

export function lengthKeywords(schema: z.core.$ZodType, of: 'Length' | 'Items'): JsonSchema {
  let [min, max] = [-Infinity, Infinity];
  for (const each of checksOf(schema)) {
    if (each.check === 'min_length') min = Math.max(min, each.minimum);
    if (each.check === 'max_length') max = Math.min(max, each.maximum);
    if (each.check === 'length_equals') [min, max] = [Math.max(min, each.length), Math.min(max, each.length)];
  }
  const limits = Object.entries({ [`min${of}`]: Math.ceil(min), [`max${of}`]: Math.floor(max) });
  return Object.fromEntries(limits.filter(([, limit]) => Number.isSafeInteger(limit) && limit >= 0));
}

export function stringKeywords(schema: z.core.$ZodType): JsonSchema {
  const formats = checksOf(schema).filter(({ check }) => check === 'string_format') as Format[];
  const format = formats.map(formatOf).find(Boolean);
  return {
    type: 'string',
    ...lengthKeywords(schema, 'Length'),
    ...(format && { format }),
    ...patternKeywords(formats.flatMap((each) => patternOf(each) ?? [])),
  };
}

export function patternKeywords(patterns: readonly RegExp[]): JsonSchema {
  const [pattern, ...more] = new Set(patterns.flatMap((each) => goPattern(each) ?? []));
  return { ...(pattern && { pattern }), ...(more.length > 0 && { allOf: more.map((each) => ({ pattern: each })) }) };
}

function formatOf(def: Format): string | undefined {
  const isPartialTime = def.format === 'datetime' && (def.local || def.precision === -1);
  // z.stringFormat() gives a check of the author's own any name.
  return isPartialTime || 'fn' in def ? undefined : FORMATS[def.format];
}

/** Some of zod's checks carry a pattern that is not what they check. */
function patternOf(def: Format): RegExp | undefined {
  switch (def.format) {
    case 'starts_with':
      return new RegExp(`^${escapePattern(def.prefix)}`, 'u');
    case 'ends_with':
      return new RegExp(`${escapePattern(def.suffix)}$`, 'u');
    case 'includes':
      return new RegExp(escapePattern(def.includes), 'u');
    case 'base64':
    case 'base64url':
      return z.regexes[def.format];
    case 'ipv6':
    case 'cidrv6':
      return undefined;
    default:
      return def.pattern;
  }
}

interface Bound {
  value: number;
  inclusive: boolean;
}

export function numberKeywords(schema: z.core.$ZodNumber | z.core.$ZodBigInt): JsonSchema {
  const isBigint = schema._zod.def.type === 'bigint';
  let isInteger = isBigint;
  // An upper bound is kept as the lower bound of the negated value, so that one piece of code serves both.
  const bounds: Record<'minimum' | 'maximum', Bound[]> = { minimum: [], maximum: [] };
  let multipleOf: number | undefined;
  for (const each of checksOf(schema)) {
    if (each.check === 'greater_than') bounds.minimum.push({ value: Number(each.value), inclusive: each.inclusive });
    if (each.check === 'less_than') bounds.maximum.push({ value: -Number(each.value), inclusive: each.inclusive });
    if (each.check === 'multiple_of') multipleOf ??= Math.abs(Number(each.value));
    if (each.check !== 'number_format') continue;
    const [min, max] = z.core.util.NUMBER_FORMAT_RANGES[each.format];
    bounds.minimum.push({ value: min, inclusive: true });
    bounds.maximum.push({ value: -max, inclusive: true });
    isInteger ||= each.format.includes('int');
  }
  const [min, max] = [tightest(bounds.minimum, isInteger), tightest(bounds.maximum, isInteger)];
  return {
    type: isInteger ? 'integer' : 'number',
    ...(isBigint && { format: 'int64' }),
    ...(min && { minimum: min.value + 0, ...(!min.inclusive && { exclusiveMinimum: true }) }),
    ...(max && { maximum: 0 - max.value, ...(!max.inclusive && { exclusiveMaximum: true }) }),
    // The API server has its own rounding of fractions.
    ...(isInteger && multipleOf && Number.isSafeInteger(multipleOf) ? { multipleOf } : {}),
  };
}

/**
 * To check a whole number, the API server casts the bound to a 64-bit integer. So "above -0.5" would refuse 0, and a
 * huge bound would overflow and refuse everything.
 */
function tightest(lowerBounds: readonly Bound[], isInteger: boolean): Bound | undefined {
  return lowerBounds
    .filter(({ value }) => Math.abs(value) <= Number.MAX_SAFE_INTEGER)
    .map(({ value, inclusive }) => {
      if (isInteger) return { value: inclusive ? Math.ceil(value) : Math.floor(value) + 1, inclusive: true };
      return { value, inclusive: inclusive || !Number.isInteger(value) };
    })
    .toSorted((one, other) => other.value - one.value || Number(one.inclusive) - Number(other.inclusive))[0];
}
