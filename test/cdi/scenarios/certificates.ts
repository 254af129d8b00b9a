import { X509Certificate } from 'node:crypto';
import { ConfigMap, readCertificates, Secret } from 'evenkeel';
import { expect, test } from 'vitest';
import {
  age,
  assertTrusted,
  bundleOf,
  caFrom,
  certOf,
  CHAINS,
  hostsOf,
  hoursAgo,
  opensslVerify,
  renewed,
} from '../chains.ts';
import { at, type World } from '../world.ts';

const TARGETS = CHAINS.flatMap(({ target }) => target ?? []);
const SIGNERS = CHAINS.map(({ signer }) => signer);
const hoursOf = ({ notBefore, notAfter }) => Math.round((notAfter - notBefore) / 3_600_000);

export function certificateScenarios(world: World) {
  const current = async (): Promise<Record<string, string>> =>
    Object.fromEntries(
      await Promise.all([...SIGNERS, ...TARGETS].map(async (name) => [name, await certOf(world, name)])),
    );

  test('each chain verifies, with the names, keys and annotations that CDI expects', async () => {
    await assertTrusted(world);
    const pems = await current();
    const [server, signer] = readCertificates(pems['cdi-apiserver-server-cert']!);
    expect(server).toMatchObject({ commonName: 'cdi-api', hosts: hostsOf('cdi-api') });
    expect(signer!.commonName).toMatch(/^cdi_cdi-apiserver-signer@\d{10}$/);
    expect([hoursOf(server!), hoursOf(signer!)]).toEqual([24, 48]);
    expect(readCertificates(pems['cdi-uploadserver-client-cert']!)).toMatchObject([
      { commonName: 'client.upload-server.cdi.kubevirt.io' },
    ]);
    for (const pem of Object.values(pems)) {
      expect(new X509Certificate(pem).publicKey.asymmetricKeyDetails?.modulusLength).toBe(2048);
    }
    expect(await world.get(Secret, at('cdi-apiserver-server-cert'))).toMatchObject({
      type: 'kubernetes.io/tls',
      metadata: {
        labels: { 'auth.openshift.io/managed-certificate-type': 'target' },
        annotations: {
          'auth.openshift.io/certificate-issuer': signer!.commonName,
          'auth.openshift.io/certificate-hostnames': 'cdi-api,cdi-api.cdi,cdi-api.cdi.svc',
          'auth.openshift.io/certificate-not-after': server!.notAfter.toISOString().replace('.000', ''),
          'operator.cdi.kubevirt.io/certConfig': '{"lifetime":"24h0m0s","refresh":"12h0m0s"}',
        },
      },
    });
  });

  if (!world.isRepeat) {
    test('targets renew at 12 h and signers at 24 h, the old CA is trusted until it expires, and no pod restarts', async () => {
      const generations = await world.generations();
      expect(await renewed(world, await age(world, { signer: 23.9, target: 11.9 }))).toEqual([]);
      await assertTrusted(world);
      expect(await renewed(world, await age(world, { signer: 12.1, target: 12.1 }))).toEqual(TARGETS);
      await assertTrusted(world);

      // The targets are due too, and wait until the new signers have had time to be trusted.
      const old = await age(world, { signer: 24.1, target: 12.1 });
      expect(await renewed(world, old)).toEqual(SIGNERS);
      for (const signer of SIGNERS)
        expect(await bundleOf(world, signer)).toBe(old[signer] + (await certOf(world, signer)));
      await assertTrusted(world);

      const [expired, expiring] = await Promise.all([caFrom(hoursAgo(48.1)), caFrom(hoursAgo(47.9))]);
      const later = await age(world, { signer: 23, target: 20 }, expired.cert + expiring.cert);
      expect(await renewed(world, later)).toEqual(TARGETS);
      const bundle = await bundleOf(world, SIGNERS[0]!);
      expect(bundle).toBe(expiring.cert + later[SIGNERS[0]!]);
      await assertTrusted(world);
      // A pod that has not seen its new Secret yet is still trusted, and a stranger is not.
      await opensslVerify(world, later[TARGETS[0]!]!, bundle);
      await expect(opensslVerify(world, later[TARGETS[1]!]!, bundle)).rejects.toThrow('verification failed');
      expect(await world.generations()).toEqual(generations);
    });
  }

  if (!world.isRepeat) {
    test('a garbled target, a signer with the wrong key and a garbled bundle are replaced', async () => {
      const { cluster } = world;
      const before = await current();
      await world.halt();
      await cluster.patch(Secret, at('cdi-apiserver-server-cert'), { data: { 'tls.crt': btoa('garbled') } });
      const { key } = await caFrom(new Date());
      await cluster.patch(Secret, at('cdi-uploadserver-signer'), { data: { 'tls.key': btoa(key) } });
      await cluster.patch(ConfigMap, at('cdi-uploadproxy-signer-bundle'), {
        data: { 'ca-bundle.crt': '-----BEGIN CERTIFICATE-----\ngarbled' },
      });
      await world.run();
      expect((await world.runNow()).result).toBe('done');
      expect(await renewed(world, before)).toEqual(['cdi-uploadserver-signer', 'cdi-apiserver-server-cert']);
      await assertTrusted(world);
    });
  }

  test('a new certConfig reissues at once; a bad one is InvalidSpec, and the last good one goes on', async () => {
    const client = 'cdi-uploadserver-client-cert';
    const before = await current();
    const run = await world.change({ certConfig: { client: { duration: '2h', renewBefore: '1h59m20s' } } });
    expect(await renewed(world, before)).toEqual([client]);
    const [issued] = readCertificates(await certOf(world, client));
    expect(hoursOf(issued!)).toBe(2);
    // Sooner than the next routine run, which is a minute away.
    expect((await world.timer()) - run.startedAt).toBeLessThan(58_000);

    await world.change({ certConfig: { client: { renewBefore: '2h' } } });
    expect(await world.degraded('InvalidSpec')).toContain('spec.certConfig.client.renewBefore');
    await world.cluster.patch(Secret, at(client), { data: { 'tls.crt': '' } });
    await expect.poll(async () => readCertificates(await certOf(world, client)).map(hoursOf)).toEqual([2]);

    await world.change({ certConfig: null });
    await world.deployed();
    await assertTrusted(world);
  });
}
