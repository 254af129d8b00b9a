import { z } from 'zod';
import { sameDomain, withFinalDot } from '../names.ts';
import { type Caller, DesignateClient, ifGone, pathOf } from './client.ts';
import type { Session } from './keystone.ts';
import { RecordSetApi } from './record-set-api.ts';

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
  masters: z.array(z.string()).nullish(),
  pool_id: z.string().nullish(),
  project_id: z.string().nullish(),
  /** Whether the zone's project has shared it with others. Designate 15 has no such field. */
  shared: z.boolean().nullish(),
});
const zonesSchema = z.object({ zones: z.array(zoneSchema) }).transform(({ zones }) => zones);
const nameServersSchema = z.object({ nameservers: z.array(z.object({ hostname: z.string() })) });

/** A zone in Designate, as opposed to a Zone in Kubernetes. */
export interface DnsZone extends z.output<typeof zoneSchema> {
  /** The zone is another project's, which has shared it with this one. */
  isForeign?: boolean;
}

export interface ZoneFields {
  ttl?: number | undefined;
  email?: string | undefined;
  description?: string | undefined;
  masters?: string[] | undefined;
}

export interface Listing {
  zones: DnsZone[];
  /** Whether the project's own zones add up to Designate's own count. If not, one that is missing here may well exist. */
  complete: boolean;
}

/** Designate's zones in one scope, for one run. */
export class ZoneApi {
  readonly scope: string;
  readonly recordSets: RecordSetApi;
  readonly #projectId: string;
  readonly #client: DesignateClient;

  static async open(session: Session, caller: Caller = {}): Promise<ZoneApi> {
    caller.mask?.(session.cloud.secret);
    const { scope, projectId } = await session.login();
    return new ZoneApi(new DesignateClient(session, scope, caller), projectId);
  }

  private constructor(client: DesignateClient, projectId: string) {
    this.scope = client.scope;
    this.recordSets = new RecordSetApi(client);
    this.#projectId = projectId;
    this.#client = client;
  }

  /** The project's own zones, and those that other projects have shared with it. */
  async list(filter: Record<string, string> = {}): Promise<Listing> {
    const { items, count } = await this.#client.readPages('', zonesSchema, filter);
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
    const zone = await this.#client.request('GET', pathOf(id), zoneSchema).catch(ifGone);
    return zone && !isCatalog(zone) ? this.#withOwner(zone) : undefined;
  }

  /** The name servers of the zone's pool, in alphabetical order. */
  async nameServers(id: string): Promise<string[]> {
    const { nameservers } = await this.#client.request('GET', pathOf(id, 'nameservers'), nameServersSchema);
    return nameservers.map(({ hostname }) => hostname).toSorted();
  }

  /** Undefined when the name is taken, in this project or another. A zone with masters is a secondary one. */
  create(domain: string, fields: ZoneFields): Promise<DnsZone | undefined> {
    const body = { name: withFinalDot(domain), ...(fields.masters && { type: 'SECONDARY' }), ...fields };
    return this.#client.create('', zoneSchema, body);
  }

  update(id: string, fields: ZoneFields): Promise<DnsZone> {
    return this.#client.request('PATCH', pathOf(id), zoneSchema, fields);
  }

  /** Starts the deletion. The zone is listed until the name servers have dropped it. */
  delete(id: string): Promise<void> {
    return this.#client.delete(pathOf(id));
  }

  #withOwner(zone: DnsZone): DnsZone {
    return zone.project_id && zone.project_id !== this.#projectId ? { ...zone, isForeign: true } : zone;
  }
}

/** A catalog zone tells name servers which zones a pool has. It belongs to no project, though admins see it in theirs. */
function isCatalog({ type }: DnsZone): boolean {
  return type === 'CATALOG';
}
