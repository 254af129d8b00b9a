// What Helm renders with no cluster. test/node/helm.ts installs it.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { z } from 'zod';
import cronJobs from '../../examples/cron-job/index.ts';
import widget from '../../examples/widget.ts';
import { type InstallChoices, valuesOf } from '../../src/engine/manifests/choices.ts';
import { crdsOf } from '../../src/engine/manifests/crds.ts';
import { chartOf, writeChart } from '../../src/engine/manifests/helm/chart.ts';
import { engineObjects, extraParts } from '../../src/engine/manifests/install.ts';
import { endpointOf, type Identity, layoutWith } from '../../src/engine/manifests/layout.ts';
import { VALUES } from '../../src/engine/manifests/values.ts';
import { defineController, defineResource } from '../../src/index.ts';
import { toWire } from '../../src/model/resource/merge-patch.ts';
import { createScratchFolder } from '../../src/toolkit/programs/scratch-folder.ts';
import { findTool } from '../../src/toolkit/programs/tools.ts';
import { objectsIn, run, sorted } from './yaml.ts';

const AWKWARD = '{{ fail "run" }} {{{ <no value> $(HOME) "a": \'b\' \\ # é\n---\nkind: Secret\n';
const Note = defineResource({
  apiVersion: 'example.com/v1',
  kind: 'Note',
  scope: 'Cluster',
  spec: z.object({
    no: z.string().default('yes').describe(AWKWARD),
    size: z.int().max(1_000_000).describe('one\ntwo\n'),
  }),
});
const choices: InstallChoices = {
  controllers: [widget, cronJobs, defineController({ resource: Note, reconcile() {} })].flat(),
  modules: ['a.ts', '{{ b }}.ts'],
  home: 'the-chart',
  image: 'registry.example.com:5000/ours:1.10',
  valkeyImage: 'valkey',
  workers: 2,
  env: { GIVEN: AWKWARD, DROPPED: 'a' },
};
/** YAML would read this namespace as a number, and this release as a boolean. */
const identity: Identity = {
  home: '123',
  name: 'on',
  selector: { 'app.kubernetes.io/name': 'the-chart', 'app.kubernetes.io/instance': 'on' },
  labels: { 'app.kubernetes.io/instance': 'on', 'app.kubernetes.io/managed-by': 'Helm' },
  credentialsSecret: 'on-credentials',
  redisPrefix: '123.on',
  roleName: (part) => `123:on:${part}`,
};

let folder: Awaited<ReturnType<typeof createScratchFolder>>;
let helm: string;
beforeAll(async () => {
  [folder, helm] = await Promise.all([createScratchFolder(), findTool('helm')]);
  await writeChart(join(folder.path, 'chart'), await chartOf(choices, '1.2.3'));
}, 300_000);
afterAll(() => folder?.remove());

async function rendered(values: object, ...flags: string[]) {
  const file = join(folder.path, `${crypto.randomUUID()}.json`);
  await writeFile(file, JSON.stringify(values));
  const args = ['template', 'on', join(folder.path, 'chart'), '--namespace=123', `--values=${file}`, ...flags];
  return objectsIn((await run(helm, args)).stdout);
}

/** As Helm lays values over the defaults. */
function merged(defaults: any, values: any) {
  if (values.constructor !== Object || !defaults) return values;
  return {
    ...defaults,
    ...Object.fromEntries(Object.keys(values).map((key) => [key, merged(defaults[key], values[key])])),
  };
}

const placement = {
  nodeSelector: { disk: 'true' },
  tolerations: [{ key: 'ours', operator: 'Exists' }],
  affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [] } },
  topologySpreadConstraints: [{ maxSkew: 2 }],
  resources: { limits: { memory: '2Gi' } },
};
const everything = {
  image: { tag: '', digest: 'sha256:abc', pullPolicy: 'Always' },
  imagePullSecrets: [{ name: 'pull' }],
  env: { DROPPED: '', MANY: 1_000_000, OFF: false, REDIS_PREFIX: 'mine', TEXT: AWKWARD },
  extraEnv: [{ name: 'FROM', valueFrom: { secretKeyRef: { name: 'a', key: 'b' } } }],
  envFrom: [{ secretRef: { name: 'settings' } }],
  extraVolumes: [{ name: 'more', emptyDir: {} }],
  extraVolumeMounts: [{ name: 'more', mountPath: '/more' }],
  priorityClassName: 'high',
  podAnnotations: { note: AWKWARD },
  podLabels: { no: 'null' },
  gateway: { ...placement, replicas: 3, serviceAccount: { annotations: { role: 'gateway' } } },
  worker: { ...placement, replicas: 0, serviceAccount: { annotations: { role: AWKWARD } } },
  valkey: { ...placement, maxMemory: '1gb' },
  certManager: { enabled: true },
  prometheus: { enabled: true, labels: { release: 'watching' } },
};

