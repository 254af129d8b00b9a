import { isUtf8 } from 'node:buffer';
import { type Among, amongUnder } from './secret-keys.ts';

/** The key is empty where the format gives the value no name. */
export type Field = [key: string, value: string, among?: Among];

const QUOTED = /"[^"\\]*(?:\\.[^"\\]*)*"|'[^']*(?:''[^']*)*'/.source;
/** `key: value` or `key = value`, as a whole line. */
const LINE_PAIR = /^(?:export )?["']?([\w./-]+)["']?\s*(:(?=\s|$)|=(?!=*$))\s*(.*)$/s;
/** `key: value` among others on one line, as in YAML in braces. */
const MAPPED_PAIR = new RegExp(`(?<![\\w.-])([\\w.-]+)(?:["']: *|: +)(${QUOTED}|[^,{}[\\]]+)`, 'g');
const NESTED_MAP = /(?<![\w.-])([\w.-]+)["']?: +(\{[^{}]*\})/g;
/** ODBC and JDBC quote a value with braces. */
const BRACED = /\{(?:[^}]|\}\}){0,256}\}/.source;
/**
 * `key=value` among others on one line. Queries end a value with `&`, connection strings with `;` or with a space, and
 * a password may hold those that its own format does not use. So there is a reading for each, and one for all three.
 */
const ASSIGNMENTS = ['[^\\s;&]+', '[^\\s&]+', '[^;]+', '\\S+'].map(
  (bare) => new RegExp(`(?<![\\w.-])([\\w.-]+) *= *(?:(${BRACED})(?=\\s*(?:;|$))|(${QUOTED}|${bare}))`, 'g'),
);
/** A line that opens a section of an INI file, or an element of XML. */
const HEADING = /^(?:\[([\w.-]+)\]|<([\w.:-]+)(?: [^<>]*)?>)$/;
const LEADING_QUOTED = new RegExp(`^(?:${QUOTED})`);
/** A user and a password, each in quotes, as in PgBouncer's list of users. */
const QUOTED_LOGIN = new RegExp(`^(${QUOTED})\\s+(${QUOTED})`);
const LIST = /\[([^[\]]*)\]/g;
const LIST_ITEM = new RegExp(`${QUOTED}|[^,\\s][^,]*`, 'g');
const XML_ELEMENT = /<([\w.:-]+)(?: [^<>]*)?>([^<]+)(?=<\/)/g;
/** `user:password@` or `token@` in a URL, and the first of these at the start of the text. */
const LOGIN = /(?:\/\/|^(?=[^\s:/]*:(?!\/\/)))([^\s:/@]*)(?::(\S{1,1024}))?@/g;
/** All that may be the password of one login, up to the next URL. A user name may have an `@` too. */
const AFTER_USER = /(?:\/\/|^)[^\s:/]*:((?:(?!\/\/)\S){1,1024})/g;
/** A password may have an `@`, and so may the path or query after it. So it is taken to end at each of the first few. */
const MAX_PASSWORD_ENDS = 4;

/**
 * The fields directly inside a value, such as those of a configuration file or the password of a URL. A value does not
 * say what format it has, and may be broken, so all but JSON are read by their common shapes and not by parsers. That
 * errs towards finding too much. Escapes are left in place, since `ValueFinder` decodes them.
 */
export function fieldsOf(value: string, within: Among): Field[] {
  const text = value.trim();
  return (
    jsonFields(text, within) ?? [
      ...lineFields(text, within),
      ...(text.includes('\n') ? [] : inlineFields(text, within)),
    ]
  );
}

function jsonFields(text: string, within: Among): Field[] | undefined {
  if (!/^[{["]/.test(text)) return undefined;
  const fields: Field[] = [];
  const visit = (key: string, value: unknown, among: Among): void => {
    if (typeof value === 'string') return void fields.push([key, value, among]);
    const inner = amongUnder(key, among);
    for (const [name, item] of Object.entries(value as object)) visit(name, item, inner);
  };
  try {
    // The source text keeps every digit of a long number.
    const asText = (_key: string, value: unknown, context?: { source?: string }): unknown =>
      typeof value === 'string' ? value : (context?.source ?? value);
    visit('', JSON.parse(text, asText), within);
    return fields;
  } catch {
    return undefined;
  }
}

/** YAML, INI, TOML, properties and env files. A line of any other shape is a value as a whole. */
function* lineFields(text: string, within: Among): Generator<Field> {
  const lines = text.split(/\r\n?|\n/);
  let lastKey = '';
  let section = within;
  const parents: { indent: number; among: Among }[] = [];
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index]!;
    const indent = /^[\s-]*\s|^/.exec(line)![0];
    const content = line.slice(indent.length).trimEnd();
    const [, key, separator, rest = content] = LINE_PAIR.exec(content) ?? [];
    // The first and last lines of a PEM block are the same in every key.
    if (!key && (content === text || content.startsWith('-----'))) continue;
    const [, sectionName, element] = HEADING.exec(content) ?? [];
    if (sectionName && !indent) section = amongUnder(sectionName, within);
    // Blank lines and comments may have any indent.
    if (/^[^#;]/.test(content)) while ((parents.at(-1)?.indent ?? -1) >= indent.length) parents.pop();
    const among = parents.at(-1)?.among ?? section;
    const parent = separator === ':' ? key : element;
    if (parent) parents.push({ indent: indent.length, among: amongUnder(parent, among) });
    lastKey = key ?? (indent.includes('-') ? lastKey : '');
    if (separator !== '=' && /^[|>][\d+-]*( +#.*)?$/.test(rest)) {
      const first = index + 1;
      const depth = key ? indent.length : line.search(/\S/);
      while (index + 1 < lines.length && !lines[index + 1]!.slice(0, depth + 1).trim()) index++;
      const block = lines.slice(first, index + 1);
      const margin = block.find((one) => one.trim())?.search(/\S/) ?? 0;
      yield [lastKey, block.map((one) => one.slice(margin)).join('\n'), among];
      continue;
    }
    const scalar = separator === '=' ? rest : rest.replace(/^(?:[&!]\S* +){1,2}/, '');
    const quoted = !key && QUOTED_LOGIN.test(scalar) ? undefined : LEADING_QUOTED.exec(scalar)?.[0];
    yield [lastKey, quoted ? unquoted(quoted) : scalar.split(/\s[#;]/, 1)[0]!, among];
    // What follows may be a comment, or more of the value, or more pairs.
    if (quoted ? quoted !== scalar : /[#;]/.test(scalar)) yield [lastKey, scalar, among];
    // A semicolon starts no comment in YAML or an env file.
    if (!quoted && scalar.includes(';')) yield [lastKey, scalar.split(/\s#/, 1)[0]!, among];
    if (separator === '=' && content !== text && /[;=]/.test(rest)) yield* assignedFields(content);
  }
}

function* assignedFields(text: string): Generator<Field> {
  for (const reading of ASSIGNMENTS) {
    for (const [, key, braced, other] of text.matchAll(reading)) {
      yield [key!, braced?.slice(1, -1).replaceAll('}}', '}') ?? unquoted(other!.trimEnd())];
    }
  }
}

/** A line's first value may have run on into the pairs after it, so only those in braces or tags count as `within` it. */
function* inlineFields(text: string, within: Among): Generator<Field> {
  yield* assignedFields(text);
  const among = /^[{[<]/.test(text) ? within : 'anything';
  for (const [, key, value] of text.matchAll(MAPPED_PAIR)) yield [key!, unquoted(value!), among];
  for (const [, key, map] of text.matchAll(NESTED_MAP)) yield [key!, map!, among];
  for (const [, key, content] of text.matchAll(XML_ELEMENT)) yield [key!, content!, among];
  for (const [whole, items] of text.matchAll(LIST)) {
    // A line with one word in brackets is the heading of a section.
    if (whole === text && /^[\w.]+$/.test(items!)) continue;
    for (const [item] of items!.matchAll(LIST_ITEM)) yield ['', unquoted(item)];
  }
  for (const [, user, password = ''] of text.matchAll(LOGIN)) {
    yield ['user', user!];
    yield ['password', password];
  }
  for (const [index, part] of QUOTED_LOGIN.exec(text)?.slice(1).entries() ?? [])
    yield [index === 0 ? 'user' : 'password', unquoted(part)];
  for (const [, rest] of text.matchAll(AFTER_USER)) {
    for (const { index } of rest!.matchAll(/@/g).take(MAX_PASSWORD_ENDS)) yield ['password', rest!.slice(0, index)];
  }
  // The path of a webhook's URL ends in its token.
  const lastSegment = /^https?:\/\/[^\s?#]*\/([\w-]{20,})(?:[?#]|$)/.exec(text)?.[1];
  // `user:password`, the last column of a pgpass file, and an Authorization header. A short number is a port.
  const lastPart = /^(?:[^\s:/]*:(?!\/\/|\d{1,5}$)|(?:Bearer|Basic|token) )(\S+)$/.exec(text)?.[1];
  // What comes before the colon is taken for a user, even `app_user`. But no user is called `master_host`.
  const place = /^(?:[\w.-]*[_.-])?(host|hostname|addr|address):/i.exec(text)?.[1];
  if (lastSegment) yield ['', lastSegment];
  if (lastPart) yield [place ?? '', lastPart, within];
  if (lastPart?.includes(':')) yield ['', lastPart.slice(lastPart.lastIndexOf(':') + 1)];
  if (text.length % 4 === 0 && /^[A-Za-z\d+/]{6,}={0,2}$/.test(text)) {
    const bytes = Buffer.from(text, 'base64');
    if (isUtf8(bytes)) yield ['', bytes.toString()];
  }
}

function unquoted(text: string): string {
  return /^(["']).*\1$/s.test(text) ? text.slice(1, -1) : text;
}
