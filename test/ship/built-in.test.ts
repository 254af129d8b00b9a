import { afterAll, beforeAll, test } from 'vitest';
import { builtins } from '../../src/cli/builtins.ts';
import { demos } from '../../src/cli/demos.ts';
import { applySample } from '../../src/cli/dev/samples.ts';
import { crdsOf } from '../../src/engine/manifests/crds.ts';
import { Deployment } from '../../src/model/resource/builtin.ts';
import { type Site, startSite } from './site.ts';
import { kustomize, manifests } from './yaml.ts';

const names = Object.keys(builtins);
const PATIENCE = { timeout: 150_000, interval: 500 };
const controllersOf = async (name: string) => [(await builtins[name]!()).default].flat();

let site: Site;
beforeAll(async () => {
  site = await startSite({ demos: await Promise.all(names.map(async (name) => (await demos[name]!()).default)) });
  await Promise.all(names.map(async (name) => site.apply(await kustomize(`deploy/${name}`))));
  // The garbage collector would take half a minute to notice them by itself.
  await site.cluster.controlPlane.installCrds(crdsOf((await Promise.all(names.map(controllersOf))).flat()));
});
afterAll(() => site?.stop());

test.concurrent.for(names)(
  'deploy/%s is accepted, and its accounts take the samples to Ready and through deletion',
  { timeout: 400_000 },
  async (name, { expect }) => {
    const { cluster } = site;
    const namespace = `evenkeel-${name}`;
    const demo = site.demos[names.indexOf(name)]!;
    // A controller of Namespaces has no samples, and its objects stay.
    const controllers = (await controllersOf(name)).filter(({ resource }) => 'crd' in resource);
    const refusals = async () => (await site.requestsFrom(namespace)).filter(({ code }) => code === 403);

    for (const part of ['valkey', 'gateway', 'worker']) {
      const deployment = { name: `evenkeel-${part}`, namespace };
      await cluster.waitFor(Deployment, deployment, ({ status }) => status?.availableReplicas, { timeoutMs: 120_000 });
    }

    // The demo's settings stand in for the install's own, which would download things.
    const unset = controllers.flatMap(({ installSettings = {} }) =>
      Object.keys(installSettings).map((key) => [key, '']),
    );
    const env = [...unset, ...Object.entries(demo.settings ?? {})].map(([key, value]) => `--env=${key}=${value}`);
    const install = await manifests(name, '--only', 'engine', ...env);
    await site.apply(install);
    const pods = await site.start(namespace);
    await pods.startWorker().ready();
    // Now that the gateway has written to the webhook configurations, which must not make the next apply conflict.
    await site.apply(install);
    await cluster.webhooksInForce();

    for (const sample of demo.samples) await applySample(cluster.kube, sample);
    await expect.poll(async () => (await demo.isReady(cluster)) || refusals(), PATIENCE).toBe(true);

    for (const sample of demo.samples.toReversed() as any[]) {
      const kind = controllers.find(({ resource }) => resource.kind === sample.kind)?.resource;
      if (kind) await cluster.delete(kind, { namespace: 'default', ...sample.metadata });
      if (kind) await cluster.gone(kind, { namespace: 'default', ...sample.metadata }, { timeoutMs: 120_000 });
    }
    for (const { resource } of controllers) await expect.poll(() => cluster.list(resource), PATIENCE).toEqual([]);

    expect(await refusals()).toEqual([]);
    const accounts = new Set((await site.requestsFrom(namespace)).map(({ by }) => by));
    expect(accounts).toEqual(new Set(['evenkeel-gateway', 'evenkeel-worker']));
  },
);
