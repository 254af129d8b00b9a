import { type InputOf, type KubeObject, type Manifest, type ObjectOf, ReconcileError } from 'evenkeel';
import type { OwnedKind, PlaneContext } from './relations.ts';

/**
 * Applies a child, and says whether that changed it. One that exists with no controller is adopted, with an Event,
 * if it passes `isAdoptable`. Any other fails with `NotOwned`, and is left alone.
 */
export async function applyChild<K extends OwnedKind>(
  ctx: PlaneContext,
  kind: K,
  manifest: Manifest<InputOf<K>>,
  isAdoptable?: (found: ObjectOf<K>) => boolean,
): Promise<boolean> {
  try {
    return (await ctx.apply(kind, manifest)) !== 'unchanged';
  } catch (error) {
    if (!isNotOwned(error)) throw error;
    const { name } = manifest.metadata;
    const found = isAdoptable && (await ctx.get(kind, name));
    if (found && !isAdoptable(found)) {
      const message = `${kind.kind} ${name} is not this control plane's, and is left alone. Give it another name`;
      throw new ReconcileError({ reason: 'NotOwned', message, object: error.object });
    }
    await ctx.apply(kind, manifest, { mode: 'adopt' });
    reportAdoption(ctx, kind, name);
    return true;
  }
}

export function isNotOwned(error: unknown): error is ReconcileError {
  return error instanceof ReconcileError && error.reason === 'NotOwned';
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
