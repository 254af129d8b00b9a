import { ConfigMap, defineController, Role, Secret, ServiceAccount } from 'evenkeel';
import { Widget } from '../examples/widget.ts';

/** Ten children of four kinds, pruning and a finalizer: closer to a real operator than the Widget example is. */
export default defineController({
  resource: Widget,
  owns: [ConfigMap, Secret, ServiceAccount, Role],
  async reconcile({ metadata, spec }, ctx) {
    const names = (count: number): string[] => Array.from({ length: count }, (_, index) => `${metadata.name}-${index}`);
    const data = { value: spec.value };
    await Promise.all([
      ...names(4).map((name) => ctx.apply(ConfigMap, { metadata: { name }, data })),
      ...names(2).flatMap((name) => [
        ctx.apply(Secret, { metadata: { name }, stringData: data }),
        ctx.apply(ServiceAccount, { metadata: { name } }),
        ctx.apply(Role, { metadata: { name }, rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] }),
      ]),
    ]);
    await ctx.prune(ConfigMap, { keep: names(4) });
  },
  finalize: () => undefined,
});
