import { z } from 'zod';
import { sameDomain } from '../names.ts';
import { type DesignateClient, ifGone, pathOf } from './client.ts';
import { unreachable } from './exchange.ts';

const recordSetSchema = z.object({
  id: z.string().min(1),
  name: z.string().min(1),
  type: z.string(),
  records: z.array(z.string()),
  ttl: z.number().nullish(),
  description: z.string().nullish(),
  status: z.string(),
  action: z.string().nullish(),
});
const recordSetsSchema = z.object({ recordsets: z.array(recordSetSchema) }).transform(({ recordsets }) => recordsets);

/** A record set in Designate, as opposed to a RecordSet in Kubernetes. */
export type DnsRecordSet = z.output<typeof recordSetSchema>;

/** What can be changed in a record set. With a null TTL it has its zone's. */
export interface RecordSetFields {
  records: string[];
  ttl: number | null;
  description: string;
}

/** Designate's record sets in one scope, for one run. */
export class RecordSetApi {
  readonly #client: DesignateClient;

  constructor(client: DesignateClient) {
    this.#client = client;
  }

  /** A zone's record sets, whichever project made them. If the zone is changing, some may be missing. */
  async list(zoneId: string): Promise<DnsRecordSet[]> {
    return (await this.#client.readPages(pathOf(zoneId, 'recordsets'), recordSetsSchema)).items;
  }

  /** As `list`, but it fails if the list may not be whole. */
  async listWhole(zoneId: string): Promise<DnsRecordSet[]> {
    const { items, count } = await this.#client.readPages(pathOf(zoneId, 'recordsets'), recordSetsSchema);
    // Every zone has an SOA record, so an empty list is never the whole.
    if (items.length === 0 || items.length !== count)
      throw unreachable("Designate's list of record sets is not whole.");
    return items;
  }

  /** The record sets of one name, of every type. Undefined if the zone is gone. */
  async named(zoneId: string, name: string): Promise<DnsRecordSet[] | undefined> {
    const page = await this.#client.readPages(pathOf(zoneId, 'recordsets'), recordSetsSchema, { name }).catch(ifGone);
    // The query treats * as a wildcard.
    return page?.items.filter((recordSet) => sameDomain(recordSet.name, name));
  }

  /** Undefined when the zone has a record set of that name and type. */
  create(
    zoneId: string,
    recordSet: RecordSetFields & { name: string; type: string },
  ): Promise<DnsRecordSet | undefined> {
    return this.#client.create(pathOf(zoneId, 'recordsets'), recordSetSchema, recordSet);
  }

  update(zoneId: string, id: string, { records, ttl, description }: RecordSetFields): Promise<DnsRecordSet> {
    return this.#client.request('PUT', pathOf(zoneId, 'recordsets', id), recordSetSchema, {
      records,
      ttl,
      description,
    });
  }

  delete(zoneId: string, id: string): Promise<void> {
    return this.#client.delete(pathOf(zoneId, 'recordsets', id));
  }
}
