import { type OutboundRequest, ReconcileError } from 'evenkeel';
import { z } from 'zod';
import { sameDomain, withFinalDot } from '../names.ts';
import { exchange, type Reply, unreachable } from './exchange.ts';
import type { Login, Session } from './keystone.ts';

const zoneSchema = z.object({
  id: z.string().min(1),
  name: z.string().min(1),
  type: z.string().default('PRIMARY'),
  status: z.string(),
  action: z.string().nullish(),
  serial: z.number().nullish(),
  ttl: z.number().nullish(),
  email: z.string().nullish(),
  description: z.string().nullish(),
  project_id: z.string().nullish(),
  /** Whether the zone's project has shared it with others. Designate 15 has no such field. */
  shared: z.boolean().nullish(),
});
const recordSetSchema = z.object({
  id: z.string().min(1),
  name: z.string().min(1),
  type: z.string(),
  action: z.string().nullish(),
});
const pageSchema = z.object({
  links: z.object({ next: z.string().nullish() }).optional(),
  metadata: z.object({ total_count: z.number().optional() }).optional(),
});
const zonesSchema = z.object({ zones: z.array(zoneSchema) }).transform(({ zones }) => zones);
const recordSetsSchema = z.object({ recordsets: z.array(recordSetSchema) }).transform(({ recordsets }) => recordsets);
const faultSchema = z
  .object({
    type: z.string().optional(),
    message: z.string().optional(),
    errors: z.object({ errors: z.array(z.object({ message: z.string() })) }).optional(),
  })
  .catch({});

/** A zone in Designate, as opposed to a Zone in Kubernetes. */
export interface DnsZone extends z.output<typeof zoneSchema> {
  /** The zone is another project's, which has shared it with this one. */
  isForeign?: boolean;
}

export type DnsRecordSet = z.output<typeof recordSetSchema>;

export interface ZoneFields {
  ttl?: number | undefined;
  email?: string | undefined;
  description?: string | undefined;
}

export interface Listing {
  zones: DnsZone[];
  /** Whether the project's own zones add up to Designate's own count. If not, one that is missing here may well exist. */
  complete: boolean;
}

interface Caller {
  signal?: AbortSignal;
  mask?: (secret: string) => void;
}

interface Answer extends Reply {
  /** Designate's name for what went wrong. */
  fault: string | undefined;
  error: () => ReconcileError;
}

type Method = NonNullable<OutboundRequest['method']>;

const MAX_QUOTED_LENGTH = 200;

/** Designate's zones in one scope, for one run. Every failure is a `ReconcileError` that is safe to show. */
export class ZoneApi {
  readonly scope: string;
  readonly #projectId: string;
  readonly #session: Session;
  readonly #caller: Caller;

  static async open(session: Session, caller: Caller = {}): Promise<ZoneApi> {
    caller.mask?.(session.cloud.secret);
    return new ZoneApi(session, await session.login(), caller);
  }

  private constructor(session: Session, { scope, projectId }: Login, caller: Caller) {
    this.scope = scope;
    this.#projectId = projectId;
    this.#session = session;
    this.#caller = caller;
  }

