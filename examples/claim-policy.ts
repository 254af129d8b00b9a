import { ConfigMap, defineController, PersistentVolumeClaim } from 'evenkeel';

export default defineController({
  resource: PersistentVolumeClaim,
  peeks: [ConfigMap],
  mutate(claim, ctx) {
    if (ctx.operation === 'CREATE') (claim.metadata.annotations ??= {})['example.com/asked-by'] = ctx.user.username;
  },
  async validate(claim, ctx) {
    if (ctx.operation !== 'CREATE') return;
    if (claim.spec?.storageClassName === 'legacy') ctx.deny('spec.storageClassName', 'is retired; use "standard"');
    if (await ctx.get(ConfigMap, 'storage-freeze')) ctx.forbid('storage is frozen in this namespace');
  },
});
