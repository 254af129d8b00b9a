import { type KubeClient, type Page, PAGE_BYTES } from '../../../kube/client.ts';
import type { Stamp } from '../../../queue/records.ts';
import type { Kind } from '../../../model/resource/kind.ts';
import { type KubeObject, type ObjectName } from '../../../model/resource/object.ts';
import { type Freshness, type Moment, tick } from './shared-replies.ts';

/** With fewer objects due in a namespace, each is read by itself. */
const LEAST_DUE = 24;
/** An object in a list costs the API server about a tenth of a get, so lists may bring this many for each that is due. */
const LISTED_PER_DUE = 6;
/** Runs wait for the first page, and an API server on an older etcd serves only the later ones from its cache. */
const FIRST_PAGE = 128;
/** Runs in a row that a list was too old for, before a new one is worth it. */
const MISSES = 8;
/** Of reply text, for the objects of all namespaces that have been listed and not asked for yet. */
const MAX_BYTES = 12 * 1024 * 1024;
/** How long a listing is kept after the last run began. While many are still due, the handlers may merely be slow. */
const IDLE_MS = { drained: 3000, deep: 60_000 };

/** One list of a namespace. All its pages show the same moment, however late they are fetched. */
interface Listing {
  readonly sentAt: Moment;
  /** `undefined` once there are no more. */
  source: AsyncIterator<Page> | undefined;
  /** The most objects that have been due at once. A backlog may still be filling when its first run begins. */
  mostDue: number;
  fetching: Promise<void> | undefined;
  readonly pages: { objects: Map<string, KubeObject>; bytes: number }[];
  /** Objects come in the order of their names. */
  lastName: string;
  /** When its first page arrived, by which time everything in it had been stored. */
  arrivedAt: number;
  /** What this worker has written since, which the pages would not show. */
  readonly written: Set<string>;
}

/** What is known of one namespace while it has a backlog. */
interface Backlog {
  listing: Listing | undefined;
  /** How many objects it has, if a list has said so. */
  size: number;
  /** Grows by `LISTED_PER_DUE` with each run, and shrinks by one with each object listed. */
  credit: number;
  misses: number;
  idle: NodeJS.Timeout | undefined;
}

/** Reads the objects of a deep backlog by the page, where one request serves hundreds of runs. */
export class DuePages {
  readonly #kube: KubeClient;
  readonly #kind: Kind;
  readonly #now: () => Stamp;
  /** By namespace. */
  readonly #backlogs = new Map<string | undefined, Backlog>();
  /** What a page that is on its way is taken to weigh: as much as the last one. */
  #pageBytes = PAGE_BYTES;

  constructor(kube: KubeClient, kind: Kind, now: () => Stamp) {
    this.#kube = kube;
    this.#kind = kind;
    this.#now = now;
  }

