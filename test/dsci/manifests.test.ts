// Checking, rendering, placing and filling manifests. Kustomize is real, and there is no cluster.
import { symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseYaml } from 'evenkeel';
import * as fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { place } from '../../src/controllers/dsci/components/place.ts';
import { planComponents } from '../../src/controllers/dsci/components/plan.ts';
import { intentOf, unsupportedFields } from '../../src/controllers/dsci/intent.ts';
import { checkedInputs } from '../../src/controllers/dsci/sources/kustomization.ts';
import { openTree } from '../../src/controllers/dsci/sources/tree.ts';
import { keepCredentialsInSecrets } from '../../src/controllers/dsci/monitoring/credentials.ts';
import { fill } from '../../src/controllers/dsci/monitoring/fill.ts';
import { settings } from '../../src/controllers/dsci/settings.ts';
import { directoryOf, type Files, sampleTree, writeTree } from '../../src/controllers/dsci/demo/tree.ts';
import { scratch, startFileServer, tarballOf, under } from './archives.ts';

const { signal } = new AbortController();
const object = (kind: string, name: string, body = {}, apiVersion = 'v1'): any => ({
  apiVersion,
  kind,
  metadata: { name },
  ...body,
});
const MAP = JSON.stringify(object('ConfigMap', 'map', { data: { a: 'b' } }));

afterEach(() => void vi.useRealTimers().unstubAllEnvs());

/** Renders `osd-configs` with this kustomization. Beside the tree lies `outside.yaml`, and `osd-configs/link` leads to it. */
async function render(kustomization: string, more: Files = {}) {
  const parent = await scratch();
  const root = join(parent, 'tree');
  await writeTree(parent, { 'outside.yaml': MAP });
  await writeTree(join(root, 'osd-configs'), { 'kustomization.yaml': kustomization, 'map.yaml': MAP, ...more });
  await symlink(join(parent, 'outside.yaml'), join(root, 'osd-configs/link'));
  return (await openTree(undefined, { settings: settings.parse({ DSCI_MANIFESTS_DIR: root }), signal }))('adminAccess');
}

