import type { Correction } from '../../queue/records.ts';
import type { ObjectRecord } from '../../queue/views.ts';
import { parseListTopic } from '../../queue/topics.ts';
import { digest } from '../../model/resource/digest.ts';
import type { EventHandler } from './event-handler.ts';
import { Snapshot } from './snapshot.ts';

/** Which objects a resync queues, from the fewest up. `verify` also makes each run read its children again. */
export const EXTENTS = ['differences', 'all', 'verify'] as const;
export type Extent = (typeof EXTENTS)[number];

const PAGE = 200;

/**
 * One pass over a controller's objects, for when changes may have been missed. It compares what the queue has on record
 * for each object with what the reflectors hold, and queues those for which anything differs.
 */
export class Resync implements AsyncIterable<Correction[] | 'later'> {
  extent: Extent;
  readonly #handler: EventHandler;
  readonly #codeVersion: string;
  readonly #snapshot: Snapshot;
  /** By owner, the refs of its children when the pass began. */
  readonly #children = new Map<string, string[]>();

  constructor(handler: EventHandler, codeVersion: string, extent: Extent) {
    this.#handler = handler;
    this.#codeVersion = codeVersion;
    this.extent = extent;
    this.#snapshot = new Snapshot(handler.reflectors);
    for (const [{ kind, objects }, { owned }] of handler.relations) {
      for (const [key, child] of owned ? objects : []) {
        const [owner, ref] = [handler.ownerOf(child), `${kind.id}/${key}`];
        if (owner !== undefined && !this.#children.get(owner)?.push(ref)) this.#children.set(owner, [ref]);
      }
    }
  }

  /** Pages of corrections, each of which must be sent before the next is asked for. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Correction[] | 'later'> {
    const { queue, reflectors } = this.#handler;
    const watches = digest(
      reflectors
        .map(({ name, basis }) => `${name} ${basis}`)
        .toSorted()
        .join(),
    );
    // A kind that has come or gone changes what `ctx.serves` says, which no record shows.
    if ((await queue.beginResync()) !== watches && this.extent === 'differences') this.extent = 'all';
    const running = new Map<string, number>();
    for await (const keys of this.#keys()) yield* this.#compare(keys, running);
    // Otherwise Redis has a record of each object that holds our finalizer, and those have been compared.
    for await (const keys of this.extent === 'differences' ? [] : this.#handler.strays()) {
      if (keys === 'later' || keys.length === 0) yield keys as 'later' | [];
      else yield* this.#compare(keys, running);
    }
    // What a run has seen is on record only when it ends.
    while (running.size > 0) {
      yield 'later';
      yield* this.#compare([...running.keys()], running);
    }
    await queue.endResync(watches);
  }

  /** Those whose status is behind their spec come first, and those that were deleted or left the selection unseen come last. */
  async *#keys(): AsyncGenerator<string[]> {
    const handler = this.#handler;
    const objects = handler.primaryReflectors.flatMap((reflector) => [...reflector.objects]);
    for (const behind of [true, false]) {
      yield objects.flatMap(([key, { unobserved }]) => ((unobserved === 'behind') === behind ? key : []));
    }
    for await (const results of handler.queue.inspect.results()) {
      yield [...results.keys()].filter((key) => {
        const reflector = handler.primaryReflectorOf(key);
        return reflector && reflector.basis !== 'failure' && !reflector.objects.has(key);
      });
    }
  }

  /**
   * `running` has the keys that cannot be compared yet, each with the start of the run that is waited for. An object that
   * runs back to back is never idle, so it is compared during its next run.
   */
  async *#compare(keys: readonly string[], running: Map<string, number>): AsyncGenerator<Correction[]> {
    for (let start = 0; start < keys.length; start += PAGE) {
      const page = keys.slice(start, start + PAGE);
      const records = await Promise.all(page.map((key) => this.#handler.queue.inspect.recordOf(key)));
      yield page.flatMap((key, index) => {
        const record = records[index]!;
        const { runningSince } = record;
        if (runningSince && this.extent === 'differences' && runningSince === (running.get(key) ?? runningSince)) {
          running.set(key, runningSince);
          return [];
        }
        running.delete(key);
        return this.#correctionOf(key, record) ?? [];
      });
    }
  }

  #correctionOf(key: string, record: ObjectRecord): Correction | undefined {
    const { last, delivered, observed } = record;
    const object = this.#handler.fingerprintOf(key);
    const ownRef = `${this.#handler.controller.resource.id}/${key}`;
    const children = this.#childrenOf(key, record);
    const outdated = [...observed.known.keys()].filter((ref) => ref !== ownRef && !this.#stands(ref, record));
    const isUnseen = (ref: string, version: string): boolean => observed.known.get(ref)?.version !== version;

    const objectDiffers = !object || (delivered !== object.version && isUnseen(ownRef, object.version));
    const childDiffers =
      Object.entries(children).some(([ref, version]) => !version || isUnseen(ref, version)) ||
      outdated.some((ref) => observed.known.get(ref)!.applied);
    const readDiffers = observed.topics.entries().some(([topic, listed]) => {
      const list = parseListTopic(topic);
      if (!list) return topic !== ownRef && !this.#stands(topic, record);
      const memberDiffers = outdated.some((ref) => ref.startsWith(`${list.kind}/`));
      return memberDiffers || !this.#snapshot.listStands(topic, listed, observed.known);
    });
    const missed = objectDiffers || childDiffers || readDiffers;

    let run: Correction['run'];
    if (last ? missed : object?.unobserved === 'behind') run = 'missed';
    else if (!last && object?.unobserved === 'never') run = 'new';
    // Workers would find what other code ran last by themselves, but there may be none until there is demand.
    else if (last?.version !== this.#codeVersion || this.extent !== 'differences') run = 'rest';
    else if (Object.keys(children).length === 0) return undefined;
    return { key, version: object?.version, children, outdated, run, verify: this.extent === 'verify' };
  }

  /** The entries that are wrong in the record of the object's children. */
  #childrenOf(key: string, { observed }: ObjectRecord): Correction['children'] {
    const wrong: Correction['children'] = {};
    for (const ref of new Set([...(this.#children.get(key) ?? []), ...observed.children.keys()])) {
      const child = this.#snapshot.find(ref);
      if (child === undefined) continue;
      const version = child && this.#handler.ownerOf(child) === key ? child.version : undefined;
      if (version !== observed.children.get(ref)) wrong[ref] = version ?? false;
    }
    return wrong;
  }

  /** Whether an object is as the last run knew it, or as an event that has been judged since left it. */
  #stands(ref: string, { observed }: ObjectRecord): boolean {
    const object = this.#snapshot.find(ref);
    if (object === undefined) return true;
    const version = object?.version;
    return observed.known.get(ref)?.version === version || (object !== null && observed.children.get(ref) === version);
  }
}
