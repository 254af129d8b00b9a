import { randomUUID } from 'node:crypto';
import { mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  CustomResourceDefinition,
  defineController,
  defineResource,
  ServiceAccount,
} from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { z } from 'zod';
import widgets, { Widget } from '../../examples/widget.ts';
import { crdsOf } from '../../src/engine/manifests/crds.ts';
import { issueCertificate } from '../../src/toolkit/pki/issue.ts';
import { createAccount, tokenOf } from '../support/accounts.ts';
import { startApiProxy } from '../support/api-proxy.ts';
import { writeKubeconfig } from '../support/kubeconfig.ts';
import { tracesOf } from '../support/redis-contents.ts';

let cluster: TestCluster;
beforeAll(async () => void (cluster = await startCluster({ controllers: widgets })));
afterAll(() => cluster.stop());

/** An engine with a namespace and a queue of its own. */
async function install(options = {}) {
  const namespace = await cluster.namespace();
  const engine = await cluster.run({
    namespaces: [namespace],
    redis: { url: cluster.valkey.url, prefix: namespace },
    ...options,
  });
  const url = await engine.serve({ host: '127.0.0.1', port: 0 });
  const at = (name) => ({ name, namespace });
  return {
    namespace,
    at,
    readiness: async () => (await fetch(`${url}/readyz`)).json() as Promise<any>,
    converge: async (name) =>
      cluster.ready(Widget, await cluster.create(Widget, { metadata: at(name), spec: { value: 'a' } })),
    [Symbol.asyncDispose]: () => engine.stop(),
  };
}

const rules = (...resources) => [
  {
    apiGroups: ['', 'bench.example.com'],
    resources: ['namespaces', 'events', 'widgets', 'widgets/*', ...resources],
    verbs: ['*'],
  },
  { apiGroups: ['bench.example.com'], resources: ['widgets/status', 'widgets/finalizers'], verbs: ['*'] },
];

/** A service account with its own ClusterRole of the same name. */
async function account(held = rules('configmaps')) {
  const created = await createAccount(
    cluster,
    held.map((rule) => ({ rule })),
  );
  return { name: created.name, token: await tokenOf(cluster, created) };
}

/** A folder that changes as a mounted Secret does, by swapping a symlink. */
function mountedFolder() {
  const path = join(cluster.controlPlane.directory, randomUUID());
  return {
    path,
    swap(files: Record<string, string>) {
      const next = `${path}-${randomUUID()}`;
      mkdirSync(next);
      for (const [name, text] of Object.entries(files)) writeFileSync(join(next, name), text);
      symlinkSync(next, `${path}.new`);
      renameSync(`${path}.new`, path);
    },
  };
}

