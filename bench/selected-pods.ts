import { defineController, Pod, select } from 'evenkeel';

const resource = select(Pod, { labels: { selected: 'yes' } });

export default defineController({
  resource,
  async reconcile({ metadata: { name } }, ctx) {
    await ctx.update(resource, name, ({ metadata }) => void (metadata.annotations = { round: process.env.ROUND! }));
  },
  // With a finalizer, a gateway that starts on an empty Redis also looks through the Pods that it does not select.
  finalize: process.env.FINALIZE ? () => undefined : undefined,
});
