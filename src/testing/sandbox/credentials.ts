import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { KeyPair } from '../../toolkit/pki/certificate.ts';
import { issueCa, issueCertificate } from '../../toolkit/pki/issue.ts';

/** Names inside the sandbox's folder, which is the working folder of its programs. */
export const files = {
  ca: 'ca.crt',
  servingCert: 'serving.crt',
  servingKey: 'serving.key',
  serviceAccountKey: 'service-account.key',
  tokens: 'tokens.csv',
  kubeconfig: 'kubeconfig',
} as const;

export interface Credentials {
  /** Signs the API server's certificate, and is trusted for client certificates. */
  ca: KeyPair;
  token: string;
}

export async function writeCredentials(directory: string): Promise<Credentials> {
  const lifetime = '365d';
  const ca = await issueCa({ commonName: 'evenkeel-sandbox', lifetime });
  const serving = await issueCertificate(ca, {
    commonName: 'kube-apiserver',
    hosts: ['127.0.0.1', 'localhost', 'kubernetes.default.svc'],
    usages: ['server'],
    lifetime,
  });
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const token = randomBytes(24).toString('hex');
  const contents = {
    [files.ca]: ca.cert,
    [files.servingCert]: serving.cert,
    [files.servingKey]: serving.key,
    // Kubernetes finds the public half of an EC key only in this encoding.
    [files.serviceAccountKey]: privateKey.export({ type: 'sec1', format: 'pem' }),
    [files.tokens]: `${token},admin,admin,system:masters\n`,
  };
  await Promise.all(Object.entries(contents).map(([name, text]) => writeFile(join(directory, name), text)));
  return { ca, token };
}

export function kubeconfigText(server: string, ca: KeyPair, user: Record<string, string>): string {
  const name = 'evenkeel-sandbox';
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': Buffer.from(ca.cert).toString('base64') } }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name, namespace: 'default' } }],
    'current-context': name,
  };
  return `${JSON.stringify(config, undefined, 2)}\n`;
}