describe.concurrent('watches and requests', () => {
  test('a watch that goes silent is reopened, and no relist is needed', async ({ expect }) => {
    using proxy = await startApiProxy(cluster);
    await using site = await install({ kubeconfig: proxy.kubeconfig });
    const widget = await site.converge('a');
    await expect.poll(() => proxy.watches.size).toBe(2);
    proxy.watches.forEach((watch) => watch.mute());
    await cluster.patch(Widget, widget, { spec: { value: 'b' } });
    await cluster.waitFor(ConfigMap, widget, ({ data }) => data?.value === 'b', { timeoutMs: 90_000 });
    expect(proxy.count('list', 'widgets')).toBe(1);
  });

  test('an edit that no watch reports resets the backoff', async ({ expect }) => {
    const namespace = await cluster.namespace();
    let runsSinceEdit = 0;
    const failing = defineController({
      resource: Widget,
      reconcile({ spec }) {
        if (spec.value === 'edited') runsSinceEdit++;
        throw new Error('It always fails');
      },
    });
    await using _worker = await cluster.run({ controllers: failing, roles: ['worker'], namespaces: [namespace] });
    const failures = async () => (await cluster.queue(Widget).inspect.stateOf(`${namespace}/a`)).last!.failures!;
    const widget = await cluster.create(Widget, { metadata: { name: 'a', namespace }, spec: { value: 'a' } });
    await cluster.runNow(Widget, widget);
    await expect.poll(failures).toBeGreaterThan(2);
    await cluster.patch(Widget, widget, { spec: { value: 'edited' } });
    await expect.poll(async () => (await failures()) - runsSinceEdit).toBeLessThanOrEqual(0);
  });

  test('a 410 inside a watch costs one paged relist, which finds what was deleted meanwhile', async ({ expect }) => {
    using proxy = await startApiProxy(cluster);
    await using site = await install({ kubeconfig: proxy.kubeconfig });
    const [deleted, robbed] = await Promise.all([site.converge('deleted'), site.converge('robbed')]);
    await expect.poll(() => proxy.watches.size).toBe(2);

    const held: any[] = [];
    proxy.intercept = ({ verb }, reply) => verb === 'watch' && held.push(reply);
    proxy.watches.forEach((watch) => watch.cut());
    await expect.poll(() => held).toHaveLength(2);
    expect(await site.readiness()).toMatchObject({ ready: false });
    await cluster.delete(Widget, deleted);
    await cluster.gone(ConfigMap, deleted);
    await cluster.delete(ConfigMap, robbed);
    proxy.intercept = undefined;
    const expired = {
      type: 'ERROR',
      object: { kind: 'Status', code: 410, reason: 'Expired', message: 'too old resource version' },
    };
    for (const reply of held) reply.writeHead(200).end(`${JSON.stringify(expired)}\n`);

    await cluster.waitFor(ConfigMap, robbed);
    await expect.poll(() => tracesOf(cluster, `${site.namespace}/deleted`)).toEqual([]);
    await expect.poll(site.readiness).toMatchObject({ ready: true });
    const lists = proxy.requests.filter(({ verb }) => verb === 'list');
    expect(lists.map(({ resource }) => resource).toSorted()).toEqual([
      'configmaps',
      'configmaps',
      'widgets',
      'widgets',
    ]);
    expect(lists.every(({ url }) => url.searchParams.has('limit'))).toBe(true);
  });

  test('a list of several pages misses nothing', async ({ expect }) => {
    const namespace = await cluster.namespace();
    for (let start = 0; start < 520; start += 20) {
      await Promise.all(
        Array.from({ length: 20 }, (_, index) =>
          cluster.create(ServiceAccount, { metadata: { name: `n${start + index}`, namespace, labels: { paged: '' } } }),
        ),
      );
    }
    const pages = await Array.fromAsync(
      cluster.kube.pages(ServiceAccount, { namespace, labels: { paged: true }, metadataOnly: true }),
    );
    expect(pages.length).toBeGreaterThan(1);
    expect(new Set(pages.flatMap(({ items }) => items.map(({ metadata }) => metadata.name))).size).toBe(520);
  });

  test('a plain-text 429 is retried no sooner than its Retry-After', async ({ expect }) => {
    using proxy = await startApiProxy(cluster);
    const throttled = ['list', 'watch', 'patch'];
    proxy.intercept = ({ verb, resource }, reply) =>
      resource === 'widgets' &&
      throttled.includes(verb) &&
      proxy.count(verb, resource) <= 3 &&
      reply.writeHead(429, { 'retry-after': '2' }).end('Too many requests');
    await using site = await install({ kubeconfig: proxy.kubeconfig });
    await cluster.ready(Widget, await cluster.create(Widget, { metadata: site.at('a'), spec: { value: 'a' } }), {
      timeoutMs: 60_000,
    });
    for (const verb of throttled) {
      await expect.poll(() => proxy.count(verb, 'widgets')).toBeGreaterThan(3);
      const times = proxy.requests
        .filter((seen) => seen.verb === verb && seen.resource === 'widgets')
        .map(({ at }) => at);
      for (const retry of [1, 2, 3]) expect(times[retry]! - times[retry - 1]!).toBeGreaterThanOrEqual(2000);
    }
  });

  test("a proxy's 404 is not taken for an object's absence", async ({ expect }) => {
    using proxy = await startApiProxy(cluster);
    proxy.intercept = ({ verb, resource }, reply) =>
      verb === 'get' &&
      resource === 'widgets' &&
      proxy.count(verb, resource) < 3 &&
      reply.writeHead(404).end('<html>Not here</html>');
    await using site = await install({ kubeconfig: proxy.kubeconfig });
    await site.converge('a');
    expect(proxy.count('get', 'widgets')).toBeGreaterThanOrEqual(3);
  });

  test('a forbidden kind is named once, the rest works, and the right is picked up when granted', async ({
    expect,
  }) => {
    const writeOnly = { apiGroups: [''], resources: ['configmaps'], verbs: ['get', 'create', 'patch', 'delete'] };
    const { name, token } = await account([...rules(), writeOnly]);
    await using site = await install({ kubeconfig: writeKubeconfig(cluster, { user: { token } }) });
    const widget = await site.converge('a');
    await expect
      .poll(async () => (await site.readiness()).problems)
      .toEqual({ watches: { [`ConfigMap in ${site.namespace}`]: 'forbidden' } });
    await cluster.delete(ConfigMap, widget);

    await cluster.patch(ClusterRole, { name }, { rules: rules('configmaps') });
    await cluster.waitFor(ConfigMap, widget);
    expect(cluster.logs.filter((line) => line.includes(name) && line.includes(site.namespace))).toEqual([
      expect.stringMatching(/cannot list resource \\"configmaps\\"/),
    ]);
  });

  test('a CRD may come late, go and come again, while other controllers go on', async ({ expect }) => {
    const Late = defineResource({ apiVersion: 'late.example.com/v1', kind: 'Late', spec: z.object({}) });
    const late = defineController({ resource: Late, reconcile() {} });
    await using site = await install({ controllers: [widgets, late] });
    const [crd] = crdsOf([late]);
    for (const round of ['first', 'second']) {
      await expect
        .poll(async () => (await site.readiness()).problems)
        .toEqual({ watches: { [`${Late.id} in ${site.namespace}`]: 'waiting for its CRD' } });
      await site.converge(round);
      await cluster.create(CustomResourceDefinition, crd!);
      await expect.poll(() => cluster.create(Late, { metadata: site.at(round), spec: {} })).toBeDefined();
      await cluster.ready(Late, site.at(round));
      await cluster.delete(CustomResourceDefinition, crd!);
      await cluster.gone(CustomResourceDefinition, crd!);
    }
  });
});

