import { setImmediate } from 'node:timers/promises';
import type * as Yaml from 'yaml';
import { integerOf } from '../model/resource/json.ts';
import { isRecord } from '../model/resource/object.ts';

/** Text that is not usable YAML. The message gives the line and never quotes the text, which may be a secret. */
export class YamlError extends Error {
  override readonly name = 'YamlError';
  readonly line: number;

  constructor(line: number, problem: string) {
    super(`invalid YAML at line ${line}: ${problem}`);
    this.line = line;
  }
}

export interface YamlOptions {
  /**
   * `text` is for configuration files rather than manifests: `012345` and `no` stay as they are written (only `null`,
   * `~` and nothing at all are null), and a key wins over a merge wherever it stands.
   */
  scalars?: 'kubectl' | 'text';
}

/**
 * The documents that are not empty, as kubectl reads them: `0644` is 420, `yes` is true, and `2024-01-01` is a string.
 * Large integers are bigints, as in `parseJson`. Rejects with a `YamlError`.
 */
export async function parseYaml(text: string, { scalars = 'kubectl' }: YamlOptions = {}): Promise<unknown[]> {
  const { default: yaml } = await import('yaml');
  const lineCounter = new yaml.LineCounter();
  const fail = (offset: number, problem: string): never => {
    throw new YamlError(lineCounter.linePos(offset).line, problem);
  };
  // Files that were saved with a BOM may have been joined.
  const lines = text.replace(/\r\n?/g, '\n').replace(/^\uFEFF/gm, '');
  // The library gives the tree and `valueOf` the values, since none of its schemas is kubectl's.
  const tokens = new yaml.Parser(lineCounter.addNewLine).parse(lines);
  const composer = new yaml.Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false });
  const syntaxProblem = text.includes('\u00A0') ? `${SYNTAX_PROBLEM}; the text holds no-break spaces` : SYNTAX_PROBLEM;
  const reading = { yaml, fail, asText: scalars === 'text', budget: EXPANSION_FLOOR + EXPANSION_RATIO * text.length };
  const values: unknown[] = [];
  for (const { errors, contents } of composer.compose(tokens)) {
    const [error] = errors;
    if (error) fail(error.pos[0], PROBLEMS[error.code] ?? syntaxProblem);
    // A long stream must not keep a run from renewing its lease.
    if (values.push(valueOf(contents, reading, new Map())) > 1) await setImmediate();
  }
  return values.filter((value) => value !== null);
}

