import { type AdmissionContextOf, messageOf, readCertificates } from 'evenkeel';
import { DataScienceCluster } from './kinds.ts';
import type { relations } from './relations.ts';
import type { Dsci } from './resource.ts';
import { activeInstance } from './singleton.ts';

type HookContext = AdmissionContextOf<typeof relations>;

export async function validate({ spec }: Dsci, ctx: HookContext): Promise<void> {
  const active = ctx.operation === 'CREATE' && (await activeInstance(ctx));
  if (active) ctx.forbid(`A cluster has one DSCInitialization, and ${active} already exists`);

  // Our CRD has this rule too. The upstream v1alpha1 CRD does not.
  const old = ctx.old?.spec;
  for (const [field, before, after] of [
    ['spec.applicationsNamespace', old?.applicationsNamespace, spec.applicationsNamespace],
    ['spec.monitoring.namespace', old?.monitoring?.namespace, spec.monitoring?.namespace],
  ] as const) {
    if (before !== undefined && after !== undefined && before !== after) ctx.deny(field, 'is immutable');
  }

  const { managementState, customCABundle } = spec.trustedCABundle ?? {};
  const problem = managementState === 'Managed' && customCABundle && bundleProblem(customCABundle);
  if (problem) ctx.deny('spec.trustedCABundle.customCABundle', problem);
}

export async function validateDelete(_dsci: Dsci, ctx: HookContext): Promise<void> {
  const [user] = await ctx.list(DataScienceCluster);
  if (user) ctx.forbid(`DataScienceCluster ${user.metadata.name} depends on it. Delete that first`);
}

function bundleProblem(pem: string): string | undefined {
  try {
    if (readCertificates(pem).length === 0) return 'holds no PEM certificate';
  } catch (error) {
    return messageOf(error);
  }
  return pem.trimEnd().endsWith('-----END CERTIFICATE-----') ? undefined : 'has text after its last certificate';
}
