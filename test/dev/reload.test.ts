import { rm } from 'node:fs/promises';
import { ConfigMap, defineKind } from 'evenkeel';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { ClusterObjects } from '../../src/testing/objects.ts';
import { DevProcess, evenkeel, save, scratchFolder } from './dev-process.ts';

const Note = defineKind({ apiVersion: 'dev.example.com/v1', kind: 'Note' });
const one = { name: 'one', namespace: 'default' };

const source = ({ fields = '', extra = '', top = '', scope = 'Namespaced' } = {}) => `
import { ConfigMap, defineController, defineResource } from 'evenkeel';
import { z } from 'zod';
import { prefix } from './lib/prefix.ts';
${top}
const Note = defineResource({
  apiVersion: 'dev.example.com/v1', kind: 'Note', scope: '${scope}', spec: z.object({ text: z.string(), ${fields} }),
});
export default defineController({
  resource: Note,
  owns: [ConfigMap],
  async reconcile({ metadata, spec }, ctx) {
    if (spec.text === 'throw') throw new Error('no such text');
    await ctx.apply(ConfigMap, { metadata: { name: metadata.name }, data: { text: prefix + spec.text + (spec.suffix ?? '') } });
  },
  ${extra}
});`;
const sample = (name: string, spec: string) =>
  `apiVersion: dev.example.com/v1\nkind: Note\nmetadata: { name: ${name} }\nspec: ${spec}\n`;
const denial = `validate({ spec }, ctx) { if (spec.text === 'rude') ctx.deny('spec.text', 'must be polite'); },`;

let folder: string;
let dev: DevProcess;
let cluster: ClusterObjects;
const textOf = async (name: string) => (await cluster.get(ConfigMap, { name, namespace: 'default' }))?.data?.text;

beforeAll(async () => {
  folder = await scratchFolder();
  await save(folder, 'package.json', '{ "type": "module", "main": "note.ts" }');
  await save(folder, 'note.ts', source({ extra: denial }));
  await save(folder, 'lib/prefix.ts', "export const prefix = 'a:';");
  await save(folder, 'samples/one.yaml', `\uFEFF---\r\n# A note\r\n${sample('one', '{ text: hello }')}---\n`);
  await save(folder, 'samples/rude.yaml', sample('rude', '{ text: rude }'));
  dev = new DevProcess(folder, ['--port', '0']);
  await dev.prints(/Ready\.[^]*Ctrl-C/);
  cluster = await dev.cluster();
});
afterAll(async () => {
  await cluster?.kube.close();
  await dev?.stop();
  await rm(folder, { recursive: true });
});

test('it applies the samples, through the webhooks, and shows each run', async () => {
  await expect.poll(() => textOf('one')).toBe('a:hello');
  await expect.poll(() => dev.output).toMatch(/done +Note default\/one .* \+ConfigMap\/one, status/);
  expect(dev.output).toMatch(/samples\/rude\.yaml: .*must be polite/);
});

test('saving an imported file runs every object on the new code, and undoes no edit', async () => {
  await cluster.patch(Note, one, { spec: { text: 'edited' } });
  await save(folder, 'lib/prefix.ts', "export const prefix = 'b:';");
  await expect.poll(() => textOf('one')).toBe('b:edited');
});

test('the link to the dashboard outlasts a reload', async () => {
  const [, url, token] = /Dashboard +(\S+)\/#token=(\S+)/.exec(dev.output)!;
  const status = () => fetch(`${url}/api/controllers`, { headers: { authorization: `Bearer ${token}` } });
  await expect.poll(async () => (await status()).status).toBe(200);
});

test('a new field reaches the CRD, and a dropped webhook is unregistered', async () => {
  await save(folder, 'note.ts', source({ fields: "suffix: z.string().default('!')" }));
  await expect.poll(() => textOf('one')).toBe('b:edited!');
  await expect.poll(() => textOf('rude')).toBe('b:rude!');
});

test.for([
  ['a syntax error', source({ top: 'const = ;' }), /note\.ts cannot be loaded.*note\.ts:5/],
  ['a CRD that is refused', source({ scope: 'Cluster' }), /spec\.scope.*immutable/],
  ['an exit', source({ top: 'process.exit(3);' }), /exit code 3/],
  ['a missing setting', source({ extra: 'settings: z.object({ NOT_SET: z.string() }),' }), /NOT_SET: it is not set/],
] as const)('%s is shown, and the last code goes on', async ([name, text, problem]) => {
  await save(folder, 'note.ts', text);
  await dev.prints(problem);
  await cluster.patch(Note, one, { spec: { text: name } });
  await expect.poll(() => textOf('one')).toContain(`b:${name}`);
});

test('a file that was imported before it existed is picked up', async () => {
  await save(folder, 'note.ts', source().replace('./lib/prefix.ts', './later/on/prefix.ts'));
  await dev.prints(/Cannot find module.*later/);
  await save(folder, 'later/on/prefix.ts', "export const prefix = 'c:';");
  await expect.poll(() => textOf('rude')).toBe('c:rude');
});

test('so is one that appears just after its import has failed', async () => {
  const write = `(await import('node:fs')).writeFileSync('late.ts', 'console.log("found late")')`;
  await save(
    folder,
    'note.ts',
    source({ top: `await import('./late.ts').catch(async (e) => { ${write}; throw e; });` }),
  );
  await dev.prints(/found late/);
});

test('code that hangs as it loads gives way to the next save', async () => {
  await save(folder, 'note.ts', source({ top: "console.log('hanging'); await new Promise(() => {});" }));
  await dev.prints(/hanging/);
  await save(folder, 'note.ts', source().replace('./lib/prefix.ts', './later/on/prefix.ts'));
  await dev.prints(/Reloading/);
});

test("a new sample is applied, and a handler's error is shown with its place", async () => {
  await save(folder, 'samples/two.yaml', sample('two', '{ text: throw }'));
  await dev.prints(/failed +Note default\/two.*\n +no such text\n.*note\.ts:13/);
  await save(folder, 'samples/two.yaml', sample('two', '{ text: mended }'));
  await expect.poll(() => textOf('two')).toBe('c:mended');
});

test('code that crashes leaves the cluster up for the next save', async () => {
  const top = "setInterval(() => { if (globalThis.ran) throw new Error('stray'); }, 20);";
  await save(folder, 'note.ts', source({ top, extra: 'report() { globalThis.ran = true; },' }));
  await dev.prints(/threw outside a handler\. Error: stray/);
  await save(folder, 'note.ts', source());
  await expect.poll(() => textOf('two')).toBe('b:mended');
});

test.concurrent.for([
  [['absent.ts'], /"absent\.ts" is neither a file nor/],
  [['--samples', 'nowhere'], /nowhere cannot be read/],
  [['designate', '--cloud', 'x'], /both --clouds FILE and --cloud NAME/],
  [['designate', '--clouds', 'package.json', '--cloud', 'x'], /--clouds package\.json: .*no map named clouds/],
] as const)('dev %j stops with one message', async ([args, problem], { expect }) => {
  const { code, output } = await evenkeel(['dev', ...args], {}, folder);
  expect(code).toBe(1);
  expect(output).toMatch(problem);
  expect(output).not.toMatch(/\n +at /);
});
