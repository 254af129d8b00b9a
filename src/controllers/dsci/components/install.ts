import { ConfigMap, PersistentVolumeClaim } from 'evenkeel';
import type { Installer } from '../installer.ts';
import type { DsciContext } from '../relations.ts';
import { DSCInitialization } from '../resource.ts';
import { is, kindOf, type Rendered } from '../sources/rendered.ts';
import { isSessionSecret } from '../monitoring/credentials.ts';

/** Writes the objects in order. */
export async function install(
  objects: readonly Rendered[] | undefined,
  installer: Installer,
  ctx: DsciContext,
): Promise<void> {
  for (const object of objects ?? []) {
    if (holdsTelemetryChoice(object)) await offerTelemetryChoice(object, ctx);
    else await installer.apply(kindOf(object), object, { createOnly: isWrittenOnce(object) });
  }
}

export function holdsTelemetryChoice(object: Rendered): boolean {
  return is(ConfigMap, object) && object.data?.segmentKeyEnabled !== undefined;
}

/** The ConfigMap has no owner, because one that was deleted would come back with telemetry on. */
async function offerTelemetryChoice(config: Rendered, ctx: DsciContext): Promise<void> {
  if ((await ctx.apply(kindOf(config), config, { mode: 'share', createOnly: true })) === 'created') return;
  // Upstream's operator and release 0.1.0 gave it one.
  await ctx.update(ConfigMap, config.metadata, ({ metadata }) => {
    const others = metadata.ownerReferences?.filter(({ kind }) => kind !== DSCInitialization.kind);
    metadata.ownerReferences = others?.length ? others : undefined;
  });
}

function isWrittenOnce(object: Rendered): boolean {
  // Only the size of a PersistentVolumeClaim can change, and one that an admin has expanded cannot shrink to the
  // manifest's size.
  const isClaim = is(PersistentVolumeClaim, object);
  return isClaim || isSessionSecret(object) || object.kind === 'OdhDashboardConfig';
}