describe('a kustomization', () => {
  test.for([
    ['resources: [../../outside.yaml]', 'is outside the tree'],
    ['resources: [link]', 'link is outside the tree'],
    ['patches: [{ path: link }]', 'is outside the tree'],
    ['patchesStrategicMerge: [link]', 'is outside the tree'],
    ['replacements: [{ path: link }]', 'is outside the tree'],
    ['openapi: { path: link }', 'is outside the tree'],
    ['secretGenerator: [{ name: a, files: [key=link] }]', 'is outside the tree'],
    ['configMapGenerator: [{ name: a, envs: [link] }]', 'is outside the tree'],
    ['generators: [map.yaml]', 'generators: plugins are not allowed'],
    ['transformers: [map.yaml]', 'transformers: plugins are not allowed'],
    ['helmCharts: [{ name: a }]', 'helmCharts: Helm charts are not allowed'],
    ['Resources: [link]', 'Unrecognized key: "Resources"'],
    ['patches: [{ Path: link }]', 'Unrecognized key: "Path"'],
    ['resources: [gone.yaml]', 'gone.yaml does not exist'],
    ['resources: [', 'invalid YAML at line 1'],
  ])('is refused for %s', async ([text, problem]) => {
    await expect(render(text!)).rejects.toThrow(
      new RegExp(`^osd-configs/kustomization.yaml: .*${RegExp.escape(problem!)}`),
    );
  });

  // Only the check runs here, so nothing could be fetched.
  test.for(['https://git.invalid/repo', 'git@git.invalid/repo'])(
    'may not name %s, though a folder has that name',
    async (name) => {
      const root = await scratch();
      await writeTree(root, { 'kustomization.yaml': `components: ['${name}']`, [`${name}/kustomization.yaml`]: '{}' });
      await expect(checkedInputs(root, root)).rejects.toThrow(`the remote resource ${name} is not allowed`);
    },
  );

  test.for(['\u0085', '\u2028', '\u2029'])('cannot hide a field behind a comment and line break %#', async (end) => {
    const beside = { '../../beside/kustomization.yaml': 'resources: [map.yaml]', '../../beside/map.yaml': MAP };
    await expect(render(`# Mine${end}resources: [../../beside]\n`, beside)).rejects.toThrow('a Unicode line break');
  });

  test('is checked when another one names it', async () => {
    const inner = { 'inner/Kustomization': 'resources: [../link]' };
    await expect(render('resources: [inner]', inner)).rejects.toThrow(
      'osd-configs/inner/Kustomization: ../link is outside',
    );
  });

  test('may patch, and may have a BOM, comments and CRLF', async () => {
    const patch = `patches:\n- target: { kind: ConfigMap }\n  patch: '[{ "op": "add", "path": "/data/c", "value": "d" }]'\n`;
    const text = `\uFEFF# Mine\n---\nresources:\n- map.yaml\n${patch}`.replaceAll('\n', '\r\n');
    expect(await render(text)).toMatchObject([{ data: { a: 'b', c: 'd' } }]);
  });

  test('that kustomize cannot build names the file, and not where the tree lies', async () => {
    const failure = await render('resources: [bad.yaml]', { 'bad.yaml': 'a: [' }).catch(
      (error: Error) => error.message,
    );
    expect(failure).toMatch(/^Cannot render osd-configs: .*bad\.yaml/s);
    expect(failure).not.toMatch('evenkeel-test-');
  });

  test('that is rewritten between its check and its build gives no objects', async () => {
    const bin = await scratch();
    const rewrite = `echo 'namePrefix: unchecked-' >> "$2/kustomization.yaml"`;
    await writeFile(join(bin, 'kustomize'), `#!/bin/sh\n${rewrite}\nPATH=\${PATH#*:} exec kustomize "$@"\n`, {
      mode: 0o755,
    });
    vi.stubEnv('PATH', `${bin}:${process.env.PATH}`);
    await expect(render('resources: [map.yaml]\n')).rejects.toThrow('osd-configs: its files changed meanwhile');
  });

  test('needs the program', async () => {
    vi.stubEnv('PATH', import.meta.dirname);
    await expect(render('resources: [map.yaml]')).rejects.toThrow('kustomize is not installed');
  });
});

test('one Prometheus directory wins over the two of the later layout', async () => {
  const root = await scratch();
  await writeTree(root, {
    ...(await sampleTree()),
    ...(await directoryOf('monitoring/prometheus', [JSON.parse(MAP)])),
  });
  const tree = await openTree(undefined, { settings: settings.parse({ DSCI_MANIFESTS_DIR: root }), signal });
  expect(await tree('prometheus')).toEqual([JSON.parse(MAP)]);
});

test('an archive is downloaded again by the periodic pass, and not before', async () => {
  using files = await startFileServer();
  const uri = files.serve(await tarballOf(under('top', await directoryOf('osd-configs', [JSON.parse(MAP)]))));
  const open = () => openTree(uri, { settings: settings.parse({ DSCI_MANIFEST_HOSTS: files.host }), signal });
  await open();
  await expect((await open())('telemetry')).rejects.toThrow('no kustomization in monitoring/segment');
  expect(files.downloadsOf(uri)).toBe(1);
  vi.setSystemTime(Date.now() + 10 * 60_000);
  await open();
  expect(files.downloadsOf(uri)).toBe(2);

  await expect(openTree(uri, { settings: settings.parse({}), signal })).rejects.toThrow('is not https');
  const secure = uri.replace('http:', 'https:');
  await expect(openTree(secure, { settings: settings.parse({}), signal })).rejects.toThrow('not a public address');
});

test('placing moves the services of webhooks, and leaves its input alone', () => {
  const clientConfig = { service: { name: 'hook', namespace: 'old' } };
  const hooks = { webhooks: [{ clientConfig }, { clientConfig: { url: 'https://hook.example' } }] };
  const objects = [
    object('ValidatingWebhookConfiguration', 'a', hooks, 'admissionregistration.k8s.io/v1'),
    object(
      'CustomResourceDefinition',
      'b',
      { spec: { conversion: { webhook: { clientConfig } } } },
      'apiextensions.k8s.io/v1',
    ),
  ].map((each) => JSON.parse(JSON.stringify(each)));
  const [webhook, crd] = place(objects, 'c', 'new') as any[];
  expect(webhook.webhooks).toEqual([
    { clientConfig: { service: { name: 'hook', namespace: 'new' } } },
    hooks.webhooks[1],
  ]);
  expect(crd.spec.conversion.webhook.clientConfig.service.namespace).toBe('new');
  expect(JSON.stringify(objects)).not.toMatch('new');
});