  /** `due` more objects wait behind this one. Gives `undefined` if the object must be read by itself. */
  async take({ name, namespace }: ObjectName, due: number, freshness: Freshness): Promise<KubeObject | undefined> {
    const backlog = this.#backlogs.get(namespace) ?? (due < LEAST_DUE ? undefined : this.#open(namespace));
    if (!backlog) return undefined;
    clearTimeout(backlog.idle);
    backlog.idle = setTimeout(() => this.#rest(namespace), due < LEAST_DUE ? IDLE_MS.drained : IDLE_MS.deep).unref();
    backlog.credit = Math.min(0, backlog.credit + LISTED_PER_DUE);
    const isFresh = backlog.listing !== undefined && freshness.allows(backlog.listing.sentAt);
    backlog.misses = isFresh ? 0 : backlog.misses + 1;
    if (!isFresh) {
      const isWorthIt = due >= LEAST_DUE && backlog.size <= LISTED_PER_DUE * due && backlog.credit === 0;
      if (!isWorthIt || (backlog.listing && backlog.misses < MISSES) || !this.#hasRoom(backlog)) return undefined;
      backlog.listing = this.#list(namespace);
    }

    const listing = backlog.listing!;
    listing.mostDue = Math.max(listing.mostDue, due);
    const isWorthAPage = (): boolean =>
      listing.arrivedAt === 0 || backlog.size <= LISTED_PER_DUE * (listing.mostDue + FIRST_PAGE);
    while (listing.source && listing.lastName < name && isWorthAPage() && (listing.fetching ?? this.#hasRoom(backlog)))
      await (listing.fetching ??= this.#fetch(backlog, listing));
    const page = listing.pages.find(({ objects }) => objects.has(name));
    const object = page?.objects.get(name);
    page?.objects.delete(name);
    if (page?.objects.size === 0) listing.pages.splice(listing.pages.indexOf(page), 1);
    if (!object || listing.written.has(name)) return undefined;
    freshness.raise({ tick: listing.arrivedAt });
    return object;
  }

  noteWrite({ name, namespace }: ObjectName): void {
    this.#backlogs.get(namespace)?.listing?.written.add(name);
  }

  clear(): void {
    for (const { idle } of this.#backlogs.values()) clearTimeout(idle);
    this.#backlogs.clear();
  }

  #open(namespace: string | undefined): Backlog {
    const backlog = { listing: undefined, size: 0, credit: 0, misses: 0, idle: undefined };
    this.#backlogs.set(namespace, backlog);
    return backlog;
  }

  /** Gives the pages' memory back. A debt stays, or each of a row of slow runs would list the namespace anew. */
  #rest(namespace: string | undefined): void {
    const backlog = this.#backlogs.get(namespace)!;
    backlog.listing = undefined;
    if (backlog.credit === 0) this.#backlogs.delete(namespace);
  }

  #list(namespace: string | undefined): Listing {
    return {
      sentAt: { stamp: this.#now(), tick: tick() },
      source: this.#kube.pages(this.#kind, { namespace, within: this.#kind.selector }, FIRST_PAGE),
      mostDue: 0,
      fetching: undefined,
      pages: [],
      lastName: '',
      arrivedAt: 0,
      written: new Set(),
    };
  }

  async #fetch(backlog: Backlog, listing: Listing): Promise<void> {
    // After any failure, such as the end of the list's life at the next compaction, each run reads for itself and reports its own.
    const page = await listing.source!.next().then(
      ({ value }) => value as Page | undefined,
      () => void (listing.sentAt.stamp = -1),
    );
    listing.fetching = undefined;
    // The API server does not count what remains of a selection, so a further page is taken to be as long as this one.
    const { items = [], remaining = page?.continues ? items.length : 0, bytes = 0 } = page ?? {};
    if (listing.arrivedAt === 0) {
      listing.arrivedAt = tick();
      backlog.size = items.length + remaining;
    }
    if (!page?.continues) listing.source = undefined;
    backlog.credit -= items.length;
    listing.lastName = items.at(-1)?.metadata.name ?? listing.lastName;
    listing.pages.push({ objects: new Map(items.map((object) => [object.metadata.name, object])), bytes });
    if (bytes > 0) this.#pageBytes = bytes;
    // The oldest pages go first.
    while (this.#bytesHeld() > MAX_BYTES && listing.pages.length > 1) listing.pages.shift();
  }

  /** A namespace can make room among its own pages, and not among those of others. */
  #hasRoom(backlog: Backlog): boolean {
    return this.#bytesHeld(backlog) < MAX_BYTES;
  }

  #bytesHeld(except?: Backlog): number {
    let sum = 0;
    for (const backlog of this.#backlogs.values()) {
      if (backlog === except || !backlog.listing) continue;
      const { pages, fetching } = backlog.listing;
      sum += pages.reduce((held, { bytes }) => held + bytes, fetching ? this.#pageBytes : 0);
    }
    return sum;
  }
}
