// Whether a RecordSet may write to its name and type. Designate allows one record set for each, so it settles every race.
import { ApiError, ReconcileError } from 'evenkeel';
import type { DnsRecordSet } from '../cloud/record-set-api.ts';
import type { RecordSetContext } from '../relations.ts';
import { CUT, isOwnedBy, managedBy, markedOwner, ownerKey } from './mark.ts';
import { typesCollide } from './place.ts';
import { type Place, RecordSet, type RecordSetObject } from './resource.ts';
import { type Swap, swapWith } from './swap.ts';

/**
 * Throws if any of `named`, the record sets of the wanted name, is in the way and is not this RecordSet's to replace. The
 * poll wakes it when the zone changes.
 */
export async function requireClaim(
  recordSet: RecordSetObject,
  place: Place,
  named: DnsRecordSet[],
  ctx: RecordSetContext,
): Promise<Swap | undefined> {
  const { zoneId, type } = place;
  // Of those that have another type, only the ones that it manages now are about to be replaced.
  const isManaged = managedBy([recordSet], zoneId);
  let swap: Swap | undefined;
  for (const found of named.filter((other) => typesCollide(type, other.type))) {
    if (found.type === type ? isOwnedBy(recordSet, found) : isManaged(found)) continue;
    const holder = await holderOf(found, zoneId, ctx);
    swap = holder && managedBy([holder], zoneId)(found) ? await swapWith(holder, recordSet, place, ctx) : undefined;
    if (!swap) requireAdoptable(recordSet, place, found, holder);
  }
  return swap;
}

function requireAdoptable(
  recordSet: RecordSetObject,
  { fqdn, type }: Place,
  found: DnsRecordSet,
  holder: RecordSetObject | undefined,
): void {
  if (found.type !== type) {
    throw refusal(
      'Conflict',
      `${fqdn} has a record set of type ${found.type}, and a CNAME cannot stand beside other records.`,
    );
  }
  if (holder) {
    const isNeighbour = holder.metadata.namespace === recordSet.metadata.namespace;
    throw refusal(
      'Conflict',
      `${isNeighbour ? `RecordSet ${holder.metadata.name}` : 'Another RecordSet'} holds ${type} ${fqdn}`,
    );
  }
  if (!recordSet.spec.adopt) {
    throw refusal(
      'NotOwned',
      `Somebody else made ${type} ${fqdn} Set spec.adopt to replace its values and manage it here.`,
    );
  }
}

/** The RecordSet that the mark names, if this cluster has it and it has not moved on to other records. */
async function holderOf(
  found: DnsRecordSet,
  zoneId: string,
  ctx: RecordSetContext,
): Promise<RecordSetObject | undefined> {
  const owner = markedOwner(found);
  if (!owner) return undefined;
  const [namespace, name = ''] = owner.split('/');
  try {
    const candidates = name.includes(CUT)
      ? await ctx.list(RecordSet, { namespace })
      : [await ctx.get(RecordSet, { namespace, name })];
    const holder = candidates.find((candidate) => candidate && ownerKey(candidate.metadata) === owner);
    if (!holder) return undefined;
    const isCurrent = (holder.status?.recordSetId ?? found.id) === found.id;
    return isCurrent || managedBy([holder], zoneId)(found) ? holder : undefined;
  } catch (error) {
    // An install that is limited to other namespaces cannot see the holder, which then counts as somebody else.
    if (error instanceof ApiError && error.status === 403) return undefined;
    throw error;
  }
}

function refusal(reason: string, message: string): ReconcileError {
  return new ReconcileError({ reason, message, permanent: true });
}
