import { isDeepStrictEqual } from 'node:util';
import type { AdmissionContextOf, Draft } from 'evenkeel';
import { domainHash, domainProblem, emailProblem, sameDomain, withFinalDot } from './names.ts';
import { denyIfRejected } from './rejection.ts';
import type { designateRelations, zoneRelations } from './relations.ts';
import {
  DEFAULT_ANNOTATION,
  Designate,
  DESIGNATE_ANNOTATION,
  type DesignateObject,
  DOMAIN_LABEL,
  plainName,
  Zone,
  type ZoneObject,
} from './resources.ts';
import { designateFor, isDefault, isMirrored } from './selection.ts';
import { checkType } from './zone-rules.ts';

type ZoneHookContext = AdmissionContextOf<typeof zoneRelations>;

const skipInvalid = { onInvalid: (): void => {} };

export function completeZone(zone: Draft<typeof Zone>): void {
  const { metadata, spec } = zone;
  if (!spec?.domain) return;
  spec.domain = withFinalDot(spec.domain);
  // The label is set at admission, without waiting for the first run, so that the very next Zone with this domain finds
  // this one.
  if (!isMirrored(zone)) metadata.labels = { ...metadata.labels, [DOMAIN_LABEL]: domainHash(spec.domain) };
}

/**
 * Checks only the fields that changed, so that a Zone stored before these rules can still be edited. Mirrors are not
 * checked, as they copy whatever Designate holds.
 */
export async function validateZone(zone: ZoneObject, ctx: ZoneHookContext): Promise<void> {
  if (isMirrored(zone)) return;
  const old = ctx.old && !isMirrored(ctx.old) ? ctx.old : undefined;
  const { domain, email } = zone.spec;
  const deny = (field: string, problem: string | undefined): void => {
    if (problem) ctx.deny(field, problem);
  };

  if (!old) deny('spec.domain', domainProblem(domain));
  if (email !== undefined && email !== old?.spec.email) deny('spec.email', emailProblem(email));
  const typed = ({ spec }: ZoneObject): unknown[] => [spec.type, spec.masters, spec.email, spec.ttl];
  if (!old || !isDeepStrictEqual(typed(zone), typed(old))) denyIfRejected(ctx, () => checkType(zone.spec));

  const changed = (annotation: string): boolean =>
    zone.metadata.annotations?.[annotation] !== old?.metadata.annotations?.[annotation];
  const chosen = zone.metadata.annotations?.[DESIGNATE_ANNOTATION];
  if (chosen && changed(DESIGNATE_ANNOTATION) && !plainName.safeParse(chosen).success) {
    deny(`metadata.annotations[${DESIGNATE_ANNOTATION}]`, 'must be the name of a Designate in this namespace');
  }
  if (!old || changed(DESIGNATE_ANNOTATION) || changed(DEFAULT_ANNOTATION)) await warnOfDuplicate(zone, ctx);
}

/** A duplicate is not denied, because a Zone is renamed by creating the new one before deleting the old. */
async function warnOfDuplicate(zone: ZoneObject, ctx: ZoneHookContext): Promise<void> {
  const labelled = await ctx.list(Zone, { labels: { [DOMAIN_LABEL]: domainHash(zone.spec.domain) }, ...skipInvalid });
  const sameDomainZones = labelled.filter(
    (other) =>
      other.metadata.name !== zone.metadata.name &&
      !other.metadata.deletionTimestamp &&
      !isMirrored(other) &&
      sameDomain(other.spec.domain, zone.spec.domain),
  );
  if (sameDomainZones.length === 0) return;
  const designates = await ctx.list(Designate, skipInvalid);
  const designate = designateFor(zone, designates);
  const holder = designate && sameDomainZones.find((other) => designateFor(other, designates) === designate);
  if (!holder) return;
  const { name } = holder.metadata;
  ctx.warn(`Zone ${name} already declares this domain. One of the two is in Conflict until the other is deleted.`);
}

export async function validateDesignate(
  designate: DesignateObject,
  ctx: AdmissionContextOf<typeof designateRelations>,
): Promise<void> {
  if (!isDefault(designate) || (ctx.old && isDefault(ctx.old))) return;
  const holder = (await ctx.list(Designate, skipInvalid)).find(
    (other) => isDefault(other) && other.metadata.name !== designate.metadata.name && !other.metadata.deletionTimestamp,
  );
  if (holder) {
    ctx.deny(
      `metadata.annotations[${DEFAULT_ANNOTATION}]`,
      `Designate ${holder.metadata.name} is already the default in this namespace`,
    );
  }
}
