import { isUtf8 } from 'node:buffer';

/** The key is empty where the format gives the value no name. */
export type Field = [key: string, value: string];

const QUOTED = /"[^"\\]*(?:\\.[^"\\]*)*"|'[^']*(?:''[^']*)*'/.source;
/** `key: value` or `key = value`, as a whole line. */
const LINE_PAIR = /^(?:export )?["']?([\w./-]+)["']?\s*(:(?=\s|$)|=(?!=*$))\s*(.*)$/s;
/** The same among others on one line, as in a query, a connection string or YAML in braces. */
const INLINE_PAIR = new RegExp(`(?<![\\w.-])([\\w.-]+)(?:=(${QUOTED}|[^\\s;&]+)|["']?: +(${QUOTED}|[^,{}[\\]]+))`, 'g');
const LEADING_QUOTED = new RegExp(`^(?:${QUOTED})`);
const LIST = /\[([^[\]]*)\]/g;
const LIST_ITEM = new RegExp(`${QUOTED}|[^,\\s][^,]*`, 'g');
const XML_ELEMENT = /<([\w.:-]+)(?: [^<>]*)?>([^<]+)(?=<\/)/g;
/** `user:password@` or `token@` in a URL, and the first of these at the start of the text. */
const LOGIN = /(?:\/\/|^(?=[^\s:/]*:(?!\/\/)))([^\s:/@]*)(?::(\S{1,1024}))?@/g;

/**
 * The fields directly inside a value, such as those of a configuration file or the password of a URL. A value does not
 * say what format it has, and may be broken, so all but JSON are read by their common shapes and not by parsers. That
 * errs towards finding too much. Escapes are left in place, since `ValueFinder` decodes them.
 */
export function fieldsOf(value: string): Field[] {
  const text = value.trim();
  return jsonFields(text) ?? [...lineFields(text), ...(text.includes('\n') ? [] : inlineFields(text))];
}

function jsonFields(text: string): Field[] | undefined {
  if (!/^[{["]/.test(text)) return undefined;
  const fields: Field[] = [];
  try {
    // The source text keeps every digit of a long number.
    JSON.parse(text, (key, value: unknown, context?: { source?: string }) => {
      if (context?.source) fields.push([key, typeof value === 'string' ? value : context.source]);
      return value;
    });
    return fields;
  } catch {
    return undefined;
  }
}

/** YAML, INI, TOML, properties and env files. A line of any other shape is a value as a whole. */
function* lineFields(text: string): Generator<Field> {
  const lines = text.split(/\r\n?|\n/);
  let lastKey = '';
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index]!;
    const indent = /^[\s-]*\s|^/.exec(line)![0];
    const content = line.slice(indent.length).trimEnd();
    const [, key, separator, rest = content] = LINE_PAIR.exec(content) ?? [];
    // The first and last lines of a PEM block are the same in every key.
    if (!key && (content === text || content.startsWith('-----'))) continue;
    lastKey = key ?? (indent.includes('-') ? lastKey : '');
    if (separator !== '=' && /^[|>][\d+-]*( +#.*)?$/.test(rest)) {
      const first = index + 1;
      const depth = key ? indent.length : line.search(/\S/);
      while (index + 1 < lines.length && !lines[index + 1]!.slice(0, depth + 1).trim()) index++;
      const block = lines.slice(first, index + 1);
      const margin = block.find((one) => one.trim())?.search(/\S/) ?? 0;
      yield [lastKey, block.map((one) => one.slice(margin)).join('\n')];
      continue;
    }
    const scalar = separator === '=' ? rest : rest.replace(/^(?:[&!]\S* +){1,2}/, '');
    const quoted = LEADING_QUOTED.exec(scalar)?.[0];
    yield [lastKey, quoted ? unquoted(quoted) : scalar.split(/\s#/, 1)[0]!];
    // What follows may be a comment, or more of the value, or more pairs.
    if (quoted ? quoted !== scalar : scalar.includes('#')) yield [lastKey, scalar];
  }
}

function* inlineFields(text: string): Generator<Field> {
  for (const [, key, assigned, mapped] of text.matchAll(INLINE_PAIR)) yield [key!, unquoted((assigned ?? mapped)!)];
  for (const [, key, content] of text.matchAll(XML_ELEMENT)) yield [key!, content!];
  for (const [whole, items] of text.matchAll(LIST)) {
    // A line with one word in brackets is the heading of a section.
    if (whole === text && /^[\w.]+$/.test(items!)) continue;
    for (const [item] of items!.matchAll(LIST_ITEM)) yield ['', unquoted(item)];
  }
  for (const [, user, password = ''] of text.matchAll(LOGIN)) {
    yield ['user', user!];
    yield ['password', password];
  }
  // The path of a webhook's URL ends in its token.
  const lastSegment = /^https?:\/\/[^\s?#]*\/([\w-]{20,})(?:[?#]|$)/.exec(text)?.[1];
  // `user:password`, the last column of a pgpass file, and an Authorization header. A short number is a port.
  const lastPart = /^(?:[^\s:/]*:(?!\/\/|\d{1,5}$)|(?:Bearer|Basic|token) )(\S+)$/.exec(text)?.[1];
  for (const part of [lastSegment, lastPart]) if (part) yield ['', part];
  if (lastPart?.includes(':')) yield ['', lastPart.slice(lastPart.lastIndexOf(':') + 1)];
  if (text.length % 4 === 0 && /^[A-Za-z\d+/]{6,}={0,2}$/.test(text)) {
    const bytes = Buffer.from(text, 'base64');
    if (isUtf8(bytes)) yield ['', bytes.toString()];
  }
}

function unquoted(text: string): string {
  return /^(["']).*\1$/s.test(text) ? text.slice(1, -1) : text;
}
