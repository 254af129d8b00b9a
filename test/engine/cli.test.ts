import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ConfigMap, parseYaml } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, test } from 'vitest';
import widgets, { Widget } from '../../examples/widget.ts';
import { EngineProcess } from '../../src/testing/process.ts';
import { writeKubeconfig } from '../support/kubeconfig.ts';
import { startTcpProxy } from '../support/tcp-proxy.ts';

const widget = 'examples/widget.ts';
const folder = mkdtempSync(join(tmpdir(), 'evenkeel-cli-'));
let cluster: TestCluster;
beforeAll(async () => void (cluster = await startCluster({ controllers: widgets, controllerManager: false })));
afterAll(async () => {
  rmSync(folder, { recursive: true });
  await cluster.stop();
});

function file(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const moduleWith = (name, definition) =>
  file(
    `${name}.mts`,
    `import { ConfigMap, defineController } from 'evenkeel'; import { z } from 'zod';\nexport default defineController({ resource: ConfigMap, ${definition} });`,
  );

describe('a mistake stops the command with one message', () => {
  test.for([
    ['an unknown flag', [widget, '--namspace', 'a'], {}, /unknown option '--namspace'/],
    ['a bad port', [widget, '--port', 'http'], {}, /--port.*0 to 65535/],
    ['a bad duration', [widget, '--lease', '5'], {}, /--lease.*such as 500ms/],
    ['a missing module', ['./nothing.ts'], {}, /neither a file nor a built-in/],
    ['a syntax error', [file('broken.mts', 'export default {{')], {}, /broken.mts cannot be loaded.*broken.mts:1/],
    ['no controller', [file('empty.mts', 'export default 1')], {}, /no controller as its default export/],
    ['a misspelt option', [moduleWith('misspelt', 'reconcile() {}, own: []')], {}, /Controller ConfigMap.*"own"/],
    ['an endless timeout', [moduleWith('endless', "reconcile() {}, timeout: '30d'")], {}, /timeout must be from/],
    [
      'a missing setting',
      [moduleWith('settings', 'reconcile() {}, settings: z.object({ REGION: z.string() })')],
      {},
      /REGION: it is not set/,
    ],
    [
      'twin names',
      [moduleWith('one', 'reconcile() {}'), moduleWith('two', 'reconcile() {}')],
      {},
      /Two controllers are called "configmap"/,
    ],
    ['no cluster', [widget], { KUBECONFIG: '', KUBERNETES_SERVICE_HOST: '' }, /Set KUBECONFIG/],
    ['a missing kubeconfig', [widget], { KUBECONFIG: join(folder, 'none') }, /does not exist/],
    [
      'a broken kubeconfig',
      [widget],
      { KUBECONFIG: file('broken', 'users: [hunter2\nb: {') },
      /not a usable kubeconfig/,
    ],
    ['no current context', [widget], { KUBECONFIG: file('aimless', 'kind: Config') }, /use-context/],
    ['a bad Redis URL', [widget], { REDIS_URL: 'http://:hunter2@127.0.0.1' }, /REDIS_URL is not understood/],
    ['a worker with no Redis', [widget], { REDIS_URL: '' }, /Set REDIS_URL/],
  ] as const)('%s', async ([, args, env, message], { expect }) => {
    const process = cluster.spawn('worker', args, env);
    expect(await process.exited).toBe(1);
    expect(process.output).toMatch(message);
    expect(process.output).not.toMatch(/^\s+at |hunter2/m);
    expect(process.output.trim().split('\n').length).toBeLessThanOrEqual(3);
  });

  test('a taken port', async ({ expect }) => {
    const process = cluster.spawn('gateway', [widget, '--port', `${cluster.valkey.port}`]);
    expect(await process.exited).toBe(1);
    expect(process.output).toMatch(/Cannot listen.*--port/);
  });
});

test('an API server that is away is reported, and waited for', async ({ expect, onTestFinished }) => {
  const proxy = await startTcpProxy(Number(new URL(cluster.controlPlane.server).port));
  onTestFinished(proxy.close);
  proxy.stall(true);
  const process = cluster.spawn('run', [widget, '-n', 'default'], {
    KUBECONFIG: writeKubeconfig(cluster, { server: `https://127.0.0.1:${proxy.port}` }),
  });
  const url = await process.url();
  await expect.poll(() => (proxy.cut(), process.output)).toContain('cannot be reached');
  expect([(await fetch(`${url}/healthz`)).status, (await fetch(`${url}/readyz`)).status]).toEqual([200, 503]);
  proxy.stall(false);
  await process.ready();
  expect(await process.stop()).toBe(0);
});

test('run works on a private Valkey, only in its namespaces, and logs JSON', async ({ expect }) => {
  const [inside, outside] = await Promise.all([cluster.namespace(), cluster.namespace()]);
  const [ignored, served] = await Promise.all(
    [outside, inside].map((namespace) =>
      cluster.create(Widget, { metadata: { name: 'a', namespace }, spec: { value: 'a' } }),
    ),
  );
  const process = cluster.spawn('run', [widget, '--namespace', inside], { REDIS_URL: '' });
  await cluster.ready(Widget, served!);
  expect(await process.stop('SIGINT')).toBe(0);
  expect(await cluster.get(ConfigMap, ignored!)).toBeUndefined();
  expect(
    process.output
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toContainEqual(expect.objectContaining({ object: `${inside}/a`, result: 'done' }));
});

test('G10: a missing await is logged and ends nothing, and enqueue stays within the namespaces', async ({ expect }) => {
  const [inside, outside] = await Promise.all([cluster.namespace(), cluster.namespace()]);
  const careless = moduleWith(
    'careless',
    `finalize() {}, async reconcile(_, ctx) {
      await ctx.enqueue(ConfigMap, { name: 'a', namespace: '${outside}' });
      void Promise.reject(new Error('hunter2'));
    }`,
  );
  const create = (name, namespace) => cluster.create(ConfigMap, { metadata: { name, namespace } });
  const [ignored] = await Promise.all([create('a', outside), create('a', inside)]);
  const process = cluster.spawn('run', [careless, '--namespace', inside], { REDIS_URL: '' });
  await expect.poll(() => process.output).toMatch(/careless\.mts.*nothing awaited/);
  await cluster.waitFor(ConfigMap, await create('b', inside), ({ metadata }) => metadata.finalizers !== undefined);
  expect(await process.stop()).toBe(0);
  expect(process.output).not.toContain('hunter2');
  expect((await cluster.get(ConfigMap, ignored))!.metadata.finalizers).toBeUndefined();
});

test('manifests --only crds prints what kubectl applies', async ({ expect }) => {
  const process = new EngineProcess(['manifests', widget, '--only', 'crds'], {});
  expect(await process.exited).toBe(0);
  expect(await parseYaml(process.output)).toMatchObject([{ metadata: { name: 'widgets.bench.example.com' } }]);
  expect(await cluster.controlPlane.kubectl(['apply', '-f', '-'], process.output)).toMatchObject({ exitCode: 0 });
});
