// A Widget controller that reads, as real ones do: one Secret that all share, and a list of ServiceAccounts by label.
import { ConfigMap, defineController, Secret, ServiceAccount } from 'evenkeel';
import { Widget } from '../examples/widget.ts';

export default defineController({
  resource: Widget,
  owns: [ConfigMap],
  reads: [Secret, ServiceAccount],
  async reconcile({ metadata, spec }, ctx) {
    const secret = await ctx.get(Secret, 'pool');
    const members = await ctx.list(ServiceAccount, { labels: { pool: 'yes' } });
    const data = { value: spec.value, secret: secret?.metadata.resourceVersion ?? '', members: `${members.length}` };
    await ctx.apply(ConfigMap, { metadata: { name: metadata.name }, data });
  },
});
