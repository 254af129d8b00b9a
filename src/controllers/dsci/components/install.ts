import { ConfigMap, PersistentVolumeClaim } from 'evenkeel';
import type { DsciContext } from '../relations.ts';
import { is, kindOf, type Rendered } from '../sources/rendered.ts';
import { isSessionSecret } from '../monitoring/credentials.ts';

/** Writes the objects in order. What it creates is owned; what somebody else made is updated and stays theirs. */
export async function install(objects: readonly Rendered[] | undefined, ctx: DsciContext): Promise<void> {
  for (const object of objects ?? []) {
    await ctx.apply(kindOf(object), object, { ifForeign: 'share', createOnly: isWrittenOnce(object) });
  }
}

function isWrittenOnce(object: Rendered): boolean {
  const holdsTelemetryChoice = is(ConfigMap, object) && object.data?.segmentKeyEnabled !== undefined;
  // Only the size of a PersistentVolumeClaim can change, and one that an admin has expanded cannot shrink to the
  // manifest's size.
  const isClaim = is(PersistentVolumeClaim, object);
  return holdsTelemetryChoice || isClaim || isSessionSecret(object) || object.kind === 'OdhDashboardConfig';
}
