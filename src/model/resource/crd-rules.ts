// Turns `immutable()` into CEL rules, and refuses rules in places where the API server would.
import { elementOf, Inexpressible, INT_OR_STRING, isAlwaysSet, type JsonSchema, pathTo } from './json-schema.ts';
import { LIST_TYPE } from './list-types.ts';
import { type CelRule, IMMUTABLE, IMMUTABLE_MESSAGE, type ImmutableOptions, RULES } from './rules.ts';

/** The API server's limits on the estimated cost of one rule and of a schema's rules, and on a request's size. */
const MAX_RULE_COST = 10_000_000;
const MAX_SCHEMA_COST = 100_000_000;
const MAX_BYTES = 3 * 2 ** 20;
const RESERVED_WORDS =
  /^(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;
const ESCAPES: Record<string, string> = { __: 'underscores', '.': 'dot', '-': 'dash', '/': 'slash' };

interface Place {
  path: string;
  /** How many values one object can hold here. */
  count: number;
  /** The list around it, if any, whose old and new items the API server cannot pair. */
  unkeyedList?: string;
  /** If an update can add or remove the value: the nearest object that stays, and the fields that lead here from it. */
  optional?: { within: JsonSchema; fields: string[] };
}

/** Whether the schema, or any within it, has this keyword. */
export function mentions(node: JsonSchema, keyword: string): boolean {
  const parts = [elementOf(node), ...Object.values(node.properties ?? {})];
  return keyword in node || parts.some((part) => part && mentions(part, keyword));
}

/** Edits the schema of a whole object in place. */
export function completeRules(root: JsonSchema): void {
  let total = 0;
  const visit = (node: JsonSchema, place: Place): void => {
    if (IMMUTABLE in node) {
      const cost = place.count * costOfComparing(node, place);
      if (cost > MAX_RULE_COST || (total += cost) > MAX_SCHEMA_COST) {
        throw new Inexpressible(
          place.path,
          'the API server would find it too costly to keep immutable. Give it, and each list around it, a .max()',
        );
      }
      makeImmutable(node, place);
    }
    for (const rule of (node[RULES] ?? []) as CelRule[]) checkRule(rule, node, place);
    for (const [name, field] of Object.entries(node.properties ?? {})) {
      const from = place.optional ?? (isAlwaysSet(node, name) ? undefined : { within: node, fields: [] });
      const optional = from && { ...from, fields: [...from.fields, name] };
      visit(field, { ...place, path: pathTo(place.path, name), optional });
    }
    const element = elementOf(node);
    if (!element) return;
    visit(element, {
      path: `${place.path}${node.items ? '[]' : '.*'}`,
      count: place.count * Number(node.maxItems ?? node.maxProperties ?? MAX_BYTES),
      unkeyedList: place.unkeyedList ?? (node.items && node[LIST_TYPE] !== 'map' ? place.path : undefined),
    });
  };
  visit(root, { path: '', count: 1 });
}

/** No less than the API server's estimate, which is a tenth for each byte or item, and a little for each step to it. */
function costOfComparing(node: JsonSchema, { optional }: Place): number {
  const hasSize = node.type === 'string' || node[INT_OR_STRING] || elementOf(node);
  const longestWord = node.enum && Math.max(...node.enum.map((word) => String(word).length));
  const limit = node.maxLength ?? node.maxItems ?? node.maxProperties ?? longestWord;
  const size = hasSize ? (limit === undefined ? MAX_BYTES : Number(limit) * 4) : 0;
  return Math.ceil(size / 10) + 10 * (1 + (optional?.fields.length ?? 0)) ** 2;
}

function makeImmutable(node: JsonSchema, { path, optional }: Place): void {
  const { message = IMMUTABLE_MESSAGE, onceSet = /^status\b/.test(path) } = node[IMMUTABLE] as ImmutableOptions;
  delete node[IMMUTABLE];
  addRule(node, { rule: 'self == oldSelf', message });
  if (!optional) return;
  // A field's own rule is skipped unless it has a value both before and after. Without a second rule, it could be
  // removed in one update and set to something else in the next.
  const steps = optional.fields.map((field) => celName(field, path));
  const isSetIn = (self: string): string =>
    `(${steps.map((_, index) => `has(${[self, ...steps.slice(0, index + 1)].join('.')})`).join(' && ')})`;
  addRule(optional.within, {
    rule: onceSet ? `!${isSetIn('oldSelf')} || ${isSetIn('self')}` : `${isSetIn('self')} == ${isSetIn('oldSelf')}`,
    message,
    fieldPath: optional.fields.map((field) => (field.includes('.') ? `['${field}']` : `.${field}`)).join(''),
  });
}

function addRule(node: JsonSchema, rule: CelRule): void {
  node[RULES] = [...((node[RULES] ?? []) as CelRule[]), rule];
}

function celName(field: string, path: string): string {
  if (!/^[a-zA-Z_./-][\w./-]*$/.test(field)) {
    throw new Inexpressible(path, `it is immutable, and a CEL rule cannot name the field "${field}". Rename it`);
  }
  return RESERVED_WORDS.test(field) ? `__${field}__` : field.replaceAll(/__|[./-]/g, (sign) => `__${ESCAPES[sign]}__`);
}

function checkRule({ rule, message }: CelRule, node: JsonSchema, { path, unkeyedList }: Place): void {
  if (!hasCelType(node)) throw new Inexpressible(path, 'it can hold any type, and a rule needs one. Use .refine()');
  if (unkeyedList !== undefined && /\boldSelf\b/.test(rule)) {
    throw new Inexpressible(path, `it is compared with its old value, so ${unkeyedList} needs keys. Use listMap()`);
  }
  if (!rule.trim() || message?.trim() === '' || /[\r\n]/.test((message ?? rule).trim())) {
    throw new Inexpressible(path, 'a rule needs an expression, and a message of one line');
  }
}

function hasCelType(node: JsonSchema): boolean {
  const element = elementOf(node);
  return element ? hasCelType(element) : Boolean(node.type ?? node[INT_OR_STRING]);
}
