import { randomUUID } from 'node:crypto';
import { isIPv4, isIPv6 } from 'node:net';
import { z } from 'zod';
import { labelsProblem } from '../names.ts';
import { check, Fault } from './fault.ts';
import type { SimulatedZones, StoredZone } from './zones.ts';

const NAME_SERVER = 'ns1.designate.test.';

const isName = (name = ''): boolean => name.endsWith('.') && !labelsProblem(name);
const isString = (text: string): boolean => text.length <= 255 && /^("([^"]|\\")*"|[^"\s]+)$/.test(text);

/** What Designate asks of a value, which is much stricter about form than a RecordSet is. */
const VALUE_RULES: Record<string, (value: string) => boolean> = {
  A: isIPv4,
  AAAA: isIPv6,
  CNAME: isName,
  NS: isName,
  PTR: isName,
  MX: (value) => /^\d+ \S*\.$/.test(value),
  SRV: (value) => isName(/^\d+ \d+ \d+ (\S+)$/.exec(value)?.[1]),
  SSHFP: (value) => /^[0-4] [0-2] ([\da-f]{10,40}|[\da-f]{64})$/i.test(value),
  CAA: (value) =>
    /^[01] (issue(wild)? [\w-]+(\.[\w-]+)*(; \w+=\w.*)?|iodef (mailto:\S+@\S+|https?:\/\/.*\/.*))$/.test(value),
  TXT: (value) => (value.length > 255 ? value.split(/(?<=") (?=")/) : [value]).every(isString),
};

const fields = z.object({
  records: z.array(z.string()),
  ttl: z.int32().min(0).nullable(),
  description: z.string().max(160).nullable(),
});
const changeSchema = z.strictObject(fields.partial().shape);
const newSchema = fields.partial({ ttl: true, description: true }).extend({
  name: z.string().refine((name) => isName(name.replace(/^\*\./, '')), 'Host name is invalid'),
  type: z.string(),
});

export interface StoredRecordSet extends z.output<typeof newSchema> {
  id: string;
  status: 'PENDING' | 'ACTIVE';
  action: 'CREATE' | 'UPDATE' | 'DELETE' | 'NONE';
}

/** Designate's rules for record sets, in memory. */
export class SimulatedRecordSets {
  /** A zone's entry is made when it is first asked for, and goes with the zone. */
  readonly #byZone = new WeakMap<StoredZone, StoredRecordSet[]>();
  readonly #timers = new WeakMap<StoredRecordSet, NodeJS.Timeout>();
  readonly #zones: SimulatedZones;
  readonly #pendingMs: number;

  constructor(zones: SimulatedZones, pendingMs: number) {
    this.#zones = zones;
    this.#pendingMs = pendingMs;
  }

  list(zone: StoredZone): StoredRecordSet[] {
    const { name, email, serial } = zone;
    const recordSets = this.#byZone.get(zone) ?? [
      stored({
        name,
        type: 'SOA',
        records: [`${NAME_SERVER} ${email?.replace('@', '.')}. ${serial} 3600 600 86400 3600`],
      }),
      stored({ name, type: 'NS', records: [NAME_SERVER] }),
    ];
    this.#byZone.set(zone, recordSets);
    return recordSets;
  }

  nameServers(zone: StoredZone): string[] {
    return this.list(zone).find(({ type }) => type === 'NS')?.records ?? [];
  }

  create(zone: StoredZone, body: unknown): StoredRecordSet {
    const recordSet = stored(check(newSchema, body));
    const { name, type } = recordSet;
    checkValues(recordSet);
    const misplaced = (why: string): Fault => new Fault(400, 'invalid_recordset_location', why);
    if (!`.${name}`.endsWith(`.${zone.name}`)) throw misplaced('The name is not in the zone');
    if (this.#zones.childWith(zone, name)) throw misplaced('RecordSet belongs in a child zone');
    const types = this.list(zone).flatMap((other) =>
      other.name.toLowerCase() === name.toLowerCase() ? other.type : [],
    );
    if (types.length > 0 && [type, ...types].includes('CNAME')) throw misplaced('A CNAME must be alone at its name');
    if (types.includes(type)) throw new Fault(409, 'duplicate_recordset', 'Duplicate RecordSet');
    this.#zones.touch(zone);
    this.list(zone).push(recordSet);
    return this.#begin(recordSet, 'CREATE');
  }

  update(zone: StoredZone, id: string, body: unknown): StoredRecordSet {
    const [recordSet, changes] = [this.#changeable(zone, id), check(changeSchema, body)];
    checkValues({ ...recordSet, ...changes });
    this.#zones.touch(zone);
    return this.#begin(Object.assign(recordSet, changes), 'UPDATE');
  }

  /** It is gone from the list at once, before the name servers have dropped it. */
  delete(zone: StoredZone, id: string): StoredRecordSet {
    const recordSet = this.#changeable(zone, id);
    this.#zones.touch(zone);
    this.#byZone.set(
      zone,
      this.list(zone).filter((other) => other !== recordSet),
    );
    return this.#begin(recordSet, 'DELETE');
  }

  #changeable(zone: StoredZone, id: string): StoredRecordSet {
    const found = this.list(zone).find((recordSet) => recordSet.id === id);
    if (!found) throw new Fault(404, 'recordset_not_found', 'Could not find RecordSet');
    if (found.name === zone.name && ['SOA', 'NS'].includes(found.type)) {
      throw new Fault(400, 'bad_request', 'Designate manages this record set');
    }
    return found;
  }

  #begin(recordSet: StoredRecordSet, action: StoredRecordSet['action']): StoredRecordSet {
    clearTimeout(this.#timers.get(recordSet));
    const finish = (): unknown => Object.assign(recordSet, { status: 'ACTIVE', action: 'NONE' });
    this.#timers.set(recordSet, setTimeout(finish, this.#pendingMs).unref());
    return Object.assign(recordSet, { status: 'PENDING', action });
  }
}

function stored(given: z.output<typeof newSchema>): StoredRecordSet {
  return { id: randomUUID(), ttl: null, description: null, ...given, status: 'ACTIVE', action: 'NONE' };
}

function checkValues({ type, records }: z.output<typeof newSchema>): void {
  const bad = records.find((value) => !VALUE_RULES[type]?.(value));
  if (bad !== undefined) throw new Fault(400, 'invalid_object', `'${bad}' is not a '${type}' Record`);
  if (type === 'CNAME' && records.length > 1) throw new Fault(400, 'bad_request', 'A CNAME has one record');
}
