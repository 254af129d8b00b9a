// The kit's waits, with an engine that hears everything from the API server late.
import { ConfigMap } from 'evenkeel';
import { startCluster } from 'evenkeel/testing';
import { afterAll, expect, test } from 'vitest';
import widgets, { Widget } from '../../examples/widget.ts';
import { writeKubeconfig } from '../support/kubeconfig.ts';
import { startTcpProxy } from '../support/tcp-proxy.ts';

const cluster = await startCluster({ controllers: widgets, controllerManager: false });
const proxy = await startTcpProxy(Number(new URL(cluster.controlPlane.server).port));
afterAll(() => cluster.stop().then(proxy.close));
proxy.delay(() => 100);
const engine = await cluster.run({
  kubeconfig: writeKubeconfig(cluster, { server: `https://127.0.0.1:${proxy.port}` }),
});
const wasDrained = engine.gateway!.handlers[0]!.outbox.drained;

test("run returns after the gateway's first pass", () => {
  expect(wasDrained).toBe(true);
});

test.for([
  ['settled', (widget) => cluster.settled(Widget, widget)],
  ['idle', () => cluster.idle(Widget)],
  ['assertQuiet', (widget) => cluster.assertQuiet(Widget, widget)],
] as const)('%s waits for the run that an edit of a child causes', async ([name, wait]) => {
  const metadata = { name: name.toLowerCase(), namespace: 'default' };
  const widget = await cluster.settled(Widget, await cluster.create(Widget, { metadata, spec: { value: 'ours' } }));
  await cluster.patch(ConfigMap, metadata, { data: { value: 'drift' } });
  await wait(widget);
  expect((await cluster.get(ConfigMap, metadata))!.data).toEqual({ value: 'ours' });
});
