import { hash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setDefaultCACertificates } from 'node:tls';
import { toYaml } from 'evenkeel';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { loadCrds } from '../../src/controllers/cdi/crds/source.ts';
import { operandCrds } from '../../src/controllers/cdi/demo/crds.ts';
import { readObjects } from '../../src/engine/manifests/object-files.ts';
import { issueCa, issueCertificate } from '../../src/toolkit/pki/issue.ts';

const upstream = process.env.EVENKEEL_UPSTREAM;
const crds: any[] = upstream
  ? (await readObjects([join(upstream, 'cdi/crds/operand')])).map(({ object }) => object)
  : structuredClone(operandCrds);
crds[0].spec.versions[0].schema.openAPIV3Schema.description = 'With `backticks` in it';
const texts = await Promise.all(crds.map((crd) => toYaml([crd])));
const yaml = texts.join('---\n');

const root = await mkdtemp(join(tmpdir(), 'crd-source-'));
afterAll(() => rm(root, { recursive: true }));

const load = (source: string, sha256?: string) => loadCrds(source, sha256, new AbortController().signal);
async function folder(files: Record<string, string>) {
  const path = await mkdtemp(join(root, 'source-'));
  for (const [name, text] of Object.entries(files)) await writeFile(join(path, name), text);
  return path;
}
const file = async (text: string) => join(await folder({ source: text }), 'source');
const expected = await load(await folder(Object.fromEntries(texts.map((text, index) => [`${index}.yaml`, text]))));

const goEntries = [...texts, 'kind: Other\n'].map(
  (text, index) => `\t"crd${index}": \`${text.replaceAll('`', '` + "`" + `')}\`,\n`,
);
const go = `// Generated.\npackage resources\n\nvar CRDs = map[string]string{\n${goEntries.join('')}}\n`;
const exported = crds.map(({ metadata, ...crd }) => ({
  ...crd,
  status: { storedVersions: ['v1beta1'] },
  metadata: {
    ...metadata,
    uid: '1',
    ownerReferences: [{ kind: 'CDI' }],
    labels: { 'operator.cdi.kubevirt.io/createVersion': 'v1.50.0' },
  },
}));

test('a directory gives the eleven CRDs', () => {
  const byName = (list: any[]) => Object.fromEntries(list.map(({ metadata, spec }) => [metadata.name, spec]));
  expect(expected).toHaveLength(11);
  const wanted = byName(structuredClone(crds));
  for (const version of wanted['objecttransfers.cdi.kubevirt.io'].versions) {
    Object.assign(version, { deprecated: true, deprecationWarning: expect.stringContaining('deprecated') });
  }
  expect(byName(expected.map(({ manifest }) => manifest))).toEqual(wanted);
});

test.each([
  ['the Go file', go],
  ['the Go file with CRLF', go.replaceAll('\n', '\r\n')],
  [
    'YAML with a BOM, CRLF and other documents',
    `\uFEFF# CDI\n---\n---\nkind: Other\n---\n${yaml}`.replaceAll('\n', '\r\n'),
  ],
  ['an export from a cluster', JSON.stringify({ kind: 'List', items: exported })],
])('%s gives the same', async (_what, text) => {
  expect(await load(await file(text), hash('sha256', text))).toEqual(expected);
});

test.each([
  ['a missing file', async () => join(root, 'nothing'), 'ENOENT'],
  ['a missing CRD', () => file(texts.slice(1).join('---\n')), `it lacks ${crds[0].metadata.name}`],
  ['a broken CRD', () => file(yaml.replace('versions:', 'versionz:')), 'has no valid spec.versions'],
  ['broken YAML', () => folder({ 'a.yaml': yaml, 'b.yaml': 'a: [' }), 'b.yaml: invalid YAML at line 1'],
  ['too much', () => file('#'.repeat(9 * 2 ** 20)), 'more than 8388608 bytes'],
])('%s is named', async (_what, source, problem) => {
  await expect(load(await source())).rejects.toMatchObject({
    reason: 'OperandCRDSourceInvalid',
    message: expect.stringContaining(problem),
  });
});

test('an https URL is checked, and fetched once', async () => {
  const ca = await issueCa({ commonName: 'mirror', lifetime: '1h' });
  const pair = await issueCertificate(ca, {
    commonName: 'a',
    hosts: ['127.0.0.1'],
    usages: ['server'],
    lifetime: '1h',
  });
  setDefaultCACertificates([ca.cert]);
  let fetches = 0;
  const server = createServer(pair, ({ url }, response) => {
    fetches++;
    response.writeHead(url === '/crds.go' ? 200 : 404).end(go);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;

  await expect(load(`http://${host}/crds.go`)).rejects.toThrow('an https URL');
  await expect(load(`https://${host}/other?token=secret`)).rejects.toThrow(/^[^?]* answered 404$/);
  for (let loads = 0; loads < 2; loads++)
    expect(await load(`https://${host}/crds.go`, hash('sha256', go))).toEqual(expected);
  expect(fetches).toBe(2);
  await expect(load(`https://${host}/crds.go`, '0'.repeat(64))).rejects.toThrow('CDI_CRD_SHA256');
});
