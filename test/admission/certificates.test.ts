import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import { connect } from 'node:tls';
import {
  ConfigMap,
  defineController,
  MutatingWebhookConfiguration,
  Namespace,
  readCertificates,
  Secret,
  ValidatingWebhookConfiguration,
} from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { Agent, request } from 'undici';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { DRAIN_MS } from '../../src/engine/http/drain.ts';
import { certificateFiles, renewed, sharedSecret } from '../../src/engine/admission/certificates.ts';
import { Registration } from '../../src/engine/admission/registration.ts';
import { issueCa, issueCertificate } from '../../src/toolkit/pki/issue.ts';
import { onFreePort } from '../../src/toolkit/programs/ports.ts';
import type { Engine } from '../../src/engine/engine.ts';
import { webhookConfigurations } from '../../src/engine/admission/configurations.ts';
import { installOf, webhookRules } from '../../src/engine/admission/install.ts';
import { createAccount, kubeconfigOf } from '../support/accounts.ts';
import { startApiProxy } from '../support/api-proxy.ts';
import { Gadget, registered } from './fixtures.ts';

vi.mock('node:timers/promises', async (original) => {
  const timers = await original<typeof import('node:timers/promises')>();
  return { ...timers, setTimeout: vi.fn(timers.setTimeout) };
});
const { setTimeout: wait } = process.getBuiltinModule('node:timers/promises');

const sizing = (size: number) =>
  defineController({ resource: Gadget, mutate: (gadget) => void (gadget.spec = { size, ...gadget.spec }) });
const gadgets = sizing(3);

let cluster: TestCluster;
const engines: Engine[] = [];
beforeAll(async () => {
  cluster = await startCluster({ controllers: gadgets, controllerManager: false });
});
afterEach(async () => {
  await Promise.all(engines.splice(0).map((engine) => engine.stop()));
  await cluster.removeWebhooks();
});
afterAll(() => cluster?.stop());

async function gateway(webhooks = {}, options = {}) {
  const engine = await cluster.run({ roles: ['gateway'], webhooks: { checkEvery: 500, ...webhooks }, ...options });
  engines.push(engine);
  return engine;
}

let created = 0;
const create = (namespace = 'default', spec: any = {}, metadata = {}) =>
  cluster.create(Gadget, { metadata: { name: `g${created++}`, namespace, ...metadata }, spec });

/** What a new connection is shown. Rejects unless the API server would accept it. */
async function presented(engine: Engine): Promise<string> {
  const { ca } = await registered(cluster, engine);
  const socket = connect({ host: '127.0.0.1', port: engine.admission!.port, ca });
  try {
    await once(socket, 'secureConnect');
  } catch (error) {
    // After a stall, the CAs that were read above may be those of several checks ago.
    if ((await registered(cluster, engine)).ca === ca) throw error;
    return presented(engine);
  }
  const certificate = socket.getPeerX509Certificate()!.toString();
  socket.destroy();
  return certificate;
}

/** Creates, and new connections to each gateway, one after another until `change` is done. Any failure rejects. */
async function underLoad(change: () => Promise<unknown>) {
  let going = true;
  const load = async () => {
    while (going) await Promise.all([create(), ...engines.map(presented), setTimeout(20)]);
    // A changed bundle makes the API server connect afresh.
    await create();
  };
  await Promise.all([load(), change().finally(() => (going = false))]);
}

test('two gateways that start together share one CA, and replacing it fails no create', async () => {
  const pair = await Promise.all([gateway(), gateway()]);
  const first = await presented(pair[0]);
  expect(await presented(pair[1])).toBe(first);
  expect(readCertificates((await registered(cluster, pair[0])).ca)).toHaveLength(1);

  const secret = { name: pair[0].admission!.install.name, namespace: 'default' };
  await underLoad(async () => {
    await cluster.delete(Secret, secret);
    for (const engine of pair) await expect.poll(() => presented(engine)).not.toBe(first);
    // The last step, which comes ten minutes later when left alone: the old CA is trusted no more.
    const signer = (await cluster.get(Secret, secret))!.data!['signer.crt']!;
    await cluster.patch(Secret, secret, { data: { 'ca.crt': signer } });
    await expect.poll(async () => (await registered(cluster, pair[0])).ca).toBe(atob(signer));
    expect(new X509Certificate(first).verify(new X509Certificate(atob(signer)).publicKey)).toBe(false);
  });
  expect(await presented(pair[1])).toBe(await presented(pair[0]));
});

