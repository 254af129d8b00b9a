import { oldestFirst, type Reader } from 'evenkeel';
import { sameDomain } from './names.ts';
import { Designate, type DesignateObject, type Zone, type ZoneObject } from './resources.ts';
import { designateFor, isMirrored } from './selection.ts';

export interface Rival {
  zone: ZoneObject;
  /** Undefined while its Designate has not listed any zones. */
  scope: string | undefined;
}

export interface Claim {
  zone: ZoneObject;
  designate: DesignateObject;
  scope: string;
}

/**
 * The other declared Zones that want the same domain, and either have a zone already or have a Designate to create it
 * in.
 */
export async function rivalsAmong(
  zones: readonly ZoneObject[],
  claim: Claim,
  reader: Reader<typeof Designate | typeof Zone>,
): Promise<Rival[]> {
  const rivals: Rival[] = [];
  for (const zone of zones) {
    const { uid, namespace, deletionTimestamp } = zone.metadata;
    if (uid === claim.zone.metadata.uid || isMirrored(zone)) continue;
    if (!sameDomain(zone.spec.domain, claim.zone.spec.domain)) continue;
    if (zone.status?.zoneId) {
      rivals.push({ zone, scope: zone.status.scope });
    } else if (!deletionTimestamp) {
      const designate = designateFor(zone, await reader.list(Designate, { namespace, onInvalid: () => {} }));
      const isSame = designate?.metadata.uid === claim.designate.metadata.uid;
      if (designate) rivals.push({ zone, scope: isSame ? claim.scope : designate.status?.scope });
    }
  }
  return rivals;
}

/** The Zone whose status has the zone's ID wins. If none has, the oldest wins. */
export function winnerOf(zones: readonly ZoneObject[], scope: string): ZoneObject | undefined {
  const ranked = oldestFirst(zones);
  return ranked.find(({ status }) => status?.zoneId && status.scope === scope) ?? ranked[0];
}
