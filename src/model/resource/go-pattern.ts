// The API server matches patterns with Go's regexp package, whose syntax and meaning differ from JavaScript's.
import { type AST, parseRegExpLiteral } from '@eslint-community/regexpp';

/** Go's limit on a count of repeats, and on the product of nested counts. */
const MAX_REPEATS = 1000;
/** JavaScript's `\s`. Go's own has only five ASCII characters. */
const SPACES = String.raw`\v\p{Z}\x{FEFF}\s`;
const ANY = '(?s:.)';
const BEYOND_16_BITS = String.raw`[\x{10000}-\x{10FFFF}]`;
const CATEGORIES = /^(L[ultmo]?|M[nce]?|N[dlo]?|P[cdseifo]?|S[mcko]?|Z[slp]?|C[cfo])$/;
const SCRIPTS = /^(Latin|Greek|Cyrillic|Armenian|Georgian|Hebrew|Arabic|Devanagari|Thai|Han|Hiragana|Katakana|Hangul)$/;

class NoEquivalent extends Error {}

/**
 * A Go pattern that matches every text that this one does, or `undefined` if there is none worth having. It matches more
 * only where Go lacks something, such as a lookahead. The webhook refuses the rest.
 */
export function goPattern(pattern: RegExp): string | undefined {
  if (pattern.multiline || pattern.unicodeSets) return undefined;
  try {
    return new Translation(pattern).result();
  } catch (error) {
    if (error instanceof NoEquivalent) return undefined;
    throw error;
  }
}

export function escapePattern(text: string): string {
  return text.replaceAll(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** How an element is repeated by the quantifiers around it. */
interface Repeats {
  /** The product of their counts, as Go works it out. */
  product: number;
  /** How many characters one element stands for, where 0 is "any number, or none" and 2 is "several". */
  weight: number;
}

class Translation {
  readonly #pattern: RegExp;
  /**
   * Without the `u` flag, JavaScript sees an emoji as two halves, so `/^..$/` matches one. This counts the places that
   * can take a half. With more than one, a text that has such a character is left to the webhook.
   */
  #halves = 0;

  constructor(pattern: RegExp) {
    this.#pattern = pattern;
  }

  result(): string {
    const { unicode, ignoreCase } = this.#pattern;
    const body = this.#alternatives(parseRegExpLiteral(this.#pattern).pattern, { product: 1, weight: 1 });
    return `${ignoreCase ? '(?i)' : ''}${body}${!unicode && this.#halves > 1 ? `|${BEYOND_16_BITS}` : ''}`;
  }

  #alternatives({ alternatives }: { alternatives: AST.Alternative[] }, repeats: Repeats): string {
    return alternatives.map(({ elements }) => elements.map((each) => this.#element(each, repeats)).join('')).join('|');
  }

  #element(node: AST.Element, repeats: Repeats): string {
    switch (node.type) {
      case 'Character':
        return this.#character(node);
      case 'CharacterSet':
        if (node.kind === 'any' || node.negate) this.#halves += repeats.weight;
        if (node.kind === 'any') return this.#pattern.dotAll ? ANY : '.';
        return node.raw === '\\s' ? `[${SPACES}]` : this.#set(node);
      case 'CharacterClass':
        return this.#class(node as AST.ClassRangesCharacterClass, repeats);
      case 'Group':
        if (node.modifiers) throw new NoEquivalent();
        return `(?:${this.#alternatives(node, repeats)})`;
      case 'CapturingGroup':
        return `(${this.#alternatives(node, repeats)})`;
      case 'Quantifier':
        return this.#quantifier(node, repeats);
      case 'Assertion':
        if (node.kind === 'lookahead' || node.kind === 'lookbehind') return '(?:)';
        if (node.kind === 'word') this.#needsOneCase();
        if (node.raw === '\\B') this.#halves = Infinity;
        return node.raw;
      default:
        throw new NoEquivalent();
    }
  }

  #quantifier({ min, max, element, raw }: AST.Quantifier, outer: Repeats): string {
    const isGroup = element.type === 'Group' || element.type === 'CapturingGroup';
    const weight = isGroup ? Math.max(outer.weight, Math.min(max, 2)) : outer.weight * Math.min(min, 2);
    const sign = raw.slice(element.raw.length);
    if (!sign.startsWith('{')) return this.#element(element, { ...outer, weight }) + sign;
    const product = outer.product * Math.max(max === Infinity ? min : max, 1);
    if (product > MAX_REPEATS) return this.#element(element, { ...outer, weight }) + (min > 0 ? '+' : '*');
    const count = min === max ? min : `${min},${max === Infinity ? '' : max}`;
    return `${this.#element(element, { product, weight })}{${count}}`;
  }

  #class({ elements, negate }: AST.ClassRangesCharacterClass, { weight }: Repeats): string {
    if (negate || elements.some((each) => each.type === 'CharacterSet' && each.negate)) this.#halves += weight;
    if (negate && elements.length === 0) return ANY;
    if (negate) this.#needsOneCase();
    // Go's `\S` is the wider one, so its opposite would be too narrow.
    if (elements.length === 0 || (negate && elements.some(({ raw }) => raw === '\\S'))) throw new NoEquivalent();
    const parts = elements.map((each, index) => {
      if (each.type === 'CharacterSet') return each.raw === '\\s' ? SPACES : this.#set(each);
      if (each.type === 'Character') {
        const couldJoinRange = each.raw === '-' && index > 0 && index < elements.length - 1;
        return couldJoinRange ? '\\-' : this.#character(each);
      }
      if (each.min.value < 0xd800 && each.max.value > 0xdfff) this.#halves = Infinity;
      return [each.min, each.max].map((end) => (end.raw === '-' ? '\\-' : this.#character(end))).join('-');
    });
    return `[${negate ? '^' : ''}${parts.join('')}]`;
  }

  #set(node: AST.EscapeCharacterSet | AST.UnicodePropertyCharacterSet): string {
    if (node.negate || node.kind === 'property') this.#needsOneCase();
    if (node.kind !== 'property') return node.raw;
    const known = /^(Script|sc)$/.test(node.key) ? SCRIPTS : /^(General_Category|gc)$/.test(node.key) && CATEGORIES;
    if (!known || !known.test(node.value ?? '')) throw new NoEquivalent();
    return `\\${node.negate ? 'P' : 'p'}{${node.value}}`;
  }

  #character({ value, raw }: AST.Character): string {
    if (value > 0x7f) this.#needsOneCase();
    if (value >= 0xd800 && value <= 0xdfff) this.#halves = Infinity;
    const character = String.fromCodePoint(value);
    if (/[\p{L}\p{N}_ ]/u.test(character) || /^\\[tnr]$/.test(raw)) return value < 0x20 ? raw : character;
    if (value <= 0x20 || value >= 0x7f) return `\\x{${value.toString(16).toUpperCase()}}`;
    return raw === character && !/[\\[{]/.test(character) ? character : `\\${character}`;
  }

  /** The two languages agree on ignoring case only for ASCII letters that are named outright. */
  #needsOneCase(): void {
    if (this.#pattern.ignoreCase) throw new NoEquivalent();
  }
}
