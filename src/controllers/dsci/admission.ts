import type { AdmissionContextOf } from 'evenkeel';
import { CA_BUNDLE_FIELD, caBundleProblem } from './ca-bundle.ts';
import { DataScienceCluster } from './kinds.ts';
import type { relations } from './relations.ts';
import type { Dsci } from './resource.ts';
import { activeInstance } from './singleton.ts';

type HookContext = AdmissionContextOf<typeof relations>;

export async function validate({ spec }: Dsci, ctx: HookContext): Promise<void> {
  const active = ctx.operation === 'CREATE' && (await activeInstance(ctx)).name;
  if (active) ctx.forbid(`A cluster has one DSCInitialization, and ${active} already exists`);

  // Our CRD has this rule too. The upstream v1alpha1 CRD does not.
  const old = ctx.old?.spec;
  for (const [field, before, after] of [
    ['spec.applicationsNamespace', old?.applicationsNamespace, spec.applicationsNamespace],
    ['spec.monitoring.namespace', old?.monitoring?.namespace, spec.monitoring?.namespace],
  ] as const) {
    if (before !== undefined && after !== undefined && before !== after) ctx.deny(field, 'is immutable');
  }

  const problem = caBundleProblem(spec);
  if (problem) ctx.deny(CA_BUNDLE_FIELD, problem);
}

export async function validateDelete(_dsci: Dsci, ctx: HookContext): Promise<void> {
  const [user] = await ctx.list(DataScienceCluster);
  if (user) ctx.forbid(`DataScienceCluster ${user.metadata.name} depends on it. Delete that first`);
}
