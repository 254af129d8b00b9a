// TXT values, from what people type to the quoted strings that Designate takes.
import { BadValue } from '../rejection.ts';

/** Designate allows a string 255 characters, and counts its quotes and escapes. */
const MAX_STRING_LENGTH = 253;
const QUOTED = /"((?:[^"\\\r\n]|\\.)*)"/gu;

/** Text that starts with a quote, or with a bracket and a quote, is read as in a zone file. Any other is taken letter for letter. */
export function textValue(value: string): string {
  const strings = /^(\(\s*)?"/.test(value) ? quotedStrings(value.replace(/^\((.*)\)$/s, '$1')) : [plainString(value)];
  const written = strings.flatMap(split).map((text) => `"${text}"`);
  const joined = written.join(' ');
  // Joining them would be right for SPF and DKIM, and wrong for service discovery.
  if (written.length > 1 && joined.length <= MAX_STRING_LENGTH + 2) {
    throw new BadValue('has several short strings, which Designate refuses. Write them as one, or as separate records');
  }
  return joined || '""';
}

function plainString(value: string): string[] {
  if (/[\r\n]/.test(value)) throw new BadValue('has a line break. Write it on one line, or as separate records');
  return escaped(Buffer.from(value));
}

function quotedStrings(value: string): string[][] {
  if (value.replaceAll(QUOTED, '').trim()) {
    throw new BadValue(
      'has text outside its quotes. Quote all of it, and write \\" for a quote that is part of the text',
    );
  }
  return [...value.matchAll(QUOTED)].map(([, content = '']) =>
    [...content.matchAll(/\\(\d{1,3})|\\?(.)/gsu)].flatMap(([, digits, character = '']) => {
      if (digits === undefined) return escaped(Buffer.from(character));
      if (digits.length < 3 || Number(digits) > 255)
        throw new BadValue(`has \\${digits}, which is not a byte such as \\032`);
      return escaped([Number(digits)]);
    }),
  );
}

/** One piece of text for each byte. Quotes are written as numbers, since Designate mistakes some `\"` for a string's end. */
function escaped(bytes: Iterable<number>): string[] {
  return Array.from(bytes, (byte) => {
    const character = String.fromCodePoint(byte);
    return /[ -~]/.test(character) && !'"\\'.includes(character) ? character : `\\${String(byte).padStart(3, '0')}`;
  });
}

function split(pieces: string[]): string[] {
  const strings: string[] = [];
  for (const piece of pieces) {
    const fits = strings.length > 0 && strings.at(-1)!.length + piece.length <= MAX_STRING_LENGTH;
    strings.push(fits ? strings.pop()! + piece : piece);
  }
  return strings;
}