test('an object that two components hold is planned once, with the labels of both', async () => {
  const intent = { appNamespace: 'app', monitoringNamespace: 'mon', manifestsUri: undefined };
  const plan = await planComponents('ManagedRHOAI', intent, async () => [JSON.parse(MAP)], {
    get: async () => {},
  } as any);
  const maps = Object.values(plan)
    .flat()
    .filter(({ kind }) => kind === 'ConfigMap');
  expect(maps.map(({ metadata }) => Object.keys(metadata.labels!).map((label) => label.split('/')[1]))).toEqual([
    ['part-of', 'osd', 'segment-io'],
    ['part-of', 'alertmanager', 'prometheus', 'blackbox-exporter'],
  ]);
});

describe('credentials', () => {
  test('come back from the YAML as they were, however the placeholder is quoted', async () => {
    const text = `# <b>\nplain: <p>\nsingle: 'x<p>'\nflow: ["<p>", <p>]\nblock: |\n  <p>\n\nmode: 0644 # kept\n`;
    const secret = object('Secret', 's', { stringData: { 'a.yml': text } });
    const tricky = fc.constantFrom(...'\'"\\:#\n\t\u0085\u2028\u007f😀'.split(/(?:)/u), '$&', '<p>', 'no', '007');
    const passwords = fc.array(fc.oneof(tricky, fc.string())).map((parts) => parts.join(''));
    const survives = fc.asyncProperty(passwords, async (p) => {
      const filled = (fill([secret], { '<p>': p })[0] as any).stringData['a.yml'];
      expect(await parseYaml(filled)).toEqual([
        { plain: p, single: `x${p}`, flow: [p, p], block: `${p}\n`, mode: 420 },
      ]);
      expect(filled).toMatch(/^# <b>\n[\n -~😀]*mode: 0644 # kept\n$/u);
    });
    await fc.assert(survives, { seed: 9 });
  });

  test('follow a projected volume, and are refused anywhere but in data', () => {
    const volumes = [{ projected: { sources: [{ configMap: { name: 'mail' } }, { configMap: { name: 'other' } }] } }];
    const mail = object('ConfigMap', 'mail', { data: { password: '<smtp_password>' } });
    keepCredentialsInSecrets([mail, object('StatefulSet', 'a', { spec: { template: { spec: { volumes } } } })]);
    expect(mail).toMatchObject({ kind: 'Secret', stringData: { password: '<smtp_password>' } });
    expect(volumes[0]!.projected.sources).toEqual([{ secret: { name: 'mail' } }, { configMap: { name: 'other' } }]);

    const exposed = object('Pod', 'p', { spec: { containers: [{ args: ['--key=<pagerduty_token>'] }] } });
    expect(() => keepCredentialsInSecrets([exposed])).toThrow('Pod p asks for <pagerduty_token>');
  });
});

test('the newer field wins, and what is empty means opendatahub', () => {
  const read = (spec: any) => intentOf({ applicationsNamespace: '', ...spec });
  expect(
    read({ monitoring: { enabled: true, namespace: '' }, manifestsUri: 'a', devFlags: { manifestsUri: 'b' } }),
  ).toEqual({
    appNamespace: 'opendatahub',
    monitoringNamespace: 'opendatahub',
    manifestsUri: 'b',
  });
  expect(read({ monitoring: { enabled: true, managementState: 'Removed' } }).monitoringNamespace).toBeUndefined();
  const spec: any = {
    serviceMesh: { managementState: 'Managed' },
    monitoring: { metrics: { storage: {} }, traces: {} },
  };
  expect(unsupportedFields(spec)).toEqual(['serviceMesh', 'monitoring.metrics']);
});
