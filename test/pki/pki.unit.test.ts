import { spawnSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ensureCa, ensureCertificate, readCertificates, updateBundle } from 'evenkeel';
import { afterAll, describe, expect, test } from 'vitest';
import { issueCa, issueCertificate } from '../../src/toolkit/pki/issue.ts';
import { checkCa, checkCertificate } from '../../src/toolkit/pki/rotation.ts';

const folder = mkdtempSync(join(tmpdir(), 'evenkeel-pki-'));
afterAll(() => rmSync(folder, { recursive: true }));

const start = new Date('2031-03-01T00:00:00Z');
const atHour = (hours: number) => new Date(start.getTime() + hours * 3600_000);
const caRequest = { commonName: 'signer', lifetime: '48h', refreshAfter: '24h', now: start } as const;
const leafRequest = {
  commonName: 'api',
  hosts: ['api.example.svc', '127.0.0.1', '[::1]'],
  usages: ['server'],
  lifetime: '24h',
  refreshAfter: '12h',
  now: start,
} as const;

function openssl(args: string[], input?: string) {
  const { stdout, stderr, error } = spawnSync('openssl', args, { input, cwd: folder, encoding: 'utf8' });
  if (error) throw error;
  return stdout + stderr;
}

function verify(cert: string, bundle: string, now: Date, ...args: string[]) {
  writeFileSync(join(folder, 'bundle.pem'), bundle);
  const time = String(Math.floor(now.getTime() / 1000));
  return openssl(['verify', '-x509_strict', '-CAfile', 'bundle.pem', '-attime', time, ...args], cert).trim();
}

describe('issuing', () => {
  test.each([
    ['ec', 'ec'],
    ['rsa', 'rsa'],
    ['rsa', 'ec'],
    ['ec', 'rsa'],
  ] as const)('an %s CA signs an %s certificate that is good for its names and usage only', async (caType, keyType) => {
    const ca = await issueCa({ ...caRequest, keyType: caType });
    const { cert } = await issueCertificate(ca, { ...leafRequest, keyType });
    expect(new X509Certificate(cert).publicKey.asymmetricKeyType).toBe(keyType);
    expect(verify(cert, ca.cert, start, '-purpose', 'sslserver', '-verify_hostname', 'api.example.svc')).toBe(
      'stdin: OK',
    );
    expect(verify(cert, ca.cert, start, '-verify_ip', '127.0.0.1')).toBe('stdin: OK');
    expect(verify(cert, ca.cert, start, '-verify_ip', '::1')).toBe('stdin: OK');
    expect(verify(cert, ca.cert, start, '-verify_hostname', 'other.example.svc')).toMatch(/mismatch/);
    expect(verify(cert, ca.cert, start, '-purpose', 'sslclient')).toMatch(/purpose/);
  });

  test('a CA made by other software can sign', async () => {
    const command = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-384 -nodes -subj /O=Example/CN=foreign';
    openssl(`${command} -addext keyUsage=critical,keyCertSign -keyout ca.key -out ca.crt`.split(' '));
    const ca = {
      cert: readFileSync(join(folder, 'ca.crt'), 'utf8'),
      key: readFileSync(join(folder, 'ca.key'), 'utf8'),
    };
    const { cert } = await issueCertificate(ca, { commonName: 'user', usages: ['client'], lifetime: '1h' });
    expect(verify(cert, ca.cert, new Date(), '-purpose', 'sslclient')).toBe('stdin: OK');
  });

  test('a certificate never outlives its CA', async () => {
    const { cert } = await issueCertificate(await issueCa(caRequest), { ...leafRequest, now: atHour(40) });
    expect(readCertificates(cert)).toMatchObject([
      { notAfter: atHour(48), issuerCommonName: 'signer', hosts: ['api.example.svc', '127.0.0.1', '::1'], isCa: false },
    ]);
  });

  test.each(['a,O=system:masters', '#0c0161', '"quoted" \\ é'])('the name %s stays text', async (commonName) => {
    const ca = await issueCa({ ...caRequest, commonName });
    expect(readCertificates(ca.cert)).toMatchObject([{ commonName, issuerCommonName: commonName }]);
    expect(verify((await issueCertificate(ca, leafRequest)).cert, ca.cert, start)).toBe('stdin: OK');
  });
});

