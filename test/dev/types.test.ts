import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readObjects } from '../../src/engine/manifests/object-files.ts';
import { toYaml } from '../../src/toolkit/yaml.ts';
import { packagePath } from '../../src/package-files.ts';
import { kindsModule } from '../../src/cli/typegen/kinds-module.ts';
import { evenkeel, save, scratchFolder, shell } from './dev-process.ts';

const GADGET = packagePath('test/dev/fixtures/gadget.yaml');
const upstream = process.env.EVENKEEL_UPSTREAM;

let folder: string;
beforeAll(async () => {
  folder = await scratchFolder();
  await save(folder, 'package.json', '{ "type": "module" }');
});
afterAll(() => rm(folder, { recursive: true }));

const generate = async (...paths: string[]) => kindsModule(await readObjects(paths));
const gadget = async (): Promise<any> => (await readObjects([GADGET]))[0]!.object;
const inFiles = (...objects: any[]) => objects.map((object, index) => ({ file: `${index}.yaml`, object }));

/** What the compiler says of the modules in a folder. */
async function compile(name: string) {
  const compilerOptions = {
    typeRoots: [packagePath('node_modules/@types')],
    paths: { evenkeel: [packagePath('src/model/resource/kind.ts')] },
  };
  await save(
    folder,
    `${name}/tsconfig.json`,
    JSON.stringify({ extends: packagePath('tsconfig.json'), compilerOptions, include: ['.'] }),
  );
  const run = shell('"$TSC"', {
    cwd: join(folder, name),
    env: { ...process.env, TSC: packagePath('node_modules/.bin/tsc') },
  });
  const { stdout, stderr } = await run.catch((error) => error);
  return stdout + stderr;
}

test('the types accept what the CRD accepts, and refuse the rest', async () => {
  const { code, output } = await evenkeel(['types', GADGET]);
  expect(code).toBe(0);
  await save(folder, 'own/kinds.ts', output);
  await save(
    folder,
    'own/use.ts',
    `
    import type { ObjectOf } from 'evenkeel';
    import { Gadget, type GadgetSpec, GadgetV1beta1 } from './kinds.ts';
    export const full: GadgetSpec = {
      size: 'it\\'s "big"', port: '50%', tags: ['a', null], limits: { cpu: 1 }, extra: { any: [] }, 'odd-name': true,
      template: { kind: 'Pod', spec: {} },
    };
    export const least: GadgetSpec = { size: 'small' };
    export const phase = (gadget: ObjectOf<typeof Gadget>): string | undefined => gadget.status?.phase;
    export const old = (gadget: ObjectOf<typeof GadgetV1beta1>): unknown => gadget.anything;
    // @ts-expect-error
    export const missing: GadgetSpec = {};
    // @ts-expect-error
    export const misspelt: GadgetSpec = { size: 'small', prot: 1 };
    // @ts-expect-error
    export const outside: GadgetSpec = { size: 'medium' };
    // @ts-expect-error
    export const mistyped: GadgetSpec = { size: 'small', limits: { cpu: true } };`,
  );
  expect(await compile('own')).toBe('');

  await save(folder, 'own/load.ts', output.replace("'evenkeel'", JSON.stringify(packagePath('dist/index.js'))));
  const { stdout } = await shell(`node -e "import('./load.ts').then((m) => console.log(JSON.stringify(m)))"`, {
    cwd: join(folder, 'own'),
  });
  const loaded = JSON.parse(stdout);
  // The descriptions try to export more.
  expect(Object.keys(loaded)).toEqual(['Gadget', 'GadgetV1beta1']);
  expect(loaded.Gadget).toMatchObject({ apiVersion: 'parts.example.com/v1', plural: 'gadgetry', scope: 'Cluster' });
  expect(output).not.toMatch(/[^\\]@(ts-|deprecated)/);
});

test('a file as people save it, or as a list, gives the same module', async () => {
  const text = await readFile(GADGET, 'utf8');
  const namespace = 'apiVersion: v1\nkind: Namespace\nmetadata: { name: other }\n';
  await save(folder, 'saved/a.yml', `\uFEFF---\n# CRDs\n---\n${namespace}---\n${text}---\n`.replaceAll('\n', '\r\n'));
  await save(folder, 'saved/b.json', JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [await gadget()] }));
  await save(folder, 'saved/kustomization.yaml', 'resources: [a.yml]');
  for (const path of ['saved', 'saved/a.yml', 'saved/b.json'])
    expect(await generate(join(folder, path))).toBe(await generate(GADGET));
});

test('the v1beta1 form gives the same module', async () => {
  const crd = await gadget();
  const { versions, ...spec } = crd.spec;
  const stored = versions.find(({ storage }: any) => storage);
  const beta = {
    ...crd,
    apiVersion: 'apiextensions.k8s.io/v1beta1',
    spec: { ...spec, version: 'v1', validation: stored.schema },
  };
  expect(kindsModule(inFiles(beta))).toBe(kindsModule(inFiles({ ...crd, spec: { ...spec, versions: [stored] } })));
});

test('kinds of one name are told apart by their groups', async () => {
  const crd = await gadget();
  const module = kindsModule(inFiles(crd, { ...crd, spec: { ...crd.spec, group: 'toy-box.io' } }));
  expect(module).toContain('export const GadgetPartsExampleCom =');
  expect(module).toContain('export const GadgetToyBoxIo =');
});

test('bad input is refused with its file and its cause', async () => {
  const crd = await gadget();
  const withSpec = (spec: object) => ({ ...crd, spec: { ...crd.spec, ...spec } });
  const nested = Array.from({ length: 300 }).reduce((items) => ({ type: 'array', items }), {});
  const deep = withSpec({ versions: [{ ...crd.spec.versions[0], schema: { openAPIV3Schema: nested } }] });
  expect(() => kindsModule([])).toThrow('No CustomResourceDefinition');
  expect(() => kindsModule(inFiles(crd, withSpec({ scope: 'Namespaced' })))).toThrow('0.yaml and 1.yaml define');
  expect(() => kindsModule(inFiles(withSpec({ versions: 'v1' })))).toThrow(/0\.yaml .*spec\.versions/);
  expect(() => kindsModule(inFiles(withSpec({ names: { kind: 'A = 1; //', plural: 'as' } })))).toThrow('is not a kind');
  expect(() => kindsModule(inFiles(deep))).toThrow('more than 200 levels');
  await save(folder, 'bad.yaml', `${await toYaml([crd])}\tbroken: [`);
  await expect(generate(join(folder, 'bad.yaml'))).rejects.toThrow(/bad\.yaml cannot be read: invalid YAML at line/);
});

if (upstream) {
  test("every one of other projects' CRDs compiles", async () => {
    const { stdout } = await shell('grep -rlx "kind: CustomResourceDefinition" --include="*.yaml" .', {
      cwd: upstream,
    });
    const files = stdout.trim().split('\n');
    expect(files.length).toBeGreaterThan(30);
    for (const [index, file] of files.entries())
      await save(folder, `upstream/${index}.ts`, await generate(join(upstream, file)));
    expect(await compile('upstream')).toBe('');
  });
}
