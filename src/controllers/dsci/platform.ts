import type { DsciContext } from './relations.ts';
import { Addon, CatalogSource, ClusterServiceVersion, Group } from './kinds.ts';
import type { Platform } from './settings.ts';

export const OPERATOR_NAMESPACE = 'redhat-ods-operator';
export const ADMIN_GROUP = 'rhods-admins';

/** The first that matches wins. */
const PRODUCTS: [displayName: string, platform: Platform][] = [
  ['Red Hat OpenShift Data Science', 'SelfManagedRHOAI'],
  ['Red Hat OpenShift AI', 'SelfManagedRHOAI'],
  ['Open Data Hub Operator', 'OpenDataHub'],
];

/** An API that the cluster lacks reads as empty. Any other failure throws, so the answer is never a guess. */
export async function detectPlatform(ctx: DsciContext): Promise<Platform> {
  if (ctx.settings.DSCI_PLATFORM) return ctx.settings.DSCI_PLATFORM;

  const catalog = { name: 'addon-managed-odh-catalog', namespace: OPERATOR_NAMESPACE };
  if ((await ctx.get(Addon, 'managed-odh')) ?? (await ctx.get(CatalogSource, catalog))) return 'ManagedRHOAI';

  // OLM copies each of these large objects into every namespace. The originals are enough.
  const operators = await ctx.list(ClusterServiceVersion, { namespace: '*', labels: { 'olm.copiedFrom': false } });
  const isInstalled = (product: string): boolean => operators.some(({ spec }) => spec?.displayName?.includes(product));
  return PRODUCTS.find(([product]) => isInstalled(product))?.[1] ?? 'Unknown';
}

/** Creates an empty Group. The cluster's admins choose its members, and it is kept when the resource is deleted. */
export async function createAdminGroup(ctx: DsciContext): Promise<void> {
  await ctx.apply(Group, { metadata: { name: ADMIN_GROUP }, users: [] }, { mode: 'share', createOnly: true });
}
