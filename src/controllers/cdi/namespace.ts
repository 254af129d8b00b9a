import { Namespace, type Result, waiting } from 'evenkeel';
import { COMPONENT_LABEL } from './desired/object.ts';
import type { Pass } from './pass.ts';
import { unregister } from './register.ts';
import type { CdiContext } from './relations.ts';

/**
 * If CDI's namespace is being deleted, gets out of the way and returns the result that the run should end with. The
 * APIService is not in the namespace, and once its pods are gone no namespace in the cluster could finish deleting.
 */
export async function yieldToNamespaceDeletion(pass: Pass): Promise<Result | undefined> {
  const { ctx } = pass;
  const name = ctx.settings.CDI_NAMESPACE;
  if (!(await ctx.get(Namespace, name))?.metadata.deletionTimestamp) return undefined;
  await unregister(pass);
  if (ctx.status.phase === 'Deployed') ctx.status.phase = 'Deploying';
  const message = `Namespace ${name} is being deleted. CDI is installed again once it is gone, unless you delete this resource`;
  return waiting({ reason: 'NamespaceTerminating', message });
}

export async function ensureNamespace(ctx: CdiContext): Promise<void> {
  const name = ctx.settings.CDI_NAMESPACE;
  if (await ctx.get(Namespace, name)) return;
  await ctx.apply(Namespace, { metadata: { name, labels: { [COMPONENT_LABEL]: '' } } }, { mode: 'share' });
}
