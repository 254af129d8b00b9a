import { isUtf8 } from 'node:buffer';
import type { Logger } from 'pino';
import { MASK, maskedLogger } from './masked-logger.ts';
import { DONE_REASON } from '../../model/controller/outcome.ts';
import { isRecord } from '../../model/resource/object.ts';
import { fieldsOf } from './secret-fields.ts';
import { type Among, amongUnder, isPublic, withoutCertificates } from './secret-keys.ts';
import { MIN_LENGTH, type Span, ValueFinder } from './value-finder.ts';

/** kubectl keeps a copy of the whole object there, which for a Secret includes its data. */
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** A password, in a URL, in a line of a file, in a field of JSON, is four levels down. */
const MAX_FIELD_DEPTH = 6;
/** JSON.parse quotes a few characters of its input, which are too few to be recognised as a value. */
const JSON_EXCERPT = /(?<=Unexpected token )'.{1,2}', (?:\.{3})?"(.{1,40}?)"(?:\.{3})?(?= is not valid JSON)/gs;
/** How the engine names an object: `Kind.group/namespace/name`, where only Kubernetes' core kinds have no group. */
const OBJECT_REF = new RegExp(
  '(?<![^\\s("])(?:[A-Z][A-Za-z\\d]*\\.[a-z][a-z\\d.-]*(?:/[a-z\\d-]+)?|Namespace|Node|PersistentVolume|' +
    '(?:ConfigMap|Endpoints|Event|LimitRange|PersistentVolumeClaim|Pod|PodTemplate|ReplicationController|' +
    'ResourceQuota|Secret|Service|ServiceAccount)/[a-z\\d-]+)/([a-z\\d](?:[a-z\\d.:-]*[a-z\\d])?)',
  'g',
);
/** How the API server names it again, in the refusal that the engine quotes. */
const QUOTED_NAME = /"([a-z\d.:-]+)" (?:is invalid|is forbidden|not found|already exists)/g;

interface Entry {
  /** The key in the Secret. Undefined for a value that the author asked to hide. */
  key: string | undefined;
  value: string;
  encoding: 'text' | 'base64' | 'manifest';
}

/** Hides the Secret values that one run has seen. They are only noted until the run has text to show. */
export class Masker {
  readonly #entries: Entry[];
  readonly #allowed: Set<string>;
  /** What the first `#prepared` entries come to. */
  #hidden = new Set<string>();
  /** The values whose fields are hidden too. One value can come under several keys, which say different things of them. */
  #opened = new Set<string>();
  #finder: ValueFinder | undefined;
  #prepared = 0;

  /** It begins with what `earlier` has been told. */
  constructor(earlier?: Masker) {
    this.#entries = earlier ? [...earlier.#entries] : [];
    this.#allowed = new Set(earlier && earlier.#allowed);
  }

  /** True while there is nothing to hide. */
  get empty(): boolean {
    return this.#entries.length === 0;
  }

  /** Hides a value, whatever key it came from and whatever `allow` is told. */
  add(value: string): void {
    if (typeof value === 'string') this.#entries.push({ key: undefined, value, encoding: 'text' });
  }

  /** Keeps a value of a Secret, or a field inside one, readable. */
  allow(value: string): void {
    if (typeof value !== 'string' || this.#allowed.has(value.trim())) return;
    this.#allowed.add(value.trim());
    this.#hidden = new Set();
    this.#opened = new Set();
    this.#finder = undefined;
    this.#prepared = 0;
  }

  addSecret(secret: object): void {
    const { data, stringData, metadata } = secret as Record<string, Record<string, unknown> | null | undefined>;
    this.#note(stringData, 'text');
    this.#note(data, 'base64');
    if (isRecord(metadata?.annotations)) this.#note({ [LAST_APPLIED]: metadata.annotations[LAST_APPLIED] }, 'manifest');
  }

  text(text: string): string {
    // Most runs have no other text than the engine's own word for success, and are spared the search.
    if (this.empty || !text || text.length < MIN_LENGTH || text === DONE_REASON) return text;
    while (this.#prepared < this.#entries.length) this.#prepare(this.#entries[this.#prepared++]!);
    if (!this.#finder) return text;
    const spans = [...this.#finder.find(text), ...this.#excerptsIn(text)];
    return spans.length > 0 ? replaced(text, outsideNames(text, spans)) : text;
  }

  /** A child of any Pino logger whose lines pass through this masker. */
  logger(parent: Logger, bindings: object): Logger {
    return maskedLogger(parent, bindings, this);
  }

  #note(values: unknown, encoding: Entry['encoding']): void {
    for (const [key, value] of Object.entries(values ?? {})) {
      if (typeof value === 'string') this.#entries.push({ key, value, encoding });
    }
  }

  #prepare({ key, value, encoding }: Entry): void {
    if (encoding === 'manifest') {
      const { data, stringData } = parsedManifest(value);
      return this.addSecret({ data, stringData });
    }
    const bytes = encoding === 'base64' ? Buffer.from(value, 'base64') : undefined;
    const text = bytes?.toString() ?? value;
    if (key !== undefined && this.#isReadable(key, text)) return;
    // A handler may have put text that is not base64 in `data`, and the API server's refusal could quote it.
    if (bytes) this.#hide(value);
    if (bytes && !isUtf8(bytes)) this.#hide(text);
    else this.#hideWithFields(text, amongUnder(key ?? '', 'anything'), 0);
  }

  #isReadable(key: string, value: string, among?: Among): boolean {
    return this.#allowed.has(value.trim()) || isPublic(key, value, among);
  }

  #hideWithFields(value: string, within: Among, depth: number): void {
    this.#hide(value);
    if (depth === MAX_FIELD_DEPTH || this.#opened.has(within + value)) return;
    this.#opened.add(within + value);
    for (const [key, field, among = 'anything'] of fieldsOf(withoutCertificates(value), within)) {
      if (field.length >= MIN_LENGTH && !this.#isReadable(key, field, among))
        this.#hideWithFields(field, amongUnder(key, among), depth + 1);
    }
  }

  #hide(value: string): void {
    if (this.#hidden.has(value)) return;
    this.#hidden.add(value);
    const finder = (this.#finder ??= new ValueFinder());
    for (const form of new Set([value, value.trim()])) finder.add(form);
  }

  *#excerptsIn(text: string): Generator<Span> {
    for (const { 0: quotation, 1: excerpt, index } of text.matchAll(JSON_EXCERPT)) {
      if (this.#hidden.values().some((value) => value.includes(excerpt!))) yield [index, index + quotation.length];
    }
  }
}

function parsedManifest(text: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(text) };
  } catch {
    return { stringData: { text } };
  }
}

/** Whoever can read the message can read the names of objects, so hiding a name would only give the value away. */
function outsideNames(text: string, spans: Span[]): Span[] {
  const refs = [...text.matchAll(OBJECT_REF)];
  if (refs.length === 0) return spans;
  const names = new Set(refs.map(([, name]) => name));
  const repeated = text.matchAll(QUOTED_NAME).filter(([, name]) => names.has(name));
  const inName = new Uint8Array(text.length);
  for (const { 0: match, index } of [...refs, ...repeated]) inName.fill(1, index, index + match.length);
  return spans.filter(([start, end]) => inName.subarray(start, end).includes(0));
}

function replaced(text: string, spans: Span[]): string {
  let masked = '';
  let copied = -1;
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    if (start > copied) masked += text.slice(Math.max(copied, 0), start) + MASK;
    copied = Math.max(copied, end);
  }
  return masked + text.slice(Math.max(copied, 0));
}
