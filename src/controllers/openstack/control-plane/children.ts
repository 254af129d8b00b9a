import type { InputOf, KubeObject, Manifest, ObjectOf } from 'evenkeel';
import type { OwnedKind, PlaneContext } from './relations.ts';

/** Applies a child. One that exists with no controller is adopted, and an Event says so; another controller's fails. */
export async function applyChild<K extends OwnedKind>(
  ctx: PlaneContext,
  kind: K,
  manifest: Manifest<InputOf<K>>,
  existing: KubeObject | undefined,
): Promise<boolean> {
  const adopting = existing !== undefined && !ctx.owns(existing);
  const result = await ctx.apply(kind, manifest, { mode: adopting ? 'adopt' : 'own' });
  if (adopting) reportAdoption(ctx, existing);
  return result !== 'unchanged';
}

/** As `applyChild`, for a child whose status matters. Gives it as it stands afterwards, or nothing if it is new. */
export async function applyAndObserve<K extends OwnedKind>(
  ctx: PlaneContext,
  kind: K,
  manifest: Manifest<InputOf<K>>,
  existing: ObjectOf<K> | undefined,
): Promise<ObjectOf<K> | undefined> {
  const changed = await applyChild(ctx, kind, manifest, existing);
  return changed && existing ? ctx.get(kind, manifest.metadata.name) : existing;
}

export function reportAdoption(ctx: PlaneContext, { kind, metadata }: KubeObject): void {
  ctx.event({ reason: 'Adopted', message: `Adopted ${kind} ${metadata.name}, which had no controller` });
}

export function byName<Named extends KubeObject>(objects: readonly Named[]): Map<string, Named> {
  return new Map(objects.map((object) => [object.metadata.name, object]));
}
