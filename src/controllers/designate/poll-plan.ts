import { isDeepStrictEqual } from 'node:util';
import { controllerOf, findCondition, type Manifest, timestamp } from 'evenkeel';
import type { DnsZone } from './cloud/zone-api.ts';
import { canonicalDomain, mirrorName } from './names.ts';
import { stampOf } from './records/check.ts';
import {
  DESIGNATE_ANNOTATION,
  type DesignateObject,
  MIRRORED_LABEL,
  type ZoneObject,
  type ZoneStatus,
} from './resources.ts';
import { designateFor, isMirrored } from './selection.ts';
import { listedMasters } from './zone-rules.ts';
import { driftOf, EXTERNAL_CONFLICT, readinessOf, statusOf } from './zone-state.ts';

export interface Observed {
  designate: DesignateObject;
  scope: string;
  listed: readonly DnsZone[];
  /** By pool. A mirror whose pool is not here keeps the name servers that it has. */
  nameServers?: ReadonlyMap<DnsZone['pool_id'], string[] | undefined>;
  /** All Designates and Zones in the namespace. */
  designates: readonly DesignateObject[];
  zones: readonly ZoneObject[];
}

export interface Mirror {
  source: DnsZone;
  manifest: Manifest<Pick<ZoneObject, 'spec'>>;
  status: ZoneStatus;
  existing: ZoneObject | undefined;
}

export interface PollPlan {
  /** Mirrors that are missing or differ. */
  write: Mirror[];
  /** Mirrors of a domain that is declared, or has another mirror. */
  superseded: ZoneObject[];
  /** Mirrors whose zone is not in the list, and so may be gone. */
  unlisted: ZoneObject[];
  /** Zones whose mirror's name is held by another Zone. */
  blocked: DnsZone[];
  /** Declared Zones that should run. */
  wake: ZoneObject[];
}

const MIRROR_LABELS = {
  [MIRRORED_LABEL]: 'true',
  // The upstream operator sets these labels, and users' selectors may rely on them.
  'app.kubernetes.io/name': 'designate',
  'app.kubernetes.io/managed-by': 'openstack-operator',
};

/** Zones that were refused retry with a backoff of their own, which a poll must not cut short. */
const REFUSALS = ['Rejected', 'QuotaExceeded', 'DomainTaken', 'Forbidden', 'Conflict'];

/** What one poll has to do. It is empty when both sides agree. */
export function planPoll(observed: Observed): PollPlan {
  const { designate, designates, listed, zones } = observed;
  const declared = zones.filter((zone) => isDeclaredFor(designate, zone, designates));
  const declaredDomains = new Set(declared.map(domainOf));
  const listedDomains = new Set(listed.map(({ name }) => canonicalDomain(name)));
  const listedById = new Map(listed.map((zone) => [zone.id, zone]));
  const plan: PollPlan = { write: [], superseded: [], unlisted: [], blocked: [], wake: [] };

  const mirrors = zones.filter((zone) => isMirrorOf(designate, zone));
  const unmatched = new Set(mirrors);
  const byDomain = Map.groupBy(mirrors, domainOf);
  const takenNames = new Set(zones.map(({ metadata }) => metadata.name));
  for (const source of listed) {
    const domain = canonicalDomain(source.name);
    if (declaredDomains.has(domain)) continue;
    // Zones in different pools can share a domain, so the ID counts first.
    const candidates = byDomain.get(domain)?.filter((zone) => unmatched.has(zone)) ?? [];
    const existing =
      candidates.find(({ status }) => status?.zoneId === source.id) ??
      candidates.find(({ status }) => !listedById.has(status?.zoneId ?? ''));
    if (existing) unmatched.delete(existing);
    if (existing ? existing.metadata.deletionTimestamp : source.action === 'DELETE') continue;

    const mirror = mirrorOf(source, existing, observed);
    const { name } = mirror.manifest.metadata;
    if (!existing && takenNames.has(name)) plan.blocked.push(source);
    else if (!existing || !controllerUid(existing) || !matches(existing, mirror)) plan.write.push(mirror);
    takenNames.add(name);
  }

  for (const zone of unmatched) {
    const isSuperseded = declaredDomains.has(domainOf(zone)) || listedDomains.has(domainOf(zone));
    if (!zone.metadata.deletionTimestamp) (isSuperseded ? plan.superseded : plan.unlisted).push(zone);
  }
  plan.wake = declared.filter((zone) => isBehind(zone, listedById.get(zone.status?.zoneId ?? '')));
  return plan;
}

