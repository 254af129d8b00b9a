import type { KubeClient } from '../../kube/client.ts';
import { named } from '../../kube/reading.ts';
import { ReconcileError } from '../../model/resource/errors.ts';
import type { Kind } from '../../model/resource/kind.ts';
import type { KubeObject, ObjectName } from '../../model/resource/object.ts';
import { matchesLabels } from '../../model/resource/selector.ts';

/**
 * Where a reconciled object stands. One that is `ending` is being deleted, and only its fields are outside the selection.
 * The deletion itself may have changed those, as it does a Pod's phase, so it is finalized like any other.
 */
export type Standing = 'selected' | 'ending' | 'left';

export interface Found {
  stored: KubeObject | undefined;
  standing: Standing;
}

/** A watch says DELETED both when an object goes and when it leaves the selection. Only this read tells which it was. */
export function findPrimary(kube: KubeClient, kind: Kind, name: ObjectName): Promise<Found> {
  return find(kube, kind, name).catch((error: unknown) => {
    // A key from an owner reference or `ctx.enqueue` may be no object's name, or a second spelling of one.
    if (error instanceof ReconcileError && error.reason === 'InvalidName')
      return { stored: undefined, standing: 'selected' };
    throw error;
  });
}

async function find(kube: KubeClient, kind: Kind, name: ObjectName): Promise<Found> {
  const { selector } = kind;
  // Only the API server knows what a field selector means, as some name no field of the object.
  const hasFields = selector !== undefined && selector.fieldTerms.length > 0;
  const [selected] = hasFields ? await kube.list(kind, { ...named(name), within: selector }) : [];
  const stored = selected ?? (await kube.get(kind, name));
  if (!stored || !selector || selected) return { stored, standing: 'selected' };
  if (!matchesLabels(selector.requirements, stored.metadata.labels)) return { stored, standing: 'left' };
  return { stored, standing: !hasFields ? 'selected' : stored.metadata.deletionTimestamp ? 'ending' : 'left' };
}
