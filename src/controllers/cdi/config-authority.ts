import { CDIConfig } from './kinds.ts';
import type { CdiContext } from './relations.ts';
import { CDI, type Cdi } from './resource.ts';

const AUTHORITY_ANNOTATION = 'cdi.kubevirt.io/configAuthority';

/**
 * With the annotation, CDI overwrites its CDIConfig with `spec.config`. So a resource that has no `config` first takes
 * over what the CDIConfig holds, and waits for one to exist.
 */
export async function takeConfigAuthority(cdi: Cdi, ctx: CdiContext): Promise<void> {
  if (cdi.metadata.annotations?.[AUTHORITY_ANNOTATION] !== undefined) return;
  const configs = cdi.spec.config ? [] : await ctx.list(CDIConfig);
  if (!cdi.spec.config && configs.length !== 1) return;
  const inherited = configs[0]?.spec ?? {};
  await ctx.update(CDI, cdi.metadata, ({ metadata, spec }) => {
    if (Object.keys(inherited).length > 0) spec.config ??= inherited;
    metadata.annotations = { ...metadata.annotations, [AUTHORITY_ANNOTATION]: '' };
  });
}
