// Changes that the API server refuses to make to an object that exists.
import type { KubeClient } from '../../kube/client.ts';
import type { DeleteOptions } from '../../model/controller/context.ts';
import { ApiError, hasStatus, ReconcileError } from '../../model/resource/errors.ts';
import { type Kind, refOf } from '../../model/resource/kind.ts';
import { isRecord } from '../../model/resource/object.ts';
import type { ApplierParts } from './apply.ts';
import type { Desired } from './desired.ts';
import type { Existing } from './reads/reads.ts';
import { takeOverFields } from './take-over.ts';

/**
 * Defaults that the API server fills in for one strategy, and forbids for another. Nobody manages a default, so no
 * apply removes it. A CRD has no such fields, as its defaults depend on nothing else.
 */
const LEFTOVER = /^spec\.(strategy|updateStrategy)\.rollingUpdate$/;
/** Stands for the manager of a default, so that it can be taken over as any other's fields are. */
const NOBODY = '(default)';

export function isInvalid(error: unknown): error is ApiError {
  return hasStatus(error, 422) && error.reason === 'Invalid';
}

/** The field of `spec` whose default `rollingUpdate` got this manifest refused, if that is the cause. */
export function strategyAtFault(error: unknown, manifest: object): string | undefined {
  const field = isInvalid(error) ? LEFTOVER.exec(error.field ?? '')?.[1] : undefined;
  const strategy = field && (manifest as { spec?: Record<string, unknown> }).spec?.[field];
  return isRecord(strategy) && !strategy.rollingUpdate ? field : undefined;
}

/**
 * After an apply was refused for such a default, has it count as applied by `manager`, and gives the object's new
 * version. The next apply then removes it in the same write that changes the strategy. Any other error is thrown again,
 * and so is this one if somebody has chosen those values.
 */
export async function takeOverLeftover(
  kube: KubeClient,
  kind: Kind,
  desired: Desired,
  { error, manager, resourceVersion }: { error: unknown; manager: string; resourceVersion: string | undefined },
): Promise<string> {
  const strategy = strategyAtFault(error, desired);
  const stored = strategy && (await kube.get(kind, desired.metadata));
  if (!stored) throw error;
  const entries = stored.metadata.managedFields ?? [];
  if (entries.some(({ fieldsV1 }) => fieldsV1?.['f:spec']?.[`f:${strategy}`]?.['f:rollingUpdate'])) throw error;
  const fieldsV1 = { 'f:spec': { [`f:${strategy}`]: { 'f:rollingUpdate': {} } } };
  const all = [...entries, { manager: NOBODY, operation: 'Update' as const, fieldsV1 }];
  const managedFields = takeOverFields(all, [NOBODY], manager, stored.apiVersion);
  const patched = await kube.patch(kind, desired.metadata, { metadata: { resourceVersion, managedFields } });
  return patched.metadata.resourceVersion;
}

/** Deletes a child that cannot be changed into `desired`. It throws unless the name is free afterwards. */
export async function makeWay(
  kube: KubeClient,
  { reads, remover, deletion }: ApplierParts,
  kind: Kind,
  desired: Desired,
  existing: Existing,
  propagation: DeleteOptions['propagation'],
): Promise<void> {
  const { metadata: name } = desired;
  const ref = refOf(kind, name);
  await requireCreatable(kube, kind, desired);
  await deletion.refuse();
  await remover.deleteAsSeen(kind, name, existing, propagation);
  const left = await reads.fetch(kind, name, true);
  if (!left) return;
  if (left.metadata.uid !== existing.uid)
    throw new ApiError({ status: 409, reason: 'Conflict', message: `${ref} was replaced`, object: ref });
  // Returning would let the handler take the old object's status for the new one's.
  const message = `${ref} is being deleted, and will be made anew once it has gone`;
  throw new ReconcileError({ reason: 'Replacing', message, object: ref });
}

/**
 * A manifest that is wrong in itself must not cost the object that works. The API server checks all else about a new
 * object before it finds that the name is taken.
 */
async function requireCreatable(kube: KubeClient, kind: Kind, desired: Desired): Promise<void> {
  try {
    await kube.with({ dryRun: true }).create(kind, desired);
  } catch (error) {
    if (!hasStatus(error, 409) || error.reason !== 'AlreadyExists') throw error;
  }
}
