import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { defineKind, type Kind, Secret } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { freePort } from '../../bench/harness.ts';
import { crdsOf } from '../../src/engine/manifests/crds.ts';
import { EngineProcess } from '../../src/testing/process.ts';
import { releases } from '../versions/fixtures.ts';
import { crdIn, storeBoxes } from '../versions/load.ts';

const COUNT = 5000;
const LAST_BY_NAME = 'box-999';
const GROUP = 'scale.example.com';
const NAME = 'scale.webhooks.evenkeel.dev';

/** Stands in for a Service: each new connection goes to the next gateway that takes it. */
async function startBalancer(ports: number[]) {
  let turn = 0;
  const portOf = new Map<Socket, number>();
  const pass = (client: Socket, [port, ...others]: number[]) => {
    const gateway = connect({ port: port!, host: '127.0.0.1', noDelay: true });
    const refused = () => (others.length > 0 ? pass(client, others) : client.destroy());
    gateway.once('error', refused).once('connect', () => {
      gateway.off('error', refused).on('error', () => client.destroy());
      portOf.set(client, port!);
      client
        .on('close', () => gateway.destroy())
        .pipe(gateway)
        .pipe(client);
      // A socket that nobody reads never closes.
      gateway.on('close', () => client.resume());
    });
  };
  const server = createServer({ noDelay: true }, (client) => {
    client.on('error', () => undefined);
    pass(client, turn++ % 2 ? ports : ports.toReversed());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return {
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    hasClientsOf: (port: number) => portOf.entries().some(([client, its]) => its === port && !client.closed),
  };
}

/** Keeps the migration from rewriting its last object, so that it cannot end too soon. Returns what lets it go on. */
async function holdLastBox(cluster: TestCluster, Box: Kind) {
  const kindOf = (kind: string) => defineKind({ apiVersion: 'admissionregistration.k8s.io/v1', kind });
  const [Policy, Binding] = [kindOf('ValidatingAdmissionPolicy'), kindOf('ValidatingAdmissionPolicyBinding')];
  const metadata = { name: 'hold' };
  const rule = { apiGroups: [GROUP], apiVersions: ['*'], operations: ['UPDATE'], resources: ['boxes/status'] };
  const resourceRules = [{ ...rule, resourceNames: [LAST_BY_NAME] }];
  const spec = { matchConstraints: { resourceRules }, validations: [{ expression: 'false' }] };
  await cluster.create(Policy, { metadata, spec });
  await cluster.create(Binding, { metadata, spec: { policyName: metadata.name, validationActions: ['Deny'] } });
  const [last] = await cluster.list(Box, { fields: { 'metadata.name': LAST_BY_NAME } });
  const rewrite = () => cluster.kube.with({ dryRun: true }).patch(Box, last!.metadata, {}, 'status');
  await expect.poll(() => rewrite().then(() => 'allowed', String)).toContain('denied request');
  return () => cluster.delete(Binding, metadata);
}

test('5,000 objects migrate under writes in both versions, a killed gateway and a replaced CA', async () => {
  const { V1, V2, both, first, later } = releases(GROUP);
  const cluster = await startCluster({ controllers: first });
  onTestFinished(() => cluster.stop());
  const boxes = await storeBoxes(cluster, GROUP, COUNT);
  const release = await holdLastBox(cluster, V1);
  const deploy = (resource: typeof V2) => cluster.controlPlane.installCrds(crdsOf([later(resource)]));
  const crd = () => crdIn(cluster, GROUP);
  const progress = async () => JSON.parse((await crd()).metadata.annotations?.['evenkeel.dev/migration'] ?? '{}');
  const patiently = { timeout: 400_000, interval: 500 };

  await deploy(both());
  const ports = [await freePort(), await freePort()];
  const balancer = await startBalancer(ports);
  const flags = [
    join(import.meta.dirname, '../versions/box.ts'),
    '--webhook-name',
    NAME,
    '--webhook-url',
    balancer.url,
  ];
  const env = { GROUP, RELEASE: '3', EVENKEEL_TOKEN: 'a-token-for-this-check-alone' };
  const gateways = ports.map((port) => cluster.spawn('gateway', [...flags, '--webhook-port', `${port}`], env));
  // Their first list is converted one object at a time, which can take a slow machine more than a minute.
  await vi.waitFor(() => Promise.all(gateways.map((gateway) => gateway.ready())), patiently);
  await cluster.webhooksInForce();
  await vi.waitFor(() => boxes.expectWhole(), patiently);

  const startedAt = performance.now();
  const writes = await boxes.underWrites(async (betweenWrites) => {
    await deploy(both({ storage: 'v2' }));
    await expect.poll(async () => (await progress()).done, patiently).toBeGreaterThan(0);
    const migrating = gateways.find(({ output }) => output.includes('Migrating every Box'))!;
    const status = async () => {
      const command = new EngineProcess(['status', '--url', await migrating.url()], env);
      return command.exited.then(() => command.output);
    };
    await expect.poll(status).toMatch(/Box is being migrated to v2: \d+ of 5000 objects done/);

    const before = await progress();
    expect(before.done).toBeLessThan(COUNT);
    // The API server does not repeat a review that was sent, so a write that is in a gateway as it dies must fail.
    // So must one that is sent before the API server has seen its connections to that gateway close.
    await betweenWrites(async () => {
      await migrating.stop('SIGKILL');
      await expect.poll(() => balancer.hasClientsOf(ports[gateways.indexOf(migrating)]!)).toBe(false);
    });
    await release();
    const caOf = async () => (await crd()).spec.conversion!.webhook!.clientConfig!.caBundle;
    const ca = await caOf();
    await cluster.delete(Secret, { name: NAME, namespace: 'default' });
    await expect.poll(caOf, patiently).not.toBe(ca);
    await expect.poll(async () => (await crd()).status!.storedVersions, patiently).toEqual(['v2']);
    expect((await progress()).by).not.toBe(before.by);
    await expect
      .poll(() => gateways.find(({ alive }) => alive)!.output)
      .toContain('The webhooks have a new certificate');
  });
  console.log(`${writes} writes in ${Math.round((performance.now() - startedAt) / 1000)} s of migration`);
  await boxes.expectWhole();

  // With no v1 and no webhook, an object that was still stored in v1 would fail the list.
  await Promise.all(gateways.map((gateway) => gateway.stop()));
  await deploy(V2);
  expect((await crd()).spec.conversion!.strategy).toBe('None');
  await vi.waitFor(() => boxes.expectWhole([V2]), { timeout: 60_000, interval: 1000 });
}, 900_000);
