// Prints objects that hold deferred values as a Helm template.
//
// Whatever Helm fills in goes through `toJson`, so a value can never become YAML's syntax, and is never run as a template.
import { isRecord } from '../../../model/resource/object.ts';
import { type Block, expressionOf, isDeferred, MARK, NODE, SPREAD } from '../deferred.ts';

const INDENT = '  ';
/** Text that every reader of YAML takes for text. It starts with a letter, and is none of the words for true, false or null. */
const PLAIN = /^(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][\w./-]*$/i;

export function templateOf(objects: readonly unknown[]): string {
  return `${itemLines(objects, (object) => ['---', ...mapLines(object as object, '')], '').join('\n')}\n`;
}

function mapLines(map: object, indent: string): string[] {
  return Object.entries(map).flatMap(([key, value]: [string, unknown]) => {
    if (key !== NODE.entries) return fieldLines(`${indent}${scalar(key)}:`, value, indent);
    const body = [`${indent}{{ toJson $key }}: {{ toJson $value }}`];
    return blockLines({ action: `range $key, $value := ${expressionOf(value)}`, body }, (lines) => lines, indent);
  });
}

/** `head` is a key with its colon, or the dash of an item. */
function fieldLines(head: string, value: unknown, indent: string): string[] {
  if (value === undefined) return [];
  if (isRecord(value) && NODE.value in value) {
    return blockLines(value[NODE.value] as Block<unknown>, (branch) => fieldLines(head, branch, indent), indent);
  }
  if (typeof value !== 'object' || value === null) return scalarLines(head, value, indent + INDENT);
  const inner = indent + INDENT;
  const lines = Array.isArray(value)
    ? itemLines(value, (item) => listItemLines(item, inner), inner)
    : mapLines(value, inner);
  return lines.length > 0 ? [head, ...lines] : [`${head} ${Array.isArray(value) ? '[]' : '{}'}`];
}

function itemLines(items: readonly unknown[], print: (item: unknown) => string[], indent: string): string[] {
  return items.flatMap((item) =>
    isRecord(item) && NODE.items in item
      ? blockLines(item[NODE.items] as Block<unknown[]>, (branch) => itemLines(branch, print, indent), indent)
      : print(item),
  );
}

function listItemLines(item: unknown, indent: string): string[] {
  if (typeof item === 'string' && item.startsWith(MARK + SPREAD)) {
    const action = `range ${item.slice(MARK.length + SPREAD.length, -MARK.length)}`;
    return blockLines({ action, body: [`${indent}- {{ toJson . }}`] }, (lines) => lines, indent);
  }
  const [dash, first, ...rest] = fieldLines(`${indent}-`, item, indent);
  if (first === undefined) return [dash!];
  // A map starts on the line of its dash, unless its first field is there only sometimes.
  return isRecord(item) && !first.trimStart().startsWith('{{')
    ? [`${dash} ${first.trimStart()}`, ...rest]
    : [dash!, first, ...rest];
}

function blockLines<T>(
  { action, body, otherwise }: Block<T>,
  print: (branch: T) => string[],
  indent: string,
): string[] {
  const [lines, others] = [print(body), otherwise === undefined ? [] : print(otherwise)];
  if (action.startsWith('if ') && lines.join('\n') === others.join('\n')) return lines;
  const orElse = others.length > 0 ? [`${indent}{{- else }}`, ...others] : [];
  return [`${indent}{{- ${action} }}`, ...lines, ...orElse, `${indent}{{- end }}`];
}

/** A script is easier to review in lines. Only plain ASCII with nothing for Helm to act on can be printed so. */
function scalarLines(head: string, value: unknown, indent: string): string[] {
  const isScript =
    typeof value === 'string' && /^[!-~][ -~]*\n([ -~]+\n)+$/.test(value) && !/{{|<no value>/.test(value);
  if (!isScript) return [`${head} ${scalar(value)}`];
  // The empty comment keeps the script's last newline, which Helm trims from the end of a document.
  const lines = value.slice(0, -1).split('\n');
  return [`${head} |`, ...lines.map((line) => indent + line), `${indent.slice(INDENT.length)}#`];
}

function scalar(value: unknown): string {
  if (isDeferred(value)) return `{{ toJson ${expressionOf(value)} }}`;
  if (typeof value !== 'string') return String(value);
  if (PLAIN.test(value)) return value;
  // Helm would act on two braces, and drops "<no value>". YAML refuses the control characters, or folds them as line breaks.
  return JSON.stringify(value).replaceAll(
    /(?<={){|<(?=no value>)|[\u007F-\u009F\u2028\u2029\uFEFF\uFFFE\uFFFF]/g,
    (character) => `\\u${character.codePointAt(0)!.toString(16).padStart(4, '0')}`,
  );
}