  /** The project's own zones, and those that other projects have shared with it. */
  async list(filter: Record<string, string> = {}): Promise<Listing> {
    const { items, count } = await this.#readPages('', zonesSchema, filter);
    const zones = items.map((zone) => this.#withOwner(zone));
    // Designate leaves shared zones out of its count.
    const complete = zones.filter(({ isForeign }) => !isForeign).length === count;
    return { zones: zones.filter((zone) => !isCatalog(zone)), complete };
  }

  /** The project's own zone of that domain, or else one that is shared with it. */
  async find(domain: string): Promise<DnsZone | undefined> {
    const { zones } = await this.list({ name: withFinalDot(domain) });
    // The query treats * as a wildcard.
    const named = zones.filter(({ name }) => sameDomain(name, domain));
    return named.find(({ isForeign }) => !isForeign) ?? named[0];
  }

  /** Undefined only when Designate itself says that the project has no such zone. Any other 404 is a failure. */
  async get(id: string): Promise<DnsZone | undefined> {
    const answer = await this.#send('GET', pathOf(id));
    const zone = isGone(answer) ? undefined : parse(zoneSchema, answer);
    return zone && !isCatalog(zone) ? this.#withOwner(zone) : undefined;
  }

  /** All of a zone's record sets, whichever project made them. It fails if the list may not be whole. */
  async recordSets(zoneId: string): Promise<DnsRecordSet[]> {
    const { items, count } = await this.#readPages(`${pathOf(zoneId)}/recordsets`, recordSetsSchema);
    // Every zone has an SOA record, so an empty list is never the whole.
    if (items.length === 0 || items.length !== count)
      throw unreachable("Designate's list of record sets is not whole.");
    return items;
  }

  /** Undefined when the name is taken, in this project or another. */
  async create(domain: string, fields: ZoneFields): Promise<DnsZone | undefined> {
    const answer = await this.#send('POST', '', { name: withFinalDot(domain), ...fields });
    return answer.status === 409 ? undefined : parse(zoneSchema, answer);
  }

  async update(id: string, fields: ZoneFields): Promise<DnsZone> {
    return parse(zoneSchema, await this.#send('PATCH', pathOf(id), fields));
  }

  /** Starts the deletion. The zone is listed until the name servers have dropped it. */
  async delete(id: string): Promise<void> {
    const answer = await this.#send('DELETE', pathOf(id));
    if (answer.status >= 300 && !isGone(answer)) throw answer.error();
  }

  #withOwner(zone: DnsZone): DnsZone {
    return zone.project_id && zone.project_id !== this.#projectId ? { ...zone, isForeign: true } : zone;
  }

  /** Gives each item once, and Designate's own count of them. */
  async #readPages<Item extends { id: string }>(
    path: string,
    itemsSchema: z.ZodType<Item[]>,
    filter: Record<string, string> = {},
  ): Promise<{ items: Item[]; count: number | undefined }> {
    const items = new Map<string, Item>();
    const markers = new Set<string>();
    const query = new URLSearchParams({ limit: 'max', ...filter });
    for (;;) {
      const answer = await this.#send('GET', `${path}?${query.toString()}`);
      for (const item of parse(itemsSchema, answer)) items.set(item.id, item);
      const { links, metadata } = parse(pageSchema, answer);
      if (!links?.next) return { items: [...items.values()], count: metadata?.total_count };
      // The link's host is whatever the request's Host header or a proxy said.
      const marker = URL.parse(links.next, 'https://designate.invalid')?.searchParams.get('marker');
      if (!marker || markers.has(marker)) throw unreachable("Designate's link to the next page leads nowhere.");
      markers.add(marker);
      query.set('marker', marker);
    }
  }

  async #send(method: Method, path: string, body?: object, isRetry = false): Promise<Answer> {
    const { token, endpoint, scope } = await this.#session.login();
    this.#caller.mask?.(token);
    if (scope !== this.scope) {
      throw new ReconcileError({ reason: 'ScopeChanged', message: `A new login gave scope ${scope}.` });
    }
    const { allow, cloud } = this.#session;
    const request = { method, allow, tls: cloud.tls, signal: this.#caller.signal, headers: { 'x-auth-token': token } };
    const reply = await exchange(`${endpoint}/zones${path}`, request, body);
    if (reply.status === 401 && !isRetry) {
      this.#session.forget(token);
      return this.#send(method, path, body, true);
    }
    const { type, message, errors } = reply.status < 300 ? {} : faultSchema.parse(reply.json);
    const error = (): ReconcileError => {
      const detail = [type, message ?? errors?.errors[0]?.message].filter(Boolean).join(': ');
      const quoted = detail.replaceAll(token, '***').slice(0, MAX_QUOTED_LENGTH);
      return new ReconcileError({
        reason: reasonFor(method, reply.status, type),
        message: `Designate answered ${reply.status} to ${method}${quoted && ` (${quoted})`}.`,
      });
    };
    return { ...reply, fault: type, error };
  }
}

function pathOf(id: string): string {
  return `/${encodeURIComponent(id)}`;
}

/** A catalog zone tells name servers which zones a pool has. It belongs to no project, though admins see it in theirs. */
function isCatalog({ type }: DnsZone): boolean {
  return type === 'CATALOG';
}

function isGone({ status, fault }: Answer): boolean {
  return status === 404 && fault === 'zone_not_found';
}

function parse<Schema extends z.ZodType>(schema: Schema, answer: Answer): z.output<Schema> {
  if (answer.status >= 300) throw answer.error();
  const parsed = schema.safeParse(answer.json);
  if (!parsed.success) throw unreachable(`Designate answered ${answer.status} with a body that is not as expected.`);
  return parsed.data;
}

function reasonFor(method: Method, status: number, fault: string | undefined): string {
  if (fault === 'illegal_child' || fault === 'illegal_parent') return 'Rejected';
  if (status === 400 && method !== 'GET') return 'Rejected';
  if (status === 401) return 'AuthenticationFailed';
  if (status === 403) return 'Forbidden';
  return status === 413 ? 'QuotaExceeded' : 'Unreachable';
}