describe.concurrent('Helm renders what the YAML would be with the same values', () => {
  const ofRelease = (all: any[]) =>
    all.filter(({ kind, metadata }) => kind !== 'CustomResourceDefinition' && !metadata.annotations?.['helm.sh/hook']);

  test.for(
    Object.entries({
      defaults: {},
      small: { ...everything, layout: 'small', openShift: true },
      ha: { ...everything, layout: 'ha', keda: { enabled: true } },
      outside: { layout: 'ha', redis: { secret: 'redis', caSecret: 'ca' }, networkPolicy: { enabled: false } },
      limited: { watchNamespaces: ['b', 'true'] },
    }),
  )('%s', async ([, values], { expect }) => {
    const known = VALUES.parse(merged(valuesOf(choices), values));
    // Helm goes through a map in the order of its keys.
    known.env = Object.fromEntries(Object.entries(known.env).toSorted(([a], [b]) => a.localeCompare(b)));
    const layout = layoutWith(choices, known, identity);
    const expected = [...engineObjects(layout), ...toWire(Object.values(await extraParts(layout)).flat())];
    const objects = JSON.stringify(ofRelease((await rendered(values)).all)).replaceAll(/:(watched|default)"/g, '"');
    // Rules are sorted by names that the chart does not know.
    const comparable = (all: any[]) =>
      sorted(all).map((each) => ({ ...each, rules: each.rules?.map((rule) => JSON.stringify(rule)).toSorted() }));
    expect(comparable(JSON.parse(objects))).toEqual(comparable(expected));
  });

  test('the CRDs too, unless they are turned off', async ({ expect }) => {
    const { all } = await rendered({});
    const crds = sorted(all.filter(({ kind }) => kind === 'CustomResourceDefinition'));
    const expected = sorted(crdsOf(choices.controllers, endpointOf(identity)));
    expect(crds.map(({ spec }) => spec)).toEqual(expected.map(({ spec }) => spec));
    for (const { metadata } of crds) expect(metadata.annotations).toMatchObject({ 'helm.sh/resource-policy': 'keep' });
    const jobs = all.filter(({ kind }) => kind === 'Job');
    expect(jobs.map(({ spec }) => spec.template.spec.containers[0].args[1])).toEqual(['check']);
    expect((await rendered({ crds: { install: false } })).all).toEqual(ofRelease(all));
  });
});

describe.concurrent('values', () => {
  test('text stays text, and OpenShift is noticed', async ({ expect }) => {
    const { find } = await rendered(everything, '--api-versions=security.openshift.io/v1');
    const { metadata, spec } = find('Deployment', 'on-worker').spec.template;
    expect(metadata.annotations).toEqual({ note: AWKWARD });
    const escaped = AWKWARD.replace('$(', '$$$$(');
    expect(spec.containers[0].env.filter(({ value }) => value && !value.includes('REDIS'))).toEqual([
      { name: 'GIVEN', value: escaped },
      { name: 'MANY', value: '1000000' },
      { name: 'OFF', value: 'false' },
      { name: 'REDIS_PREFIX', value: 'mine' },
      { name: 'TEXT', value: escaped },
    ]);
    expect(find('Deployment', 'on-valkey').spec.template.spec.securityContext).not.toHaveProperty('runAsUser');
  });

  test("the release's own namespace and default can be watched too", async ({ expect }) => {
    const { all, find } = await rendered({ watchNamespaces: ['default', '123', 'default'] });
    const keys = all.map(({ kind, metadata }) => `${kind} ${metadata.namespace} ${metadata.name}`);
    expect(keys).toEqual([...new Set(keys)]);
    expect(find('Deployment', 'on-worker').spec.template.spec.containers[0].args).toContain('--namespace=123,default');
    const { webhooks } = all.find(({ kind }) => kind === 'ValidatingWebhookConfiguration');
    const prefixes = webhooks.map(({ name }) => name.split('.')[0]);
    expect([prefixes.includes('home'), prefixes.includes('system')]).toEqual([true, false]);
  });

  const jobPodOf = async (values: object) => (await rendered(values)).find('Job', 'on-crds-check').spec.template;

  test.for([
    ['small', 'worker'],
    ['standard', 'gateway'],
  ] as const)("in %s, the CRDs' Job is placed and sized as a %s", async ([layout, role], { expect }) => {
    const { spec } = await jobPodOf({ layout, [role]: placement });
    const { nodeSelector, tolerations, affinity, resources } = placement;
    expect(spec).toMatchObject({ nodeSelector, tolerations, affinity, containers: [{ resources }] });
  });

  test("the CRDs' Job has volumes, labels and annotations of its own", async ({ expect }) => {
    const { metadata, spec } = await jobPodOf(everything);
    expect([metadata.annotations, metadata.labels.no]).toEqual([undefined, undefined]);
    expect([spec.volumes, spec.containers[0].volumeMounts]).toMatchObject([[{ name: 'tmp' }], [{ name: 'tmp' }]]);

    const { extraVolumes, extraVolumeMounts, podLabels, podAnnotations } = everything;
    expect(await jobPodOf({ crds: { extraVolumes, extraVolumeMounts, podLabels, podAnnotations } })).toMatchObject({
      metadata: { labels: podLabels, annotations: podAnnotations },
      spec: { volumes: [{}, ...extraVolumes], containers: [{ volumeMounts: [{}, ...extraVolumeMounts] }] },
    });
  });

  test('a map may be null, as when all its lines are commented out', async ({ expect }) => {
    expect((await rendered({ env: null, podLabels: null })).find('Deployment', 'on-worker')).toBeDefined();
  });

  test.for([
    [{ workers: 3 }, 'workers'],
    [{ env: { REDIS_URL: 'redis://elsewhere' } }, 'REDIS_URL'],
    [{ layout: 'small', redis: { secret: 'redis' } }, 'Leave redis.secret empty'],
    [{ fullnameOverride: 'a.b' }, 'hold no dot'],
  ] as const)('%j is refused', async ([values, cause], { expect }) => {
    await expect(rendered(values)).rejects.toMatchObject({ stderr: expect.stringContaining(cause) });
  });
});
