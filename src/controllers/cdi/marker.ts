// Only one CDI resource is active. It is the owner of a ConfigMap, called the marker here, which CDI's own pods read
// too.
import { ConfigMap, controllerOf, type Metadata, Namespace, type ObjectName, type Result, waiting } from 'evenkeel';
import { listed } from './blocked.ts';
import { COMPONENT_LABEL, inheritedLabels, managerLabels } from './desired/object.ts';
import { inventory } from './desired/plan.ts';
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
export async function claimMarker(cdi: Cdi, ctx: CdiContext): Promise<Result | undefined> {
  const name = markerName(ctx);
  const marker = await ctx.get(ConfigMap, name);
  if (marker && !ctx.owns(marker)) {
    const owner = controllerOf(marker.metadata);
    return (await deferToActive(ctx, ({ uid }) => uid === owner?.uid)) ?? orphansExist([`ConfigMap ${name.name}`]);
  }
  if (!marker && !isActive(cdi.status)) {
    const obstacle =
      (await deferToActive(ctx, (other) => other.uid !== cdi.metadata.uid && hasFinalizer(other))) ??
      (await findOrphans(cdi, ctx));
    if (obstacle) return obstacle;
  }

  if (!marker) await ensureNamespace(ctx);
  const labels = { 'operator.cdi.kubevirt.io': '', ...managerLabels, ...inheritedLabels(cdi.metadata) };
  await ctx.apply(ConfigMap, { metadata: { ...name, labels } });
  return undefined;
}

/**
 * Gives way to another active CDI resource. One that is being deleted does not count: this resource then waits for its
 * objects to go.
 */
async function deferToActive(ctx: CdiContext, isRival: (other: Metadata) => boolean): Promise<Result | undefined> {
  const all: Pick<Cdi, 'metadata' | 'status'>[] = [];
  all.push(...(await ctx.list(CDI, { onInvalid: (invalid) => all.push(invalid) })));
  const rival = all.find(
    ({ metadata, status }) => isRival(metadata) && status?.phase !== 'Deleting' && status?.phase !== 'Deleted',
  );
  if (!rival) return undefined;
  ctx.status.phase = 'Error';
  const message = `A cluster has one CDI, and it is "${rival.metadata.name}". Delete this resource`;
  return waiting({ reason: 'ConfigError', message });
}

async function findOrphans(cdi: Cdi, ctx: CdiContext): Promise<Result | undefined> {
  const orphans = await Promise.all(
    inventory({ cdi, settings: ctx.settings, priorityClassName: undefined }).map(async ({ kind, name }) => {
      const found = await ctx.get(kind, name);
      return found && !ctx.owns(found) ? [`${kind.kind} ${name.name}`] : [];
    }),
  );
  return orphans.flat().length > 0 ? orphansExist(orphans.flat()) : undefined;
}

/** The run has read these objects, so deleting any of them queues the resource again. */
function orphansExist(names: readonly string[]): Result {
  const message = `The install goes on when these objects, which are not this resource's, are gone: ${listed(names)}`;
  return waiting({ reason: 'OrphansExist', message });
}

async function ensureNamespace(ctx: CdiContext): Promise<void> {
  const name = ctx.settings.CDI_NAMESPACE;
  if (await ctx.get(Namespace, name)) return;
  await ctx.apply(Namespace, { metadata: { name, labels: { [COMPONENT_LABEL]: '' } } }, { mode: 'share' });
}
