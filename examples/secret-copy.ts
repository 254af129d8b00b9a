// Copies a Secret into every namespace that has a label. Three parties must agree: an administrator makes the
// SecretCopy, the Secret's owner names the same label in an annotation, and each namespace carries that label.
// Whoever may create or label namespaces can therefore get a copy.
import { createSteps, defineController, defineResource, Namespace, Secret, waiting } from 'evenkeel';
import { z } from 'zod';

export const CONSENT = 'example.com/copy-to';

export const SecretCopy = defineResource({
  apiVersion: 'example.com/v1',
  kind: 'SecretCopy',
  // A namespaced kind would let anyone with a namespace plant Secrets in the others.
  scope: 'Cluster',
  spec: z.object({
    source: z.object({ namespace: z.string().min(1), name: z.string().min(1) }),
    label: z
      .string()
      .regex(/^[\w./-]+=[\w.-]+$/)
      .describe('KEY=VALUE, on each namespace that gets a copy.'),
  }),
  status: z.object({ copies: z.int() }),
});

export default defineController({
  resource: SecretCopy,
  owns: [Secret],
  reads: [Namespace],
  async reconcile({ spec: { source, label } }, ctx) {
    const secret = await ctx.get(Secret, source);
    if (secret?.metadata.annotations?.[CONSENT] !== label) {
      await ctx.prune(Secret, { keep: [] });
      ctx.status.copies = 0;
      // One answer for both cases, so that a SecretCopy cannot find out which Secrets exist.
      const message = `It takes a Secret ${source.namespace}/${source.name} with the annotation ${CONSENT}: ${label}`;
      return waiting({ reason: 'NotShared', message });
    }

    const namespaces = await ctx.list(Namespace, { labels: Object.fromEntries([label.split('=')]) });
    const targets = namespaces
      .filter(({ metadata }) => metadata.name !== source.namespace && !metadata.deletionTimestamp)
      .map(({ metadata }) => ({ name: source.name, namespace: metadata.name }));
    // First, so that no failure below leaves a copy where it is not allowed.
    await ctx.prune(Secret, { keep: targets });

    // An apply refuses a Secret that this SecretCopy did not make. One refusal must not hold up other namespaces.
    const { attempt, throwFailures } = createSteps({ reason: 'CopyFailed', permanent: false });
    const copy = { type: secret.type, data: secret.data };
    const applied = await Promise.all(
      targets.map((metadata) => attempt(() => ctx.apply(Secret, { metadata, ...copy }))),
    );
    ctx.status.copies = applied.filter(Boolean).length;
    throwFailures();
  },
});
