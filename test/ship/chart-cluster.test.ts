// What a chart does about the CRDs and pauses that a cluster already has. The Jobs' commands run here as processes.
import { join } from 'node:path';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { ConfigMap, CustomResourceDefinition } from '../../src/model/resource/builtin.ts';
import { commandPath } from '../../src/testing/process.ts';
import { findTool } from '../../src/toolkit/programs/tools.ts';
import { objectsIn, run } from './yaml.ts';

const MODULE = 'test/node/fixtures/note.ts';
const NOTES = 'notes.helm.example.com';
const [OLD, NEW] = [{}, { NOTES_HAVE_COLOUR: 'yes' }];

let cluster: TestCluster;
let helm: string;
const chart = () => join(cluster.controlPlane.directory, 'chart');
const environment = (more = {}) => ({ env: { ...process.env, KUBECONFIG: cluster.controlPlane.kubeconfig, ...more } });
const evenkeel = (code: object, ...args: string[]) =>
  run(process.execPath, [commandPath(), ...args], environment(code));
const apply = (code: object, release: string) =>
  evenkeel(code, 'crds', 'apply', MODULE, `--webhook-service=${release}/notes-gateway`);
const refusal = (cause: RegExp) => ({ stderr: expect.stringMatching(cause) });

async function rendered(...flags: string[]) {
  return (await objectsIn((await run(helm, ['template', 'notes', chart(), ...flags], environment())).stdout)).all;
}

async function jobOf(...flags: string[]) {
  const job = (await rendered(...flags)).find(({ kind }) => kind === 'Job');
  return { events: job?.metadata.annotations['helm.sh/hook'], args: job?.spec.template.spec.containers[0].args };
}

async function fields() {
  const crd: any = await cluster.get(CustomResourceDefinition, { name: NOTES });
  return Object.keys(crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties);
}

beforeAll(async () => {
  [cluster, helm] = await Promise.all([startCluster({ controllers: [] }), findTool('helm')]);
  await evenkeel(OLD, 'manifests', MODULE, '--image=notes:1', '--format=helm', `--out=${chart()}`);
}, 300_000);
afterAll(() => cluster?.stop());
beforeEach(async () => {
  await cluster.controlPlane.kubectl(['delete', 'crd', NOTES, '--ignore-not-found']);
});

test("the cluster gets the image's schema, whichever the chart has", async () => {
  const first = await jobOf('--dry-run=server');
  expect(first.events).toBe('post-install,pre-upgrade');
  await evenkeel(OLD, ...first.args);
  const next = await jobOf('--dry-run=server', '--is-upgrade', '--set=image.tag=v2');
  expect(next.events).toBe('pre-install,pre-upgrade');
  await evenkeel(NEW, ...next.args);
  expect(await fields()).toEqual(['colour', 'text']);
});

test("where the chart's own CRDs are applied, an image with others is refused", async () => {
  const { args } = await jobOf();
  await evenkeel(OLD, ...args);
  await expect(evenkeel(NEW, ...args)).rejects.toMatchObject(refusal(/Write the chart again/));
});

test('a field stays while another release has the CRD, although no object uses it', async () => {
  await apply(OLD, 'team-b');
  await apply(NEW, 'team-a');
  const key = 'team-a.used-by.evenkeel.dev/notes-gateway';
  await expect(apply(OLD, 'team-b')).rejects.toMatchObject(refusal(new RegExp(`spec.colour.*${key}-`, 's')));
  expect(await fields()).toEqual(['colour', 'text']);

  await cluster.controlPlane.kubectl(['annotate', 'crd', NOTES, `${key}-`]);
  await apply(OLD, 'team-b');
  expect(await fields()).toEqual(['text']);
});

test("a release that would resume a controller of the YAML's install is refused", async () => {
  const namespace = await cluster.namespace();
  const flags = ['--dry-run=server', `--namespace=${namespace}`];
  const metadata = { name: 'evenkeel-pauses', namespace };
  await cluster.create(ConfigMap, { metadata, data: { [`${namespace}.another`]: 'true' } });
  await rendered(...flags);

  await cluster.patch(ConfigMap, metadata, { data: { [`${namespace}.note`]: 'true' } });
  const remedy = `env.REDIS_PREFIX=${namespace}`;
  await expect(rendered(...flags)).rejects.toMatchObject(refusal(new RegExp(remedy)));
  await rendered(...flags, `--set=${remedy}`);
});
