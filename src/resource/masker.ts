import type { Logger } from 'pino';
import { MASK, maskedLogger } from './masked-logger.ts';

/** Shorter values, such as `1` or `on`, would blank out ordinary text and hide nothing. */
const MIN_LENGTH = 4;

/** Hides the Secret values that one run has seen. They are decoded only if the run has text to show. */
export class Masker {
  readonly #values = new Set<string>();
  #encoded: string[] = [];
  /** Too long for any text so far. A CA bundle never fits in one, and takes milliseconds to spell out. */
  #unspelled: string[] = [];
  #longestFirst: string[] | undefined = [];

  add(value: string): void {
    this.#unspelled.push(value);
  }

  /** Each form in which a value can turn up in text. */
  #spellOut(value: string): void {
    const quoted = JSON.stringify(value).slice(1, -1);
    for (const form of [value, value.trim(), quoted, encodeURIComponent(value.toWellFormed())]) {
      if (form.length >= MIN_LENGTH) this.#values.add(form);
    }
    this.#longestFirst = undefined;
  }

  addSecret(secret: object): void {
    const { data, stringData } = secret as Partial<Record<'data' | 'stringData', Record<string, unknown> | null>>;
    for (const value of Object.values(stringData ?? {})) if (typeof value === 'string') this.add(value);
    // Kubernetes puts the namespace's name beside a token, and messages need that name.
    const isToken = 'type' in secret && secret.type === 'kubernetes.io/service-account-token';
    for (const [key, value] of Object.entries(data ?? {})) {
      if (typeof value === 'string' && !(isToken && key === 'namespace')) this.#encoded.push(value);
    }
  }

  text(text: string): string {
    if (!text) return text;
    for (const encoded of this.#encoded.splice(0)) {
      this.add(encoded);
      this.add(Buffer.from(encoded, 'base64').toString());
    }
    for (const value of this.#unspelled.splice(0)) {
      if (value.trim().length <= text.length) this.#spellOut(value);
      else this.#unspelled.push(value);
    }
    this.#longestFirst ??= [...this.#values].toSorted((a, b) => b.length - a.length);
    return this.#longestFirst.reduce((masked, value) => masked.replaceAll(value, MASK), text);
  }

  get empty(): boolean {
    return this.#values.size + this.#encoded.length + this.#unspelled.length === 0;
  }

  /** A child of any Pino logger whose lines pass through this masker. */
  logger(parent: Logger, bindings: object): Logger {
    return maskedLogger(parent, bindings, this);
  }
}
