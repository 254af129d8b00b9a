import { isRecord, ReconcileError, Secret } from 'evenkeel';
import { parseAllDocuments, visit } from 'yaml';
import { is, type Rendered } from '../sources/rendered.ts';

/** The value for each placeholder. `undefined` marks a known placeholder that has no value. */
export type Values = Record<string, string | undefined>;

type Substitute = (text: string) => string;

/**
 * Returns copies with the placeholders filled. The text is scanned once, so a value that looks like a placeholder stays
 * as it is.
 */
export function fill(objects: readonly Rendered[], values: Values): Rendered[] {
  const patterns = Object.keys(values).map((text) => RegExp.escape(text));
  const placeholders = new RegExp(patterns.join('|'), 'g');
  return objects.map((object) => {
    const refuse = (problem: string): never => {
      throw new ReconcileError({
        reason: 'BadManifest',
        message: `${object.kind} ${object.metadata.name}: ${problem}`,
      });
    };
    const substitute: Substitute = (text) =>
      text.replace(
        placeholders,
        (placeholder) => values[placeholder] ?? refuse(`there is no value for ${placeholder}`),
      );

    // A Secret's files need quoting: credentials go only there, and they are the only values that can hold any
    // character.
    const files = is(Secret, object) ? object.stringData : undefined;
    const filled = mapStrings(object, substitute) as Rendered & { stringData: Record<string, string> };
    for (const [name, text] of Object.entries(files ?? {})) {
      if (filled.stringData[name] === text || !/\.(ya?ml|json)$/.test(name)) continue;
      filled.stringData[name] = fillYaml(text, substitute) ?? refuse(`${name} is not valid YAML`);
    }
    return filled;
  });
}

function mapStrings(value: unknown, change: Substitute): unknown {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, mapStrings(field, change)]));
}

/** Rewrites each scalar that changes as a quoted one, and leaves every other byte of the text alone. */
function fillYaml(text: string, substitute: Substitute): string | undefined {
  let filled = '';
  let copiedTo = 0;
  for (const document of parseAllDocuments(text, { schema: 'failsafe', uniqueKeys: false })) {
    if (document.errors.length > 0) return undefined;
    visit(document, {
      Scalar(_key, { source = '', range }) {
        const value = substitute(source);
        if (value === source || !range) return;
        // A block scalar's range includes the line breaks after it, which must be kept.
        const end = range[0] + text.slice(range[0], range[1]).trimEnd().length;
        filled += text.slice(copiedTo, range[0]) + quoted(value);
        copiedTo = end;
      },
    });
  }
  return filled + text.slice(copiedTo);
}

/** A JSON string is valid YAML, once the characters that YAML 1.1 refuses or reads as line breaks are escaped. */
function quoted(value: string): string {
  return JSON.stringify(value).replaceAll(
    /[\u007f-\uffff]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
