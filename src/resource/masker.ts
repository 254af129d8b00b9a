import type { Bindings, ChildLoggerOptions, Logger, LoggerOptions } from 'pino';
import { isRecord } from './object.ts';

/** Shorter values, such as `1` or `on`, would blank out ordinary text and hide nothing. */
const MIN_LENGTH = 4;
const MAX_DEPTH = 8;
const MASK = '***';
const MASKER = Symbol('masker');

type Masked = { [MASKER]: Masker };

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

  /** A child logger whose lines pass through this masker, provided that its root was made with `maskingHooks`. */
  logger(parent: Logger, bindings: object): Logger {
    const logger = parent.child(bindings);
    // Bindings do not pass through the hooks.
    const child = function (this: Logger & Masked, more: Bindings, options?: ChildLoggerOptions): Logger {
      // oxlint-disable-next-line typescript/unbound-method -- it is called on the logger that gets the child
      return (parent.child<never>).call(this, this[MASKER].value(more) as Bindings, options);
    };
    return Object.assign(logger, { [MASKER]: this, child });
  }

  value(value: unknown, within: readonly object[] = []): unknown {
    if (typeof value === 'string') return this.text(value);
    if (typeof value !== 'object' || value === null || value instanceof Date) return value;
    // An HTTP client's error holds its sockets, whose cycles would multiply the work at every level.
    if (within.length > MAX_DEPTH || within.includes(value) || ArrayBuffer.isView(value)) return MASK;
    const path = [...within, value];
    // A URL, for one, has no fields and is logged as what this returns.
    if (!(value instanceof Error) && 'toJSON' in value && typeof value.toJSON === 'function')
      return this.value(value.toJSON(), path);
    if (Array.isArray(value)) return value.map((item) => this.value(item, path));
    const fields = Object.entries(value).map(([key, field]) => [key, this.value(field, path)]);
    if (!(value instanceof Error)) return isRecord(value) && fields.length > 0 ? Object.fromEntries(fields) : value;
    const error = new Error(this.text(value.message), value.cause ? { cause: this.value(value.cause, path) } : {});
    return Object.assign(error, Object.fromEntries(fields), { stack: this.text(value.stack ?? '') });
  }
}

export const maskingHooks: LoggerOptions['hooks'] = {
  logMethod(args, method) {
    const masker = (this as Logger & Partial<Masked>)[MASKER];
    method.apply(this, masker ? (masker.value(args) as typeof args) : args);
  },
};
