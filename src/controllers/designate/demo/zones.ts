import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { domainProblem, emailProblem } from '../names.ts';
import { check, Fault } from './fault.ts';

const POOL_ID = '794ccc2c-d751-44fe-b57f-8894c9f5c842';

const fields = z
  .object({
    ttl: z.int32().min(0),
    email: z.string().refine((email) => !emailProblem(email), 'Email is invalid'),
    description: z.string().max(160).nullable(),
    masters: z.array(z.string().transform((master) => master.replace(/^([^:]+):53$/, '$1'))),
  })
  .partial();
const changeSchema = z.strictObject(fields.shape);
const newZoneSchema = fields
  .extend({
    name: z.string().refine((name) => name.endsWith('.') && !domainProblem(name), 'Domain is invalid'),
    type: z.enum(['PRIMARY', 'SECONDARY']).default('PRIMARY'),
  })
  .refine(({ type, email }) => type === 'SECONDARY' || email, "'email' is a required property")
  .refine(({ type, masters = [] }) => (type === 'SECONDARY') === masters.length > 0, "'masters' does not fit the type")
  .refine(({ type, email, ttl }) => type === 'PRIMARY' || (email ?? ttl) === undefined, 'Its masters set these');

export interface StoredZone extends z.output<typeof newZoneSchema> {
  id: string;
  project_id: string;
  pool_id: string;
  serial: number;
  status: 'PENDING' | 'ACTIVE';
  action: 'CREATE' | 'UPDATE' | 'DELETE' | 'NONE';
  created_at: string;
  shared: boolean;
}

/** Designate's rules for zones, in memory. A change is `PENDING` for a moment, as if name servers were taking it up. */
export class SimulatedZones {
  /** The most zones that a project may have. One that is not here has no limit. */
  readonly quotas = new Map<string, number>();
  readonly #byId = new Map<string, StoredZone>();
  /** By zone ID, the projects that the zone is shared with. */
  readonly #shares = new Map<string, string[]>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #pendingMs: number;

  constructor(pendingMs: number) {
    this.#pendingMs = pendingMs;
  }

  /** The project's own zones. */
  list(projectId: string): StoredZone[] {
    return this.visibleTo(projectId).filter((zone) => zone.project_id === projectId);
  }

  /** The project's own zones, and those that are shared with it. */
  visibleTo(projectId: string): StoredZone[] {
    return [...this.#byId.values()].filter((zone) => this.#canSee(projectId, zone));
  }

  get(projectId: string, id: string): StoredZone {
    if (!z.guid().safeParse(id).success) throw new Fault(400, 'invalid_uuid', 'Invalid UUID');
    const zone = this.#byId.get(id);
    if (!zone || !this.#canSee(projectId, zone)) throw new Fault(404, 'zone_not_found', 'Could not find Zone');
    return zone;
  }

  /** Adds an `ACTIVE` zone without looking at the others. */
  seed(projectId: string, body: unknown): StoredZone {
    const zone = newZone(projectId, body);
    this.#byId.set(zone.id, zone);
    return zone;
  }

  create(projectId: string, body: unknown): StoredZone {
    const zone = newZone(projectId, body);
    if (this.list(projectId).length >= (this.quotas.get(projectId) ?? Infinity)) {
      throw new Fault(413, 'over_quota', 'Quota exceeded for zones.');
    }
    for (const other of this.#byId.values()) {
      if (other.name.toLowerCase() === zone.name.toLowerCase())
        throw new Fault(409, 'duplicate_zone', 'Duplicate Zone');
      if (other.project_id === projectId) continue;
      if (isBelow(zone, other)) throw new Fault(403, 'illegal_child', "Another project's zone is above it");
      if (isBelow(other, zone)) throw new Fault(403, 'illegal_parent', "Another project's zone is below it");
    }
    this.#byId.set(zone.id, zone);
    return this.#begin(zone, 'CREATE');
  }

  update(projectId: string, id: string, body: unknown): StoredZone {
    const zone = this.#own(projectId, id);
    if (zone.action === 'DELETE') throw new Fault(400, 'bad_request', 'The zone is being deleted');
    const changes = check(changeSchema, body);
    if (zone.type === 'SECONDARY' && ('ttl' in changes || 'email' in changes)) {
      throw new Fault(400, 'invalid_object', 'A SECONDARY zone takes its TTL and email from its master');
    }
    return this.#begin(
      Object.assign(zone, changes, { serial: zone.serial + Number(zone.type === 'PRIMARY') }),
      'UPDATE',
    );
  }

  delete(projectId: string, id: string): StoredZone {
    const zone = this.#own(projectId, id);
    if (zone.shared) throw new Fault(400, 'zone_is_shared', 'Remove its shares first');
    if (this.list(projectId).some((other) => isBelow(other, zone))) {
      throw new Fault(400, 'zone_has_sub_zone', 'Delete its sub-zones first');
    }
    return this.#begin(zone, 'DELETE');
  }

  /** Designate has shares only in releases after 15. */
  share(projectId: string, id: string, body: unknown): object {
    const share = check(z.object({ target_project_id: z.string() }), body);
    this.#own(projectId, id).shared = true;
    this.#shares.set(id, [...(this.#shares.get(id) ?? []), share.target_project_id]);
    return share;
  }

  /** What any change to one of its record sets does to a zone. */
  touch(zone: StoredZone): void {
    if (zone.action === 'DELETE') throw new Fault(400, 'bad_request', 'The zone is being deleted');
    this.#begin(zone, 'UPDATE').serial++;
  }

  /** The zone below this one that a name belongs to, if there is one. */
  childWith(parent: StoredZone, name: string): StoredZone | undefined {
    return this.#byId.values().find((zone) => isBelow(zone, parent) && `.${name}`.endsWith(`.${zone.name}`));
  }

  #canSee(projectId: string, zone: StoredZone): boolean {
    return zone.project_id === projectId || (this.#shares.get(zone.id)?.includes(projectId) ?? false);
  }

  #own(projectId: string, id: string): StoredZone {
    const zone = this.get(projectId, id);
    if (zone.project_id !== projectId) throw new Fault(403, 'forbidden', 'The zone belongs to another project');
    return zone;
  }

  #begin(zone: StoredZone, action: StoredZone['action']): StoredZone {
    clearTimeout(this.#timers.get(zone.id));
    const finish = (): void => {
      this.#timers.delete(zone.id);
      if (action === 'DELETE') this.#byId.delete(zone.id);
      else Object.assign(zone, { status: 'ACTIVE', action: 'NONE' });
    };
    this.#timers.set(zone.id, setTimeout(finish, this.#pendingMs).unref());
    return Object.assign(zone, { status: 'PENDING', action });
  }
}

function newZone(projectId: string, body: unknown): StoredZone {
  return {
    id: randomUUID(),
    project_id: projectId,
    pool_id: POOL_ID,
    ttl: 3600,
    email: 'hostmaster@example.com',
    description: null,
    masters: [],
    ...check(newZoneSchema, body),
    serial: Math.floor(Date.now() / 1000),
    status: 'ACTIVE',
    action: 'NONE',
    created_at: new Date().toISOString(),
    shared: false,
  };
}

function isBelow(child: StoredZone, parent: StoredZone): boolean {
  return child.name.toLowerCase().endsWith(`.${parent.name.toLowerCase()}`);
}
