import { PrefixTree } from './prefix-tree.ts';

export type Span = [start: number, end: number];

/** Shorter values, such as `1` or `on`, would blank out ordinary text and hide nothing. */
export const MIN_LENGTH = 4;
/** JSON inside JSON inside a log line is three layers of escapes, and the value may hold some of its own. */
const MAX_ESCAPE_LAYERS = 8;
/** A Secret's `data` is base64, and Docker's login inside it is base64 again. */
const MAX_BINARY_LAYERS = 2;
/** A long value is looked for in pieces. That bounds the work at each position, and finds most of a value that was cut short. */
const PIECE_LENGTH = 128;

const ESCAPE = new RegExp(
  [
    // JSON, and the string literals of JavaScript, Go and YAML.
    /\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|[bfnrtv"'`\\/])/,
    // URLs and forms, one UTF-8 character at a time.
    /%[0-7][\da-fA-F]|%[c-fC-F][\da-fA-F](?:%[89abAB][\da-fA-F]){1,3}|\+/,
    // XML and HTML.
    /&(?:amp|lt|gt|quot|apos|#\d{1,5}|#x[\da-fA-F]{1,4});/,
    // Single quotes in a shell, and in SQL and YAML.
    /'\\''|''/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);
const CONTROLS: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/** `offsets` are where the encoded bytes may start, as other characters of the same alphabet can come before them. */
const BINARY_ENCODINGS = [
  { encoding: 'base64', run: /[\w+/-]{6,}={0,2}/g, offsets: [0, 1, 2, 3] },
  { encoding: 'hex', run: /[\da-f]{8,}|(?:[\da-f]{2} ){3,64}[\da-f]{2}/gi, offsets: [0, 1] },
] as const;

/**
 * Finds values in text, however they were encoded. Listing every encoding of a value would never end, as encodings nest
 * and each library escapes different characters. So the text is decoded, one layer at a time, and each layer is searched.
 */
export class ValueFinder {
  readonly #words = new PrefixTree();
  /** Values so long that only a text of a whole piece can show any of them. Most texts are shorter. */
  readonly #deferred: string[] = [];

  add(value: string): void {
    if (value.length > 8 * PIECE_LENGTH) this.#deferred.push(value);
    else this.#index(value);
  }

  #index(value: string): void {
    // A value can hold what looks like an escape, and that is decoded along with the text around it.
    let form = value;
    for (let layer = 0; layer <= MAX_ESCAPE_LAYERS && form.length >= MIN_LENGTH; layer++) {
      for (let at = 0; at < form.length - PIECE_LENGTH; at += PIECE_LENGTH) {
        this.#words.add(form.slice(at, at + PIECE_LENGTH));
      }
      this.#words.add(form.slice(-PIECE_LENGTH));
      const next = form.replaceAll(ESCAPE, unescaped);
      if (next === form || next.trim().length < MIN_LENGTH) return;
      form = next;
    }
  }

  /** The spans may overlap, and are in no order. */
  find(text: string, binaryLayers = MAX_BINARY_LAYERS): Span[] {
    if (text.length >= PIECE_LENGTH) for (const value of this.#deferred.splice(0)) this.#index(value);
    const spans: Span[] = [];
    const runs = new Map<string, boolean>();
    let view: View | undefined = { text, origins: undefined };
    for (let layer = 0; view && layer <= MAX_ESCAPE_LAYERS; layer++, view = decoded(view)) {
      const { origins } = view;
      const found = (start: number, end: number): void =>
        void spans.push(origins ? [origins[start]!, origins[end]!] : [start, end]);
      for (let at = 0; at <= view.text.length - MIN_LENGTH; at++) {
        const end = this.#words.endOfWordAt(view.text, at);
        if (end !== undefined) found(at, end);
      }
      if (binaryLayers === 0) continue;
      for (const { encoding, run, offsets } of BINARY_ENCODINGS) {
        for (const { 0: encoded, index } of view.text.matchAll(run)) {
          const holdsValue = (offset: number): boolean => {
            const bytes = Buffer.from(encoded.slice(offset).replaceAll(' ', ''), encoding);
            return this.find(bytes.toString(), binaryLayers - 1).length > 0;
          };
          const id = encoding + encoded;
          if (!runs.has(id)) runs.set(id, offsets.some(holdsValue));
          if (runs.get(id)) found(index, index + encoded.length);
        }
      }
    }
    return spans;
  }
}

interface View {
  text: string;
  /** For each position in `text`, the position in the original. Undefined for the original itself. */
  origins: Uint32Array | undefined;
}

/** With one layer of escapes taken off. Undefined if there are none. */
function decoded({ text, origins }: View): View | undefined {
  if (text.search(ESCAPE) < 0) return undefined;
  const next = new Uint32Array(text.length + 1);
  let [read, written] = [0, 0];
  const copyUpTo = (end: number): void => {
    for (; read < end; read++) next[written++] = origins?.[read] ?? read;
  };
  const plain = text.replaceAll(ESCAPE, (escape, index: number) => {
    const character = unescaped(escape);
    copyUpTo(index + character.length);
    read = index + escape.length;
    return character;
  });
  copyUpTo(text.length + 1);
  return { text: plain, origins: next };
}

function unescaped(escape: string): string {
  if (escape === '+') return ' ';
  if (escape[0] === "'") return "'";
  if (escape[0] === '%') return Buffer.from(escape.replaceAll('%', ''), 'hex').toString();
  // Number reads `0x26` and `038` alike.
  if (escape[0] === '&') return ENTITIES[escape.slice(1, -1)] ?? String.fromCharCode(Number(`0${escape.slice(2, -1)}`));
  if (escape.length > 2) return String.fromCharCode(Number.parseInt(escape.slice(2), 16));
  return CONTROLS[escape[1]!] ?? escape[1]!;
}
