import { ConfigMap, defineController } from 'evenkeel';
import { createEngine, SetupError } from 'evenkeel/engine';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { configOf } from '../../src/engine/config.ts';

const controllers = defineController({ resource: ConfigMap, reconcile() {} });
const needy = defineController({ resource: ConfigMap, settings: z.object({ REGION: z.string() }), reconcile() {} });

test.for([
  [{ controllers: undefined }, 'must be the result of defineController'],
  [{ controllers: [ConfigMap] }, 'must be the result of defineController'],
  [{ controllers: [controllers, needy] }, 'Two controllers are called "configmap"'],
  [{ controllers: needy }, 'REGION: it is not set'],
  [{ namespace: 'a' }, 'Unrecognized key: "namespace"'],
  [{ namespaces: [] }, 'name at least one'],
  [{ namespaces: ['Team A'] }, 'namespaces[0]: A namespace is lower-case'],
  [{ roles: ['worker'] }, 'Set REDIS_URL'],
  [{ lease: '100ms' }, 'at least 500ms'],
  [{ shutdownGrace: 'soon' }, '"soon" is not a duration'],
  [{ webhooks: {} }, 'give either "url" or "service"'],
  [{ webhooks: { url: 'https://a.example.com/hooks' } }, 'with no path'],
  [{ webhooks: { service: 'ops/hooks' } }, "Set host: '::'"],
  [{ log: console }, 'expected a Pino logger'],
  [{ log: pino(), logLevel: 'debug' }, 'Set them on that logger'],
  [{ env: { LOG_LEVEL: 'loud' } }, 'LOG_LEVEL is not understood'],
] as const)('mistake %# is refused at once', ([options, message]) => {
  const create = () => createEngine({ controllers, env: {}, ...(options as object) });
  expect(create).toThrow(SetupError);
  expect(create).toThrow(message);
});

test('an option wins over its variable, which wins over the default', () => {
  const env = { KUBECONFIG: 'a', REDIS_URL: 'redis://a', REDIS_PREFIX: 'a', REDIS_CA_FILE: 'ca', LOG_LEVEL: 'warn' };
  expect(configOf({ controllers, env: {} })).toMatchObject({
    redis: { url: undefined, prefix: 'evenkeel' },
    logOptions: { level: 'info' },
    port: undefined,
  });
  expect(configOf({ controllers, env, redis: { prefix: 'b' }, kubeconfig: 'b' })).toMatchObject({
    kubeconfig: 'b',
    redis: { url: 'redis://a', prefix: 'b', caFile: 'ca' },
    logOptions: { level: 'warn' },
  });
});
