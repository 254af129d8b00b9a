// Kubernetes stores integers of 64 bits, and a JavaScript number holds 53. An integer beyond that is a bigint here.

/** TypeScript's library does not know this function of Node 24. */
const { rawJSON } = JSON as unknown as { rawJSON: (text: string) => unknown };

/** An unsafe integer has at least 16 digits. Spelt out, the search skips ahead and is ten times as fast as `\d{16}`. */
const SIXTEEN_DIGITS = new RegExp(String.raw`\d`.repeat(16));

/** As `JSON.parse`, but a 64-bit integer beyond `Number.MAX_SAFE_INTEGER` is a bigint, and keeps every digit. */
export function parseJson(text: string): unknown {
  const value: unknown = JSON.parse(text);
  // A reviver makes parsing several times slower, so it is kept for the texts that need it.
  return SIXTEEN_DIGITS.test(text) && holdsUnsafeNumber(value) ? JSON.parse(text, reviveInteger) : value;
}

/** As `JSON.stringify`, but a bigint is written as a number with all of its digits. */
export function toJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, undefined, indent);
  } catch {
    // A replacer is slow too. If a bigint was not the cause, this throws the same error again.
    return JSON.stringify(value, (_key, part) => (typeof part === 'bigint' ? rawJSON(`${part}`) : part), indent);
  }
}

/** The same text for equal JSON values, whatever the order of their fields. */
export function canonicalJson(value: unknown): string {
  if (typeof value !== 'object' || value === null) return toJson(value);
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join()}]`;
  const fields = Object.entries(value).map(([name, field]) => `${toJson(name)}:${canonicalJson(field)}`);
  return `{${fields.toSorted().join()}}`;
}

/** A number, unless only a bigint can hold it. Beyond 64 bits, Kubernetes itself keeps only a float. */
export function integerOf(exact: bigint): number | bigint {
  const rounded = Number(exact);
  return Number.isSafeInteger(rounded) || BigInt.asIntN(64, exact) !== exact ? rounded : exact;
}

function reviveInteger(_key: string, value: unknown, { source = '' }: { source?: string } = {}): unknown {
  return isUnsafe(value) && /^-?\d+$/.test(source) ? integerOf(BigInt(source)) : value;
}

function holdsUnsafeNumber(value: unknown): boolean {
  return typeof value === 'object' && value !== null ? Object.values(value).some(holdsUnsafeNumber) : isUnsafe(value);
}

function isUnsafe(value: unknown): boolean {
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}
