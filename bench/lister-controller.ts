// A Widget controller that lists many large objects, looks at each, and holds the list until it has written.
import { ConfigMap, defineController } from 'evenkeel';
import { Widget } from '../examples/widget.ts';

export default defineController({
  resource: Widget,
  owns: [ConfigMap],
  async reconcile({ metadata }, ctx) {
    const listed = await ctx.list(ConfigMap, { labels: { listed: 'yes' } });
    const bytes = listed.reduce((sum, { data }) => sum + (data?.value?.length ?? 0), 0);
    await ctx.apply(ConfigMap, { metadata: { name: metadata.name }, data: { bytes: `${bytes}` } });
    ctx.log.debug(`Listed ${listed.length}`);
  },
});
