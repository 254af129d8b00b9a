import { type InputOf, type KubeObject, type Manifest, type ObjectOf, ReconcileError } from 'evenkeel';
import type { OwnedKind, PlaneContext } from './relations.ts';

/**
 * Applies a child, and says whether that changed it. One that exists with no controller is adopted, with an Event.
 * One that has another controller fails.
 */
export async function applyChild<K extends OwnedKind>(
  ctx: PlaneContext,
  kind: K,
  manifest: Manifest<InputOf<K>>,
): Promise<boolean> {
  try {
    return (await ctx.apply(kind, manifest)) !== 'unchanged';
  } catch (error) {
    if (!(error instanceof ReconcileError && error.reason === 'NotOwned')) throw error;
    await ctx.apply(kind, manifest, { mode: 'adopt' });
    reportAdoption(ctx, kind, manifest.metadata.name);
    return true;
  }
}

/**
 * Like `applyChild`, for a child whose status matters. Returns the child as it is afterwards, or `undefined` if it is
 * new.
 */
export async function applyAndObserve<K extends OwnedKind>(
  ctx: PlaneContext,
  kind: K,
  manifest: Manifest<InputOf<K>>,
  existing: ObjectOf<K> | undefined,
): Promise<ObjectOf<K> | undefined> {
  const changed = await applyChild(ctx, kind, manifest);
  return changed && existing ? ctx.get(kind, manifest.metadata.name) : existing;
}

export function reportAdoption(ctx: PlaneContext, { kind }: OwnedKind, name: string): void {
  ctx.event({ reason: 'Adopted', message: `Adopted ${kind} ${name}, which had no controller` });
}

export function byName<Named extends KubeObject>(objects: readonly Named[]): Map<string, Named> {
  return new Map(objects.map((object) => [object.metadata.name, object]));
}
