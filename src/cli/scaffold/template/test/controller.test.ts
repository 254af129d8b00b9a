import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { ConfigMap } from 'evenkeel';
import { startCluster } from 'evenkeel/testing';
import controller from '../src/controller.ts';
import { Greeting } from '../src/greeting.ts';

// A real API server, which is gone when the tests end.
const cluster = await startCluster({ controllers: controller });
after(() => cluster.stop());
await cluster.run({ webhooks: true });

test('a Greeting keeps its text in a ConfigMap', async () => {
  const metadata = { name: 'ada', namespace: await cluster.namespace() };
  await cluster.create(Greeting, { metadata, spec: { name: 'Ada', language: 'fr' } });

  const greeting = await cluster.ready(Greeting, metadata);
  assert.equal(greeting.status?.text, 'Bonjour, Ada!');

  await cluster.delete(ConfigMap, metadata);
  await cluster.waitFor(ConfigMap, metadata, ({ data }) => data?.text === 'Bonjour, Ada!');
  await cluster.assertQuiet(Greeting, metadata);
});

test('the language cannot be changed', async () => {
  const metadata = { name: 'ada', namespace: await cluster.namespace() };
  await cluster.create(Greeting, { metadata, spec: { name: 'Ada' } });

  await assert.rejects(cluster.patch(Greeting, metadata, { spec: { language: 'fr' } }), /cannot be changed/);
});