test('with age the certificate is renewed, then the CA, and the old CA goes after an overlap', async () => {
  const after = (days: number) => new Date(Date.UTC(2030, 0) + days * 86_400_000);
  const at = (days: number, stored = {}) => renewed(stored, '', 'hooks.example.svc', after(days));
  const start = await at(0);
  expect(await at(290, start)).toEqual(start);
  const yearOn = await at(293, start);
  expect([yearOn['tls.crt'] === start['tls.crt'], yearOn['ca.crt']]).toEqual([false, start['ca.crt']]);
  const rotated = await at(2921, yearOn);
  expect(rotated['ca.crt']).toBe(start['signer.crt'] + rotated['signer.crt']);
  expect(await at(2921.01, rotated)).toEqual({ ...rotated, 'ca.crt': rotated['signer.crt'] });
});

test('certificate files may vanish and return from another CA, and no create fails', async () => {
  const folder = `${cluster.controlPlane.directory}/certs`;
  // As the kubelet mounts a Secret: the files are links through one link that is swapped.
  async function mount(version: string) {
    const ca = await issueCa({ commonName: version, lifetime: '1d' });
    const pair = await issueCertificate(ca, {
      commonName: 'hooks',
      hosts: ['127.0.0.1'],
      usages: ['server'],
      lifetime: '1d',
    });
    await mkdir(`${folder}/${version}`, { recursive: true });
    for (const [name, pem] of Object.entries({ 'tls.crt': pair.cert, 'tls.key': pair.key, 'ca.crt': ca.cert })) {
      await writeFile(`${folder}/${version}/${name}`, pem.replaceAll('\n', '\r\n'));
    }
    await symlink(version, `${folder}/..next`);
    await rename(`${folder}/..next`, `${folder}/..data`);
    return pair.cert;
  }
  await expect(gateway({ certDir: folder })).rejects.toThrow(/Cannot use the certificate in .*certs/);
  const first = await mount('one');
  for (const name of ['tls.crt', 'tls.key', 'ca.crt']) await symlink(`..data/${name}`, `${folder}/${name}`);
  using proxy = await startApiProxy(cluster);
  const engine = await gateway({ certDir: folder }, { kubeconfig: proxy.kubeconfig });
  const checks = () => proxy.count('get', ValidatingWebhookConfiguration.plural);

  await underLoad(async () => {
    await rm(`${folder}/..data`);
    const before = checks();
    await expect.poll(checks).toBeGreaterThan(before + 4);
    expect(await presented(engine)).toBe(first);
    const second = await mount('two');
    await expect.poll(() => presented(engine)).toBe(second);
  });
  // A check that the files vanish under complains of another file than the later ones do.
  const complaints = cluster.logs.filter((line) => /Cannot use the certificate.*open '[^']*tls\.crt'/.test(line));
  expect(complaints).toHaveLength(1);
});

/** Gateways that check only when they are told to, on a clock that moves only when it is told to. */
function stepped(name: string) {
  const install = installOf([gadgets], { name, endpoint: { service: { namespace: 'default', name } } });
  const wanted = webhookConfigurations([gadgets], install)[1]!;
  let now = Math.ceil(performance.now());
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  return {
    wanted,
    stored: () => cluster.get(ValidatingWebhookConfiguration, { name }),
    pass: (minutes: number) => void (now += minutes * 60_000),
    checker(source = sharedSecret(cluster.kube, install)) {
      const registration = new Registration(cluster.kube, wanted);
      return async () => registration.write((await source(await registration.read())).bundle);
    },
    [Symbol.dispose]: () => clock.mockRestore(),
  };
}

test('gateways with the Secret keep the CA of those with files through a rollout, and drop it afterwards', async () => {
  using site = stepped('switching');
  const issued = await issueCa({ commonName: 'issued', lifetime: '1d' });
  const folder = `${cluster.controlPlane.directory}/issued`;
  await mkdir(folder);
  for (const [name, pem] of Object.entries({ 'tls.crt': issued.cert, 'tls.key': issued.key, 'ca.crt': issued.cert })) {
    await writeFile(`${folder}/${name}`, pem);
  }
  const withFiles = site.checker(certificateFiles(folder));
  const isTrusted = async () => atob((await site.stored())!.webhooks![0]!.clientConfig.caBundle!).includes(issued.cert);
  const [one, two] = [site.checker(), site.checker()];
  await one();

  // The second time, the same gateways meet a CA that they have dropped before.
  for (let rollout = 0; rollout < 2; rollout++) {
    await withFiles();
    for (const minutes of [0, 9]) {
      site.pass(minutes);
      for (const check of [one, two, withFiles]) expect(await check()).toBeUndefined();
    }
    expect(await isTrusted()).toBe(true);
    site.pass(2);
    const late = site.checker();
    for (const check of [late, one, two, late]) await check();
    expect(await isTrusted()).toBe(false);
  }
});

