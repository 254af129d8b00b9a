import { ConfigMap, ensureCa, Namespace } from 'evenkeel';
import { expect, test } from 'vitest';
import { DSCInitialization } from '../../../src/controllers/dsci/index.ts';
import type { World } from './world.ts';

const NAME = 'odh-trusted-ca-bundle';
const KEY = 'odh-ca-bundle.crt';
const INJECT = 'security.opendatahub.io/inject-trusted-ca-bundle';

export function caBundleScenarios(world: World) {
  const newCa = (commonName: string) => ensureCa(undefined, { commonName, lifetime: '1d' });
  const bundleIn = (namespace: string) => world.get(ConfigMap, NAME, namespace);
  const dataIn = async (namespace: string) => (await bundleIn(namespace))?.data;
  const set = (trustedCABundle: object) => world.cluster.patch(DSCInitialization, world, { spec: { trustedCABundle } });
  const pass = (name: string) => world.cluster.runNow(Namespace, { name });
  async function addNamespace(prefix: string, annotations = {}) {
    const name = `${prefix}-${world.app}`;
    await world.cluster.create(Namespace, { metadata: { name, annotations } });
    return name;
  }

  test("the CA bundle follows the resource in old and new namespaces, beside OpenShift's key", async () => {
    const { cluster } = world;
    const [first, second] = [await newCa('first'), await newCa('second')];
    const old = await addNamespace('old');
    const ineligible = ['default', await addNamespace('openshift'), await addNamespace('kube')];
    ineligible.push(await addNamespace('out', { [INJECT]: 'False' }));
    await world.run();
    await world.create();
    await set({ managementState: 'Managed', customCABundle: `\n${first.cert.trim()}` });
    const wanted = { [KEY]: `${first.cert.trim()}\n` };
    await expect.poll(() => dataIn(old)).toEqual(wanted);
    expect((await bundleIn(old)).metadata.labels).toEqual({
      'app.kubernetes.io/part-of': 'opendatahub-operator',
      'config.openshift.io/inject-trusted-cabundle': 'true',
    });
    const fresh = await addNamespace('new', { [INJECT]: 'maybe' });
    await expect.poll(() => dataIn(fresh)).toEqual(wanted);
    for (const name of ineligible) expect(await pass(name).then(() => bundleIn(name)), name).toBeUndefined();

    const injected = { 'ca-bundle.crt': 'from OpenShift' };
    await cluster.patch(ConfigMap, { name: NAME, namespace: old }, { data: { ...injected, [KEY]: 'edited' } });
    await expect.poll(() => dataIn(old)).toEqual({ ...wanted, ...injected });
    await cluster.assertQuiet(Namespace, { name: old });

    // With no webhook to refuse it, a key is stored, and must go no further.
    await set({ customCABundle: `${second.key}\n${second.cert}` });
    await world.phase('Error', 'block 1 has type');
    await pass(old);
    expect(await dataIn(old)).toEqual({ ...wanted, ...injected });
    await set({ customCABundle: second.cert });
    await expect.poll(() => dataIn(old)).toEqual({ [KEY]: `${second.cert.trim()}\n`, ...injected });

    await cluster.patch(Namespace, { name: fresh }, { metadata: { annotations: { [INJECT]: 'false' } } });
    await expect.poll(() => bundleIn(fresh)).toBeUndefined();
    await set({ managementState: 'Unmanaged', customCABundle: first.cert });
    await pass(old);
    expect((await dataIn(old))[KEY]).toContain(second.cert.trim());
    await set({ managementState: 'Removed' });
    await expect.poll(() => cluster.list(ConfigMap, { fields: { 'metadata.name': NAME } })).toEqual([]);
  });

  test("upstream's CA bundle is adopted, a user's is left alone, and bundles outlive the resource", async () => {
    const { cluster } = world;
    const [upstream, users] = [await addNamespace('upstream'), await addNamespace('users')];
    const labels = { 'app.kubernetes.io/part-of': 'opendatahub-operator' };
    const data = { [KEY]: 'before' };
    await cluster.create(ConfigMap, { metadata: { name: NAME, namespace: upstream, labels }, data });
    await cluster.create(ConfigMap, { metadata: { name: NAME, namespace: users }, data });
    const { uid } = (await bundleIn(upstream)).metadata;
    await world.create();
    await set({ managementState: 'Managed' });
    await world.run();
    await expect.poll(() => dataIn(upstream)).toEqual({ [KEY]: '\n' });
    expect((await bundleIn(upstream)).metadata.uid).toBe(uid);
    await expect.poll(() => world.warnings(users)).toContainEqual(expect.stringContaining('NotOwned'));

    await world.clear();
    await pass(upstream);
    expect(await dataIn(upstream)).toEqual({ [KEY]: '\n' });
    await world.create();
    await expect.poll(() => bundleIn(upstream)).toBeUndefined();
    await pass(users);
    expect(await dataIn(users)).toEqual(data);
  });
}
