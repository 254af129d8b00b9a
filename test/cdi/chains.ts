import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ConfigMap, MutatingWebhookConfiguration, Secret, ValidatingWebhookConfiguration } from 'evenkeel';
import { expect } from 'vitest';
import { CDI } from '../../src/controllers/cdi/index.ts';
import { APIService } from '../../src/controllers/cdi/kinds.ts';
import { issueCa, issueCertificate } from '../../src/toolkit/pki/issue.ts';
import { at, type World } from './world.ts';

export const CHAINS = [
  { signer: 'cdi-apiserver-signer', target: 'cdi-apiserver-server-cert', service: 'cdi-api' },
  { signer: 'cdi-uploadproxy-signer', target: 'cdi-uploadproxy-server-cert', service: 'cdi-uploadproxy' },
  { signer: 'cdi-uploadserver-client-signer', target: 'cdi-uploadserver-client-cert' },
  { signer: 'cdi-uploadserver-signer' },
];

export const hostsOf = (service: string) => [service, `${service}.cdi`, `${service}.cdi.svc`];

export async function certOf(world: World, secret: string) {
  return atob((await world.get(Secret, at(secret))).data['tls.crt']);
}

export async function bundleOf(world: World, signer: string): Promise<string> {
  return (await world.get(ConfigMap, at(`${signer}-bundle`))).data['ca-bundle.crt'];
}

export async function opensslVerify(world: World, cert: string, bundle: string, ...options: string[]) {
  const [certFile, bundleFile] = ['cert', 'bundle'].map((name) => join(world.cluster.controlPlane.directory, name));
  await Promise.all([writeFile(certFile!, cert), writeFile(bundleFile!, bundle)]);
  await promisify(execFile)('openssl', ['verify', '-x509_strict', '-CAfile', bundleFile!, ...options, certFile!]);
}

/** Each signer and target verifies against its bundle, and every registration holds the API server's bundle. */
export async function assertTrusted(world: World) {
  for (const { signer, target, service } of CHAINS) {
    const bundle = await bundleOf(world, signer);
    await opensslVerify(world, await certOf(world, signer), bundle);
    const purpose = service ? ['sslserver', '-verify_hostname', `${service}.cdi.svc`] : ['sslclient'];
    if (target) await opensslVerify(world, await certOf(world, target), bundle, '-purpose', ...purpose);
  }
  const labels = { 'cdi.kubevirt.io': 'cdi-api' };
  const kinds = [APIService, ValidatingWebhookConfiguration, MutatingWebhookConfiguration];
  const registrations: any[] = (await Promise.all(kinds.map((kind) => world.cluster.list(kind, { labels })))).flat();
  expect(registrations.map(({ spec, webhooks }) => atob((spec ?? webhooks[0].clientConfig).caBundle))).toEqual(
    Array(7).fill(await bundleOf(world, 'cdi-apiserver-signer')),
  );
}

export const hoursAgo = (hours: number) => new Date(Date.now() - hours * 3_600_000);
// Elliptic keys are quicker to make, and what replaces them is RSA either way.
export const caFrom = (now: Date) =>
  issueCa({ commonName: `old@${now.getTime()}`, lifetime: '48h', backdate: '1s', now });

/** Replaces every chain with one as it would be after this many hours, and runs the controller. Gives the old PEMs. */
export async function age(world: World, hours: { signer: number; target: number }, alsoInBundle = '') {
  const { cluster } = world;
  const pause = (paused: string | null) =>
    cluster.patch(CDI, world, { metadata: { annotations: { 'evenkeel.dev/paused': paused } } });
  const pems: Record<string, string> = {};
  async function store(name: string, { cert, key }) {
    pems[name] = cert;
    await cluster.patch(Secret, at(name), { data: { 'tls.crt': btoa(cert), 'tls.key': btoa(key) } });
  }

  await pause('true');
  await world.runNow();
  for (const { signer, target, service } of CHAINS) {
    const ca = await caFrom(hoursAgo(hours.signer));
    await store(signer, ca);
    await cluster.patch(ConfigMap, at(`${signer}-bundle`), { data: { 'ca-bundle.crt': alsoInBundle + ca.cert } });
    if (!target) continue;
    const identity = service
      ? { usages: ['server'] as const, hosts: hostsOf(service) }
      : { usages: ['client'] as const };
    const validity = { lifetime: '24h', backdate: '1s', now: hoursAgo(hours.target) } as const;
    await store(target, await issueCertificate(ca, { commonName: target, ...identity, ...validity }));
  }
  await pause(null);
  await world.runNow();
  return pems;
}

/** Those of these Secrets that hold another certificate now. */
export async function renewed(world: World, pems: Record<string, string>) {
  const names: string[] = [];
  for (const [name, pem] of Object.entries(pems)) if ((await certOf(world, name)) !== pem) names.push(name);
  return names;
}