test("an install's configuration is put back as the install's", async () => {
  using site = stepped('printed');
  const labels = { 'app.kubernetes.io/instance': 'printed', 'app.kubernetes.io/managed-by': 'Helm' };
  const annotations = { ...site.wanted.metadata.annotations, 'meta.helm.sh/release-name': 'printed' };
  const metadata = { name: 'printed', labels, annotations };
  await cluster.create(ValidatingWebhookConfiguration, { metadata, webhooks: site.wanted.webhooks });
  const check = site.checker();
  await check();
  await cluster.delete(ValidatingWebhookConfiguration, metadata);
  await check();
  expect(await site.stored()).toBeUndefined();
  site.pass(1);
  await check();
  const restored = await site.stored();
  await cluster.delete(ValidatingWebhookConfiguration, metadata);
  expect(restored).toMatchObject({ metadata, webhooks: site.wanted.webhooks });
});

test('a configuration that is edited or deleted is restored', async () => {
  const engine = await gateway();
  const { metadata, webhooks } = await registered(cluster, engine);
  const current = async () => (await registered(cluster, engine)).webhooks;
  await cluster.patch(ValidatingWebhookConfiguration, metadata, {
    webhooks: [{ ...webhooks![0], failurePolicy: 'Ignore' }],
  });
  await expect.poll(current).toEqual(webhooks);
  await cluster.delete(ValidatingWebhookConfiguration, metadata);
  await expect.poll(current).toEqual(webhooks);
});

test('a writer that keeps changing a configuration is named in one warning', async () => {
  const engine = await gateway({ checkEvery: 50 });
  const { metadata, webhooks } = await registered(cluster, engine);
  const enforcer = cluster.kube.with({ manager: 'enforcer' });
  const logged = cluster.logs.length;
  const warnings = () => cluster.logs.slice(logged).filter((line) => line.includes('keeps changing'));
  for (let round = 1; round <= 5; round++) {
    await enforcer.patch(ValidatingWebhookConfiguration, metadata, {
      webhooks: [{ ...webhooks![0], failurePolicy: 'Ignore' }],
    });
    await expect.poll(async () => (await registered(cluster, engine)).webhooks).toEqual(webhooks);
    if (round === 2) expect(warnings()).toEqual([]);
  }
  expect(warnings()).toEqual([expect.stringMatching(/enforcer.*ValidatingWebhookConfiguration/)]);
});

test('in a rollout the later rules stand, though the earlier gateway is still there', async () => {
  const rollout = { name: 'rollout', checkEvery: 20 };
  await gateway(rollout, { controllers: [defineController({ resource: Gadget, validate() {} })] });
  const later = await gateway({ ...rollout, checkEvery: 60_000 });
  // Only the earlier one checks often enough to register the CA that this adds, which shows that it has looked.
  const { cert } = await issueCa({ commonName: 'another', lifetime: '1d' });
  const bundle = (await registered(cluster, later)).ca + cert;
  await cluster.patch(Secret, { name: 'rollout', namespace: 'default' }, { data: { 'ca.crt': btoa(bundle) } });
  const mutating = async () =>
    (await cluster.get(MutatingWebhookConfiguration, rollout))!.webhooks?.[0]?.clientConfig.caBundle;
  await expect.poll(mutating).toBe(btoa(bundle));
  expect((await create()).spec.size).toBe(3);
});

test('installs in different namespaces keep apart', async () => {
  const [one, two] = [await cluster.namespace(), await cluster.namespace()];
  await Promise.all([gateway({}, { namespaces: [one] }), gateway({}, { namespaces: [two], controllers: [sizing(4)] })]);
  expect([(await create(one)).spec.size, (await create(two)).spec.size]).toEqual([3, 4]);
  await expect(create()).rejects.toThrow('spec.size: Required value');
});

