import { randomBytes } from 'node:crypto';
import { defineController, defineResource, Deployment, done, Secret, Service, timestamp, waiting } from 'evenkeel';
import { z } from 'zod';

const ISSUED_AT = 'example.com/password-issued-at';
const DAY_MS = 24 * 60 * 60 * 1000;

export const WebApp = defineResource({
  apiVersion: 'example.com/v1',
  kind: 'WebApp',
  spec: z.object({
    image: z.string().min(1),
    port: z.int().min(1).max(65_535).default(8080),
    replicas: z.int().min(0).default(1),
    passwordDays: z.int().min(1).max(3650).default(30).describe('How long each password is used.'),
  }),
  status: z.object({ nextRotation: z.string() }),
});

export default defineController({
  resource: WebApp,
  owns: [Secret, Deployment, Service],
  async reconcile({ metadata: { name }, spec }, ctx) {
    // The Secret records its own age, so a run that dies halfway neither skips a rotation nor repeats one.
    const secret = await ctx.get(Secret, name);
    const dueAfter = (time: string): Date => new Date(Date.parse(time) + spec.passwordDays * DAY_MS);
    let issuedAt = secret?.metadata.annotations?.[ISSUED_AT] ?? '';
    let password = secret?.data?.password;
    if (!password || !(dueAfter(issuedAt) > ctx.now())) {
      issuedAt = timestamp(ctx.now());
      password = btoa(randomBytes(24).toString('base64url'));
    }
    const annotations = { [ISSUED_AT]: issuedAt };
    await ctx.apply(Secret, { metadata: { name, annotations }, data: { password } });
    const requeueAt = dueAfter(issuedAt);
    ctx.status.nextRotation = timestamp(requeueAt);

    const labels = { 'example.com/web-app': name };
    const env = [{ name: 'PASSWORD', valueFrom: { secretKeyRef: { name, key: 'password' } } }];
    await ctx.apply(Service, {
      metadata: { name },
      spec: { selector: labels, ports: [{ port: 80, targetPort: spec.port }] },
    });
    await ctx.apply(Deployment, {
      metadata: { name },
      spec: {
        replicas: spec.replicas,
        selector: { matchLabels: labels },
        template: {
          // Pods read the password as they start, and a changed annotation replaces them.
          metadata: { labels, annotations },
          spec: { containers: [{ name: 'app', image: spec.image, env }] },
        },
      },
    });

    const { metadata, status } = (await ctx.get(Deployment, name)) ?? {};
    const counts = [status?.replicas, status?.updatedReplicas, status?.availableReplicas];
    const rolledOut =
      status?.observedGeneration === metadata?.generation && counts.every((count = 0) => count === spec.replicas);
    return rolledOut ? done({ requeueAt }) : waiting({ reason: 'RollingOut', requeueAt });
  },
});
