// Random zod schemas, each with values that are likely to lie on both sides of its rules.
import { atomic, immutable, listMap, listSet, schemas } from 'evenkeel';
import * as fc from 'fast-check';
import { z } from 'zod';

export interface Generated {
  schema: any;
  /** How it was made, for a failure's message. */
  code: string;
  values: fc.Arbitrary<unknown>;
}

/** A field that the schema does not name, and that the API server drops. */
export const UNKNOWN_FIELD = 'unknown';

const pick = <T>(...choices: T[]) => fc.constantFrom(...choices);
const CHARACTERS = [
  'a',
  'b',
  'z',
  'A',
  'k',
  '0',
  '9',
  '-',
  '_',
  '.',
  ' ',
  '\n',
  '\r',
  '\v',
  '\u00a0',
  'À',
  'α',
  '😀',
  '\u212a',
];
const WORDS = [
  '',
  'az',
  'a\nz',
  ' a ',
  'ABC',
  '{',
  '[',
  ':',
  'a'.repeat(1200),
  'YQ==',
  '5',
  '1Gi',
  '1.5e3',
  'P1DT2H',
  'a@example.com',
  "o'a+b@example.com",
  'example.com.',
  'https://example.com/a b',
  ' mailto:a ',
  'http://a/%zz',
  '2024-02-29',
  '0000-01-01',
  '2024-02-29T10:00:00Z',
  '2024-02-29T10:00Z',
  '2024-02-29T10:00:00.5+23:59',
  '10:00',
  '2024-02-29T10:00:00',
  '10.0.0.1',
  '10.0.0.0/8',
  '::1',
  '::ffff:10.0.0.1',
  '::ffff:10.0.0.1/96',
  '1::/64',
  '00000000-0000-0000-0000-000000000000',
  'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11',
  '00:1a:2b:3c:4d:5e',
  'a-5',
];
const NUMBERS = [
  0,
  1,
  -1,
  2,
  3,
  6,
  0.5,
  -0.5,
  0.3,
  1.5,
  2 ** 31,
  -(2 ** 31) - 1,
  1e15,
  1e30,
  2n ** 60n,
  2n ** 63n - 1n,
];
const short = fc.array(pick(...CHARACTERS), { maxLength: 4 }).map((characters) => characters.join(''));
const ALL_SHORT = [1, 2, 3].reduce(
  (texts) => ['', ...texts.flatMap((text) => CHARACTERS.map((each) => text + each))],
  [''],
);
const strings = fc.oneof({ arbitrary: short, weight: 2 }, pick(...WORDS));
const numbers = pick<unknown>(...NUMBERS);
const anything = fc.oneof(
  strings,
  numbers,
  pick<unknown>(true, false, null, [], [null], {}, { a: null, [UNKNOWN_FIELD]: [1] }),
);

type Step = (schema: any) => any;
const bodyOf = (step: Step) => String(step).replaceAll(/\(0,\s*__vi\w+\.(\w+)\)|__vi\w+\./g, '$1');
const leaf = (values: fc.Arbitrary<unknown>, ...makers: Step[]): fc.Arbitrary<Generated> =>
  pick(...makers).map((make) => ({ schema: make(undefined), code: bodyOf(make), values }));
const then = (inner: Generated, step: Step, values = inner.values, code = bodyOf(step)): Generated => ({
  schema: step(inner.schema),
  code: `${inner.code} | ${code}`,
  values,
});
const withSteps = (base: fc.Arbitrary<Generated>, ...steps: Step[]) =>
  fc
    .tuple(base, fc.array(pick(...steps), { maxLength: 3 }))
    .map(([first, chosen]) => chosen.reduce((inner, step) => then(inner, step), first));

const ATOMS = String.raw`a z A k 0 - _ . \. \d \D \w \W \s \S \n \cJ \x41 \u00C0 α 😀 \u{1F600} \p{L} \P{Lu} \p{Script=Greek}
  \p{sc=Grek} \p{Emoji} [^] [] [a-z] [^a] [^\s] [^\S] [\s\S] [\s-a] [\w-] [--9] [[:alpha:]] [\b] [\u0080-\uFFFF] { \/ \1`;