export function isDeclaredFor(
  { metadata }: DesignateObject,
  zone: ZoneObject,
  designates: readonly DesignateObject[],
): boolean {
  return !isMirrored(zone) && designateFor(zone, designates)?.metadata.uid === metadata.uid;
}

/** A mirror with no owner was restored from a backup, or orphaned. The Designate that it names takes it back. */
export function isMirrorOf({ metadata }: DesignateObject, zone: ZoneObject): boolean {
  const owner = controllerUid(zone);
  if (owner) return owner === metadata.uid;
  return isMirrored(zone) && zone.metadata.annotations?.[DESIGNATE_ANNOTATION] === metadata.name;
}

/**
 * Edits a stored Zone in place to match the mirror. The whole spec is replaced, so that a field added by hand is
 * removed.
 */
export function overwrite(zone: ZoneObject, { manifest, status, source }: Mirror): void {
  const { metadata } = zone;
  metadata.labels = { ...metadata.labels, ...manifest.metadata.labels };
  metadata.annotations = { ...metadata.annotations, ...manifest.metadata.annotations };
  // A new spec will have the next generation.
  const observedGeneration = (metadata.generation ?? 1) + (isDeepStrictEqual(zone.spec, manifest.spec) ? 0 : 1);
  zone.spec = manifest.spec;

  const { type, reason, message } = readinessOf(source);
  const ready = { type: 'Ready', status: type === 'done' ? 'True' : 'False', reason, message } as const;
  const before = findCondition(zone, 'Ready');
  const lastTransitionTime = (before?.status === ready.status && before.lastTransitionTime) || timestamp();
  zone.status = { ...status, observedGeneration, conditions: [{ ...ready, observedGeneration, lastTransitionTime }] };
}

function mirrorOf(source: DnsZone, existing: ZoneObject | undefined, observed: Observed): Mirror {
  const { designate, scope } = observed;
  const { name } = designate.metadata;
  const { ttl, email, description, masters } = source;
  const nameServers = observed.nameServers?.get(source.pool_id) ?? existing?.status?.nameServers;
  return {
    source,
    existing,
    status: {
      ...statusOf(source),
      designate: name,
      scope,
      origin: 'Mirrored',
      nameServers,
      recordsChecked: stampOf(source),
    },
    manifest: {
      metadata: {
        name: existing?.metadata.name ?? mirrorName(name, source.name),
        labels: MIRROR_LABELS,
        annotations: { [DESIGNATE_ANNOTATION]: name },
      },
      spec: {
        domain: source.name,
        type: source.type === 'SECONDARY' ? 'SECONDARY' : 'PRIMARY',
        ...(typeof ttl === 'number' && { ttl }),
        ...(email && { email }),
        ...(description && { description }),
        ...(masters?.length && { masters: listedMasters(masters) }),
      },
    },
  };
}

function matches(zone: ZoneObject, { manifest, status, source }: Mirror): boolean {
  return (
    isDeepStrictEqual(zone.spec, manifest.spec) &&
    includes(zone.metadata.labels, manifest.metadata.labels) &&
    includes(zone.metadata.annotations, manifest.metadata.annotations) &&
    includes(zone.status, { ...status, observedGeneration: zone.metadata.generation }) &&
    findCondition(zone, 'Ready')?.reason === readinessOf(source).reason
  );
}

function isBehind(zone: ZoneObject, source: DnsZone | undefined): boolean {
  const reason = findCondition(zone, 'Ready')?.reason;
  if (!reason || REFUSALS.includes(reason) || zone.metadata.deletionTimestamp) return false;
  if (!source || source.isForeign || !includes(zone.status, statusOf(source))) return true;
  // A Zone that is waiting out a conflict has a timer for its next try.
  return driftOf(zone.spec, source) ? reason !== EXTERNAL_CONFLICT : reason !== readinessOf(source).reason;
}

function includes(whole: Record<string, unknown> = {}, part: Record<string, unknown> = {}): boolean {
  return Object.keys(part).every((key) => isDeepStrictEqual(whole[key], part[key]));
}

function controllerUid({ metadata }: ZoneObject): string | undefined {
  return controllerOf(metadata)?.uid;
}

function domainOf({ spec }: ZoneObject): string {
  return canonicalDomain(spec.domain);
}
