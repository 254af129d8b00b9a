// Only one CDI resource is active. It is the owner of a ConfigMap, called the marker here, which CDI's own pods read
// too.
import { ConfigMap, controllerOf, type Metadata, type ObjectName, type Result, waiting } from 'evenkeel';
import { listed } from './blocked.ts';
import { inheritedLabels, managerLabels } from './desired/object.ts';
import { inventory } from './desired/plan.ts';
import { ensureNamespace, yieldToNamespaceDeletion } from './namespace.ts';
import { isAbandoned, isOurs } from './ownership.ts';
import type { Pass } from './pass.ts';
import type { CdiContext } from './relations.ts';
import { CDI, type Cdi } from './resource.ts';

export const FINALIZER = 'operator.cdi.kubevirt.io';

export function markerName({ settings }: CdiContext): ObjectName {
  return { name: 'cdi-config', namespace: settings.CDI_NAMESPACE };
}

export function hasFinalizer({ finalizers }: Metadata, finalizer = FINALIZER): boolean {
  return finalizers?.includes(finalizer) ?? false;
}

/** CDI's pods treat a resource as the active one if it has a phase other than `Error`. */
export function isActive(status: unknown): boolean {
  const { phase } = (status ?? {}) as { phase?: unknown };
  return Boolean(phase) && phase !== 'Error';
}

/** Makes this resource the active one. If it cannot be, returns the result that the run should end with. */
export async function claimMarker(pass: Pass, cdi: Cdi): Promise<Result | undefined> {
  const { ctx } = pass;
  const terminating = await yieldToNamespaceDeletion(pass);
  if (terminating) return terminating;

  const name = markerName(ctx);
  const marker = await ctx.get(ConfigMap, name);
  if (marker && !isOurs(marker, ctx)) {
    const owner = controllerOf(marker.metadata);
    return (await deferToRival(ctx, ({ uid }) => uid === owner?.uid)) ?? orphansExist([`ConfigMap ${name.name}`]);
  }
  const takesBack = marker !== undefined && isAbandoned(marker, ctx);
  if ((!marker || takesBack) && !isActive(cdi.status)) {
    const obstacle =
      (await deferToRival(ctx, (other) => other.uid !== cdi.metadata.uid && hasFinalizer(other))) ??
      (await findOrphans(ctx));
    if (obstacle) return obstacle;
  }

  if (!marker) await ensureNamespace(ctx);
  const labels = { 'operator.cdi.kubevirt.io': '', ...managerLabels, ...inheritedLabels(cdi.metadata) };
  const mode = takesBack && !cdi.metadata.deletionTimestamp ? 'adopt' : 'own';
  await ctx.apply(ConfigMap, { metadata: { ...name, labels } }, { mode });
  return undefined;
}

/** Gives way to another CDI resource that is active, and waits for one whose uninstall has begun. */
async function deferToRival(ctx: CdiContext, isRival: (other: Metadata) => boolean): Promise<Result | undefined> {
  const all: Pick<Cdi, 'metadata' | 'status'>[] = [];
  all.push(...(await ctx.list(CDI, { onInvalid: (invalid) => all.push(invalid) })));
  const rivals = all.filter(({ metadata }) => isRival(metadata));
  if (rivals.length === 0) return undefined;
  const active = rivals.find(({ status }) => status?.phase !== 'Deleting' && status?.phase !== 'Deleted');
  if (!active) return orphansExist(rivals.map(({ metadata }) => `${CDI.kind} ${metadata.name}`));
  ctx.status.phase = 'Error';
  const message = `A cluster has one CDI, and it is "${active.metadata.name}". Delete this resource`;
  return waiting({ reason: 'ConfigError', message });
}

async function findOrphans(ctx: CdiContext): Promise<Result | undefined> {
  const orphans = await Promise.all(
    inventory(ctx.settings).map(async ({ kind, name }) => {
      const found = await ctx.get(kind, name);
      return found && !isOurs(found, ctx) ? [`${kind.kind} ${name.name}`] : [];
    }),
  );
  return orphans.flat().length > 0 ? orphansExist(orphans.flat()) : undefined;
}

/** The run has read these objects, so deleting any of them queues the resource again. */
function orphansExist(names: readonly string[]): Result {
  const message = `The install goes on when these objects, which are not this resource's, are gone: ${listed(names)}`;
  return waiting({ reason: 'OrphansExist', message });
}