const { pattern } = fc.letrec<Record<string, string>>((tie) => ({
  atom: fc.oneof(
    { maxDepth: 2 },
    { arbitrary: pick(...ATOMS.split(/\s+/)), weight: 4 },
    fc
      .tuple(pick('(', '(?:', '(?<name>', '(?=', '(?!', '(?<=', '(?i:'), tie('pattern'))
      .map(([open, inner]) => `${open}${inner})`),
  ),
  term: fc.oneof(
    {
      arbitrary: fc
        .tuple(tie('atom'), pick('', '', '', '?', '*', '+?', '{2}', '{02}', '{0,40}', '{1,2000}'))
        .map((parts) => parts.join('')),
      weight: 8,
    },
    pick('\\b', '\\B', '|'),
  ),
  pattern: fc.array(tie('term'), { minLength: 1, maxLength: 3 }).map((terms) => terms.join('')),
}));
const regexes = fc
  .tuple(pick('^', '^', ''), pattern!, pick('$', '$', ''), pick('', '', '', 'u', 'u', 'i', 'iu', 's', 'm', 'g', 'v'))
  .map(([start, body, end, flags]) => {
    try {
      return new RegExp(start + body + end, flags);
    } catch {
      return undefined;
    }
  })
  .filter((regex) => regex !== undefined)
  .map((regex) => {
    // Few random texts match a random pattern.
    const matches = ALL_SHORT.filter((text) => text.search(regex) >= 0);
    const values = matches.length > 0 ? fc.oneof(pick(...matches), short) : short;
    return { schema: z.string().regex(regex), code: `z.string().regex(${regex})`, values };
  });

const texts = withSteps(
  leaf(strings, () => z.string()),
  (s) => s.min(2),
  (s) => s.max(2),
  (s) => s.length(1),
  (s) => s.startsWith('a'),
  (s) => s.endsWith('z'),
  (s) => s.includes('.'),
  (s) => s.includes('z', { position: 1 }),
  (s) => s.lowercase(),
  (s) => s.trim(),
  (s) => s.toLowerCase(),
  (s) => s.regex(/^[a-z]+$/),
);
const formats = leaf(
  pick(...WORDS, '😀'),
  () => z.email(),
  () => z.url(),
  () => z.url().max(9),
  () => z.hostname(),
  () => z.uuid(),
  () => z.guid(),
  () => z.ipv4(),
  () => z.ipv6(),
  () => z.cidrv4(),
  () => z.cidrv6(),
  () => z.mac(),
  () => z.emoji(),
  () => z.base64(),
  () => z.base64url(),
  () => z.hex(),
  () => z.iso.date(),
  () => z.iso.time(),
  () => z.iso.duration(),
  () => z.iso.datetime({ offset: true }),
  () => z.iso.datetime({ local: true }),
  () => z.iso.datetime({ precision: -1 }),
  () => z.stringFormat('date', (text) => text.length > 1),
  () => z.templateLiteral([z.string().min(1), '-', z.int()]),
  () => z.union([z.ipv4(), z.ipv6()]),
);
const numerics = withSteps(
  leaf(
    numbers,
    () => z.number(),
    () => z.int(),
    () => z.int32(),
    () => z.uint32(),
    () => z.float32(),
    () => z.float64(),
  ),
  (s) => s.gt(-0.5),
  (s) => s.lt(0.5),
  (s) => s.min(0.5),
  (s) => s.positive(),
  (s) => s.max(2),
  (s) => s.lt(3),
  (s) => s.max(1e30),
  (s) => s.min(-Infinity),
  (s) => s.multipleOf(0.1),
  (s) => s.multipleOf(3),
  (s) => s.int(),
  (s) => s.overwrite(Math.round),
);
const others = leaf(
  fc.oneof(anything, pick<unknown>('a', 'b', '1Gi', 1, 2, true, null)),
  () => z.boolean(),
  () => z.unknown(),
  () => z.null(),
  () => z.literal(null),
  () => z.literal(true),
  () => z.literal([1, 2]),
  () => z.literal(0.5),
  () => z.literal(['a', null]),
  () => z.literal(['a', 1]),
  () => z.enum(['a', 'b', '.']),
  () => z.enum({ One: 1, A: 'a' }),
  () => z.enum([]),
  () => z.literal(1n),
  () => z.int64(),
  () =>
    z
      .int64()
      .min(1n)
      .max(2n ** 63n - 1n),
  () => z.coerce.number(),
  () => z.coerce.string(),
  () => z.stringbool(),
  () => z.preprocess(String, z.string().max(1)),
  () => schemas.Quantity,
  () => schemas.IntOrString,
  () => z.date(),
  () => z.tuple([z.int()]),
  () => z.bigint(),
  () => z.json(),
);

