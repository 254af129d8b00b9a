import assert from 'node:assert/strict';
import { join } from 'node:path';
import { ConfigMap } from '../../src/model/resource/builtin.ts';
import { defineKind } from '../../src/model/resource/kind.ts';
import type { TestCluster } from '../../src/testing/cluster.ts';
import { EngineProcess } from '../../src/testing/process.ts';

const Widget = defineKind({ apiVersion: 'bench.example.com/v1', kind: 'Widget' });

/** Runs the `fastify-app.ts` in this folder, on whichever evenkeel Node finds from there. */
export async function checkFastifyApp(cluster: TestCluster, folder: string) {
  const env = { KUBECONFIG: cluster.controlPlane.kubeconfig, REDIS_URL: cluster.valkey.url, PORT: '0' };
  const app = new EngineProcess([], env, folder, join(folder, 'fastify-app.ts'));
  try {
    const url = await app.url();
    assert.deepEqual(await (await fetch(`${url}/hello`)).json(), { hello: 'world' });
    const metadata = { name: 'embedded', namespace: await cluster.namespace() };
    await cluster.ready(Widget, await cluster.create(Widget, { metadata, spec: { value: 'inside' } }));
    assert.equal((await cluster.get(ConfigMap, metadata))?.data?.value, 'inside');

    const [, dashboard, token] = /is at (\S+)#token=([\w-]+)/.exec(app.output)!;
    assert.equal(dashboard, `${url}/operator/`);
    const headers = { authorization: `Bearer ${token}` };
    for (const [path, text] of [
      ['', /<html/],
      ['api/objects', /"embedded"/],
      ['api/openapi.json', /"openapi"/],
      ['queues/', /evenkeel queues/],
      ['queues/api/queues', /"readOnlyMode":true/],
      ['metrics', /^evenkeel_redis_up 1/m],
    ] as const) {
      assert.match(await (await fetch(dashboard + path, { headers })).text(), text);
    }
    assert.equal(await app.stop(), 0);
  } finally {
    app.signal('SIGKILL');
  }
}
