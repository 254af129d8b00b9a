// Whether a RecordSet may write to its name and type. Designate allows one record set for each, so it settles every race.
import { ApiError, ReconcileError } from 'evenkeel';
import type { DnsRecordSet } from '../cloud/record-set-api.ts';
import type { RecordSetContext } from '../relations.ts';
import { CUT, isOwnedBy, managedBy, markedOwner, ownerKey } from './mark.ts';
import { typesCollide } from './place.ts';
import { RecordSet, type RecordSetObject } from './resource.ts';
import type { Wanted } from './wanted.ts';

/** Throws if any of `named`, the record sets of the wanted name, is in the way. The poll wakes it when the zone changes. */
export async function requireClaim(
  recordSet: RecordSetObject,
  { name, type }: Wanted,
  { zoneId, named }: { zoneId: string; named: DnsRecordSet[] },
  ctx: RecordSetContext,
): Promise<void> {
  // Of those that have another type, only the ones that it manages now are about to be replaced.
  const isManaged = managedBy([recordSet], zoneId);
  const others = named.filter((found) => !(found.type === type ? isOwnedBy(recordSet, found) : isManaged(found)));
  const clash = others.find((found) => found.type !== type && typesCollide(type, found.type));
  if (clash)
    throw refusal(
      'Conflict',
      `${name} has a record set of type ${clash.type}, and a CNAME cannot stand beside other records.`,
    );

  const found = others.find((other) => other.type === type);
  if (!found) return;
  const holder = await holderOf(found, zoneId, ctx);
  if (holder) {
    const isNeighbour = holder.metadata.namespace === recordSet.metadata.namespace;
    throw refusal(
      'Conflict',
      `${isNeighbour ? `RecordSet ${holder.metadata.name}` : 'Another RecordSet'} holds ${type} ${name}`,
    );
  }
  if (!recordSet.spec.adopt) {
    throw refusal(
      'NotOwned',
      `Somebody else made ${type} ${name} Set spec.adopt to replace its values and manage it here.`,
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