/** Mostly the schema's own values, and sometimes one of another type or none. */
const around = ({ values }: Generated) => fc.oneof({ arbitrary: values, weight: 8 }, anything, fc.constant(undefined));
const listOf = (item: fc.Arbitrary<unknown>) =>
  fc.array(item, { maxLength: 3 }).map((items) => items.filter((each) => each !== undefined));

function wrapped(inner: Generated): fc.Arbitrary<Generated> {
  const plain = pick<Step>(
    (s) => s.optional(),
    (s) => s.nullable(),
    (s) => s.nullish(),
    (s) => s.readonly(),
    (s) => z.lazy(() => s),
    (s) => s.describe('Text.').meta({ widget: 'a' }),
    (s) => s.refine((value) => value !== 'a' && value !== 1),
    (s) => s.transform((value) => [value]),
    (s) => z.union([s, z.null()]),
    (s) => immutable(s),
  ).map((step) => then(inner, step));
  const defaulted = fc.tuple(pick('default', 'default', 'prefault', 'catch'), inner.values).map(([method, given]) => {
    // .default() and .catch() take what parsing gives.
    const value = method === 'prefault' ? given : (inner.schema.safeParse(given).data ?? given);
    return then(inner, (s) => s[method](value), around(inner), `.${method}(${fc.stringify(value)})`);
  });
  return fc.oneof(plain, defaulted);
}

function collection(inner: Generated): fc.Arbitrary<Generated> {
  const lists = pick<Step>(
    (s) => z.array(s),
    (s) => z.array(s).min(1).max(2),
    (s) => listSet(z.array(s)),
    (s) => atomic(z.array(s)),
  ).map((step) => then(inner, step, listOf(around(inner))));
  const keyed = pick<Step>(
    (s) => listMap(z.array(z.object({ a: s, b: z.int().optional() })), 'a'),
    (s) => listMap(z.array(z.object({ a: s, b: z.int().default(1) })), 'b'),
    (s) => listMap(z.array(z.object({ a: s, b: z.int().default(1) })).max(9), 'b'),
  ).map((step) => then(inner, step, listOf(fc.record({ a: around(inner), b: pick(1, 2, undefined) }))));
  const records = pick<Step>(
    (s) => z.record(z.string(), s),
    (s) => z.record(z.string().max(1), s),
    (s) => z.record(z.enum(['a', 'b']), s),
    (s) => z.partialRecord(z.enum(['a', 'b']), s),
    (s) => z.looseRecord(z.string().regex(/^a/), s),
    (s) => z.object({}).catchall(s),
    (s) => z.looseObject({ a: s }),
    (s) => atomic(z.record(z.string(), s)),
  ).map((step) => then(inner, step, fc.dictionary(pick('a', 'b', 'cc'), around(inner), { maxKeys: 3 })));
  return fc.oneof(lists, keyed, records);
}

function pair(one: Generated, other: Generated): fc.Arbitrary<Generated> {
  const name = (maker: string) => `z.${maker}(${one.code}, ${other.code})`;
  return fc.oneof(
    fc
      .tuple(pick('object', 'object', 'strictObject'), pick('b', 'namespace', 'b.c/d-e', '1 b'))
      .map(([maker, field]) => ({
        schema: (maker === 'object' ? z.object : z.strictObject)({ a: one.schema, [field]: other.schema }),
        code: `${name(maker)} as a and ${field}`,
        values: fc.record({ a: around(one), [field]: around(other), [UNKNOWN_FIELD]: pick(undefined, undefined, 1) }),
      })),
    fc.constant({
      schema: z.union([one.schema, other.schema]),
      code: name('union'),
      values: fc.oneof(one.values, other.values),
    }),
  );
}

function ofDepth(depth: number): fc.Arbitrary<Generated> {
  const leaves = fc.oneof(regexes, regexes, texts, formats, numerics, others);
  if (depth === 0) return leaves;
  const inner = ofDepth(depth - 1);
  const pairs = fc.tuple(inner, inner).chain(([one, other]) => pair(one, other));
  return fc.oneof(
    { arbitrary: leaves, weight: 2 },
    { arbitrary: inner.chain(wrapped), weight: 2 },
    inner.chain(collection),
    pairs,
  );
}

export const generatedSchemas = ofDepth(3).map((generated) => ({ ...generated, values: around(generated) }));