describe('rotation', () => {
  test('over three days every certificate verifies, even for a peer whose bundle is an hour old', async () => {
    let ca, leaf, bundle;
    const history: string[] = [];
    for (let hour = 0; hour <= 72; hour++) {
      const now = atHour(hour);
      const peerBundle = bundle;
      ca = await ensureCa(ca, { ...caRequest, now });
      bundle = updateBundle({ previous: bundle, add: [ca.cert], now });
      leaf = await ensureCertificate(leaf, { ca, bundle }, { ...leafRequest, now });
      if (ca.renewed) history.push(`${hour} ca, trusting ${readCertificates(bundle).length}`);
      if (leaf.renewed) history.push(`${hour} leaf`);
      expect(verify(leaf.cert, peerBundle ?? bundle, now)).toBe('stdin: OK');
    }
    expect(history).toEqual([
      '0 ca, trusting 1',
      '0 leaf',
      '12 leaf',
      '24 ca, trusting 2',
      '26 leaf',
      '38 leaf',
      '48 ca, trusting 2',
      '50 leaf',
      '62 leaf',
      '72 ca, trusting 2',
    ]);
  });

  test('each fault is named', async () => {
    const [ca, namesake] = await Promise.all([issueCa(caRequest), issueCa(caRequest)]);
    const leaf = await issueCertificate(ca, leafRequest);
    const trust = { ca, bundle: ca.cert };
    const reason = (pair, changes = {}) => checkCertificate(pair, trust, { ...leafRequest, ...changes }).renew;
    expect(checkCertificate(leaf, trust, leafRequest)).toEqual({ renewAt: atHour(12) });
    expect(reason(leaf, { hosts: ['0:0::1', 'API.example.svc', '127.0.0.1'] })).toBeUndefined();
    expect(reason({ cert: leaf.cert })).toBe('Missing');
    expect(reason({ ...leaf, cert: leaf.cert.slice(0, 200) })).toBe('Damaged');
    expect(reason({ ...leaf, key: ca.key })).toBe('Damaged');
    expect(reason(leaf, { hosts: ['api.example.svc'] })).toBe('NamesChanged');
    expect(reason(leaf, { now: atHour(-1) })).toBe('NotYetValid');
    expect(reason(await issueCertificate(namesake, leafRequest))).toBe('Untrusted');
    expect(checkCa(leaf, caRequest).renew).toBe('Damaged');
  });

  test('80% of the validity caps the refresh age, and backdating does not count as age', async () => {
    const ca = await issueCa({ ...caRequest, lifetime: '100s' });
    expect(checkCa(ca, caRequest)).toEqual({ renewAt: new Date(start.getTime() + 80_000) });
  });

  test('a CA that is not in the bundle is refused rather than used for ever new certificates', async () => {
    const trust = { ca: await issueCa(caRequest), bundle: '' };
    await expect(ensureCertificate(undefined, trust, leafRequest)).rejects.toThrow('Untrusted');
  });
});

describe('bundles', () => {
  test('openssl picks the right CA among those of one name', async () => {
    const cas = await Promise.all([issueCa(caRequest), issueCa(caRequest), issueCa(caRequest)]);
    const bundle = updateBundle({ add: cas.map(({ cert }) => cert), comments: true, now: start });
    for (const ca of cas)
      expect(verify((await issueCertificate(ca, leafRequest)).cert, bundle, start)).toBe('stdin: OK');
  });

  test('line endings, indentation, comments and repeats change nothing', async () => {
    const [a, b] = await Promise.all([issueCa(caRequest), issueCa(caRequest)]);
    const untidy = `\uFEFF# ours\r\n${a.cert.replaceAll('\n', '\r\n  ').trim()}${b.cert}`;
    const bundle = updateBundle({ add: [untidy, '', a.cert], now: start });
    expect(bundle).toBe(a.cert + b.cert);
    expect(updateBundle({ previous: bundle, add: [b.cert, a.cert], now: start })).toBe(bundle);
  });

  test('damage is dropped from the old bundle, and refused in what is added', async () => {
    const { cert, key } = await issueCa(caRequest);
    expect(updateBundle({ previous: key + cert.slice(0, 100) + cert, add: [], now: start })).toBe(cert);
    expect(() => updateBundle({ add: [cert + key] })).toThrow(/^PEM block 2 has type PRIVATE KEY, not CERTIFICATE$/);
    expect(() => updateBundle({ add: [cert.slice(0, 100)] })).toThrow('PEM block 1 is a damaged certificate');
  });

  test('a name cannot break out of its comment', async () => {
    const { cert } = await issueCa({ ...caRequest, commonName: 'a\n-----BEGIN b' });
    expect(updateBundle({ add: [cert], comments: true, now: start })).toBe(`# a  BEGIN b\n${cert}`);
  });
});
