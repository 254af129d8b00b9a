import { ConfigMap, defineController } from 'evenkeel';
import { Greeting } from './greeting.ts';

const HELLO = { en: 'Hello', fr: 'Bonjour' };

export default defineController({
  resource: Greeting,
  owns: [ConfigMap],

  // Runs when a Greeting or its ConfigMap changes, and again after any error.
  async reconcile({ metadata, spec }, ctx) {
    const text = `${HELLO[spec.language]}, ${spec.name}!`;
    await ctx.apply(ConfigMap, { metadata: { name: metadata.name }, data: { text } });
    ctx.status.text = text;
  },

  // An admission webhook: the API server asks it before it stores a Greeting.
  validate({ spec }, ctx) {
    if (ctx.old && ctx.old.spec.language !== spec.language) ctx.deny('spec.language', 'cannot be changed');
  },
});
