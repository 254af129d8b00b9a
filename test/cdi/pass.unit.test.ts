import { Service } from 'evenkeel';
import { expect, test } from 'vitest';
import { want } from '../../src/controllers/cdi/desired/object.ts';
import { Pass } from '../../src/controllers/cdi/pass.ts';
import { settings } from '../../src/controllers/cdi/settings.ts';

test.each([
  ['is reported', new AbortController().signal, ['CreateResourceFailed']],
  ['is not reported once the worker is stopping', AbortSignal.abort(), []],
])('a write that fails %s', async (_what, signal, expected) => {
  const reasons: string[] = [];
  const ctx: any = {
    signal,
    settings: settings.parse({}),
    list: async () => [],
    get: async () => undefined,
    apply: () => Promise.reject(new Error('not sent')),
    event: ({ reason }) => reasons.push(reason),
  };
  const applied = new Pass({ name: 'cdi' } as any, ctx).apply(want(Service, { metadata: { name: 'cdi-api' } }));
  await expect(applied).rejects.toThrow('not sent');
  expect(reasons).toEqual(expected);
});