test('an install that is limited to a namespace reviews every Namespace', async () => {
  const controllers = [defineController({ resource: Namespace, validate: (_, ctx) => ctx.forbid('no more') })];
  await gateway({}, { controllers, namespaces: ['default'] });
  await expect(cluster.create(Namespace, { metadata: { name: 'unwatched' } })).rejects.toThrow('no more');
});

test('a start with other controllers at the same URL removes what the last one registered', async () => {
  const { port } = (await onFreePort((port) => gateway({ port }))).admission!;
  await engines.pop()!.stop();
  // As on a developer's machine: an install's account may not see other registrations.
  const { kubeconfig } = cluster.controlPlane;
  await gateway({ port }, { controllers: [defineController({ resource: ConfigMap, validate() {} })], kubeconfig });
  expect((await create('default', { size: 1, min: 2 })).spec.size).toBe(1);
});

test('with every gateway down, kube-system, its own namespace and finalizers are not held up', async () => {
  const home = await cluster.namespace();
  const controllers = [gadgets, defineController({ resource: ConfigMap, validate: (_, ctx) => ctx.forbid('no') })];
  await gateway({ namespace: home }, { controllers });
  expect((await create(home)).spec.size).toBe(3);
  await cluster.create(ConfigMap, { metadata: { name: 'settings', namespace: home } });
  const held = await create('default', {}, { finalizers: ['example.com/keep'] });
  await engines.pop()!.stop();

  await expect(create()).rejects.toThrow('failed calling webhook');
  for (const namespace of [home, 'kube-system']) await create(namespace, { size: 1 });
  await cluster.delete(Gadget, held);
  for (const more of [{ spec: { size: 1 } }, { metadata: { finalizers: null, labels: { a: 'b' } } }]) {
    await expect(cluster.patch(Gadget, held, { metadata: { finalizers: null }, ...more })).rejects.toThrow(
      'failed calling webhook',
    );
  }
  await cluster.patch(Gadget, held, { metadata: { finalizers: null } });
  await cluster.gone(Gadget, held);
});

test("a Secret of that name that is somebody else's is left alone", async () => {
  const secret = await cluster.create(Secret, { metadata: { name: 'taken', namespace: 'default' } });
  await expect(gateway({ name: 'taken' })).rejects.toThrow("is not evenkeel's");
  expect(await cluster.get(Secret, secret)).toEqual(secret);
});

test('behind a Service, the exported rules are enough to register', async () => {
  const namespace = await cluster.namespace();
  const endpoint = { service: { namespace, name: 'hooks' } };
  const install = installOf([gadgets], { endpoint });
  const rules = webhookRules(install);
  const rights = [
    ...rules.secretNamespace.map((rule) => ({ rule, namespace })),
    ...rules.cluster.map((rule) => ({ rule })),
  ];
  const kubeconfig = await kubeconfigOf(cluster, await createAccount(cluster, rights));

  const engine = await gateway({ service: `${namespace}/hooks` }, { kubeconfig, host: '127.0.0.1' });
  expect(await registered(cluster, engine)).toMatchObject(webhookConfigurations([gadgets], install)[1]!);
  const secret = await cluster.get(Secret, { name: install.name, namespace });
  expect(readCertificates(atob(secret!.data!['tls.crt']!))[0]!.hosts).toEqual([`hooks.${namespace}.svc`]);
});

test('a stopping gateway behind a Service answers on both ports, and ends each connection with its reply', async () => {
  const service = `${await cluster.namespace()}/hooks`;
  const engine = await gateway({ service }, { host: '127.0.0.1', port: 0 });
  const dispatcher = new Agent({ connect: { rejectUnauthorized: false } });
  onTestFinished(() => dispatcher.destroy());
  const urls = [`${engine.url}/healthz`, `https://127.0.0.1:${engine.admission!.port}/`];
  const connections = () =>
    Promise.all(urls.map(async (url) => (await request(url, { dispatcher })).headers.connection));
  expect(await connections()).toEqual(['keep-alive', 'keep-alive']);

  // The drain's clock stands still, so that a stalled machine cannot end it early.
  const ended = Promise.withResolvers<void>();
  vi.mocked(setTimeout).mockImplementation(
    (ms, ...rest) => (ms === DRAIN_MS ? ended.promise : wait(ms, ...rest)) as any,
  );
  const stopped = engine.stop('20s');
  try {
    await expect.poll(connections).toEqual(['close', 'close']);
  } finally {
    vi.mocked(setTimeout).mockReset();
    ended.resolve();
    await stopped;
  }
  await expect(connections()).rejects.toThrow();
});