/** One YAML stream that kubectl, and any other YAML 1.1 or 1.2 reader, reads back as these documents. */
export async function toYaml(documents: readonly unknown[]): Promise<string> {
  const { default: yaml } = await import('yaml');
  const print = (value: unknown): string => {
    const document = new yaml.Document(value, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
    yaml.visit(document, {
      Scalar(_key, node) {
        if (typeof node.value !== 'string') return;
        if (node.value === MERGE_KEY || plainValue(node.value) !== node.value) node.type = 'QUOTE_DOUBLE';
      },
    });
    return document.toString({ lineWidth: 0 });
  };
  return documents.map(print).join('---\n');
}

// Aliases may grow a file to ten times its size plus a megabyte, which real files never near and a bomb passes at once.
const EXPANSION_RATIO = 10;
const EXPANSION_FLOOR = 1_000_000;
const MERGE_KEY = '<<';
const STANDARD_TAG = 'tag:yaml.org,2002:';

const SYNTAX_PROBLEM = 'check the indentation, and quote values that hold special characters';
const PROBLEMS: Partial<Record<Yaml.ErrorCode, string>> = {
  TAB_AS_INDENT: 'indent with spaces, not tabs',
  BAD_DQ_ESCAPE: 'a backslash in double quotes starts an escape; use single quotes',
  MISSING_CHAR: 'a quote, bracket, colon or space is missing',
  RESOURCE_EXHAUSTION: 'it is nested too deeply',
};

interface Reading {
  yaml: Pick<typeof Yaml, 'isAlias' | 'isScalar' | 'isSeq'>;
  fail: (offset: number, problem: string) => never;
  asText: boolean;
  /** How many more nodes and characters may be produced. */
  budget: number;
}

type Anchors = Map<string, { value: unknown; cost: number }>;

function valueOf(node: Yaml.ParsedNode | null, reading: Reading, anchors: Anchors): unknown {
  if (node === null) return null;
  const { yaml, fail } = reading;
  if (yaml.isAlias(node)) {
    const { value, cost } =
      anchors.get(node.source) ?? fail(node.range[0], 'an alias has no anchor; quote a value that starts with *');
    reading.budget -= cost;
    if (reading.budget < 0) fail(node.range[0], 'its aliases expand too far');
    return structuredClone(value);
  }
  const budgetBefore = reading.budget;
  if (node.anchor) anchors.delete(node.anchor);
  reading.budget -= yaml.isScalar(node) ? 1 + node.source.length : 1;
  let value: unknown;
  if (yaml.isScalar(node)) value = scalarValue(node, reading);
  else if (yaml.isSeq(node)) value = node.items.map((item) => valueOf(item, reading, anchors));
  else value = mapValue(node, reading, anchors);
  // An anchor of the same name within this node stands later in the text, and so wins.
  if (node.anchor && !anchors.has(node.anchor))
    anchors.set(node.anchor, { value, cost: budgetBefore - reading.budget });
  return value;
}

function mapValue(node: Yaml.YAMLMap.Parsed, reading: Reading, anchors: Anchors): Record<string, unknown> {
  const { yaml, fail, asText } = reading;
  const entries = new Map<string, unknown>();
  for (const pair of node.items) {
    const offset = pair.key.range[0];
    const key = valueOf(pair.key, reading, anchors);
    const value = valueOf(pair.value, reading, anchors);
    if (key === MERGE_KEY && yaml.isScalar(pair.key) && pair.key.type === 'PLAIN') {
      const sources = [value].flat().map((map) => (isRecord(map) ? map : fail(offset, 'only maps can be merged')));
      // kubectl lets a merge overwrite the keys above it.
      for (const [name, merged] of Object.entries(sources.reduceRight((all, map) => ({ ...all, ...map }), {}))) {
        if (!asText || !entries.has(name)) entries.set(name, merged);
      }
    } else if (typeof key !== 'object') {
      entries.set(`${key as string | number | bigint | boolean}`, value);
    } else {
      fail(offset, 'a key must be text; quote a value that starts with {');
    }
  }
  return Object.fromEntries(entries);
}

function scalarValue({ source, tag, type, range }: Yaml.Scalar.Parsed, { asText, fail }: Reading): unknown {
  if (tag === `${STANDARD_TAG}binary`) return Buffer.from(source, 'base64').toString();
  if (asText && tag && !tag.startsWith(STANDARD_TAG)) fail(range[0], 'quote a value that starts with !');
  const typed = tag ? tag.startsWith(STANDARD_TAG) && tag !== `${STANDARD_TAG}str` : type === 'PLAIN';
  if (!typed) return source;
  const value = plainValue(source);
  if (asText) return value === null ? null : source;
  return typeof value === 'number' && !Number.isFinite(value) ? fail(range[0], 'JSON has no such number') : value;
}

/** What kubectl makes of an unquoted scalar: YAML 1.1's words, Go's numbers, and no dates or base 60. */
function plainValue(text: string): unknown {
  if (/^(|~|null|Null|NULL)$/.test(text)) return null;
  if (/^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/.test(text)) return true;
  if (/^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/.test(text)) return false;
  if (/^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/.test(text)) return Number.NaN;
  if (!/^[-+.\d]/.test(text)) return text;

  const digits = text.replaceAll('_', '').replace(/^[-+]/, '');
  const integer = digits.replace(/^0(?=[0-7]+$)/, '0o');
  const isInteger = /^0(x[\da-f]+|o[0-7]+|b[01]+)$/i.test(integer) && Number(integer) < 2 ** 64;
  const isDecimal = /^(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i.test(digits) && Number.isFinite(Number(digits));
  if (!isInteger && !isDecimal) return text;
  const negative = text.startsWith('-');
  if (isInteger || /^\d+$/.test(digits)) return integerOf(BigInt(integer) * (negative ? -1n : 1n));
  return negative ? 0 - Number(digits) : Number(digits);
}