describe.concurrent('credentials that change', () => {
  for (const form of ['tokenFile', 'exec']) {
    test(`${form}: a new token is used when the old one stops working`, async ({ expect }) => {
      const [old, next] = await Promise.all([account(), account()]);
      const folder = mountedFolder();
      const files = ({ token }) => ({ token: `${token}\n`, exec: JSON.stringify({ status: { token } }) });
      folder.swap(files(old));
      const user =
        form === 'exec'
          ? { exec: { command: 'cat', args: [join(folder.path, 'exec')] } }
          : { tokenFile: join(folder.path, 'token') };
      await using site = await install({ kubeconfig: writeKubeconfig(cluster, { user }) });
      await site.converge('before');

      folder.swap(files(next));
      await cluster.delete(ServiceAccount, { name: old.name, namespace: 'default' });
      // The API server remembers a good token for ten seconds.
      await expect
        .poll(
          async () => (await cluster.controlPlane.kubectl(['--token', old.token, 'get', '--raw', '/api'])).exitCode,
          { interval: 2000 },
        )
        .toBe(1);
      await site.converge('after');
    });
  }

  test('a rotated client certificate is used', async () => {
    const folder = mountedFolder();
    const { name } = await account();
    const become = async (user) => {
      folder.swap({
        ...(await issueCertificate(cluster.controlPlane.clientCa, {
          commonName: user,
          usages: ['client'],
          lifetime: '1h',
        })),
      });
      await cluster.patch(ClusterRoleBinding, { name }, { subjects: [{ kind: 'User', name: user }] });
    };
    await become('old');
    const user = { 'client-certificate': join(folder.path, 'cert'), 'client-key': join(folder.path, 'key') };
    await using site = await install({ kubeconfig: writeKubeconfig(cluster, { user }) });
    await site.converge('before');
    await become('new');
    await site.converge('after');
  });
});

test('after the API server restarts under load, all converges with at most one relist of each kind', async ({
  expect,
}) => {
  using proxy = await startApiProxy(cluster);
  await using site = await install({ kubeconfig: proxy.kubeconfig, roles: ['gateway'] });
  // A worker lists the objects of a backlog, which is no relist, so it goes past the proxy.
  const redis = { url: cluster.valkey.url, prefix: site.namespace };
  await using _worker = await cluster.run({ roles: ['worker'], namespaces: [site.namespace], redis });
  const all = await Promise.all(
    Array.from({ length: 150 }, (_, index) =>
      cluster.create(Widget, { metadata: site.at(`w${index}`), spec: { value: 'a', delayMs: 500 } }),
    ),
  );
  await cluster.controlPlane.restartApiServer();
  await expect.poll(() => cluster.patch(Widget, all[0]!, { spec: { value: 'b' } })).toBeDefined();
  for (const widget of all) await cluster.ready(Widget, widget);
  const relists = (resource) =>
    proxy.requests.filter(
      (seen) => seen.verb === 'list' && seen.resource === resource && !seen.url.searchParams.has('continue'),
    ).length - 1;
  expect(Math.max(relists('widgets'), relists('configmaps'))).toBeLessThanOrEqual(1);
});
