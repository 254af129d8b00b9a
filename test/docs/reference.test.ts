import { existsSync, globSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ConfigMap, defineController } from 'evenkeel';
import { expect, test } from 'vitest';
import * as builtIn from '../../src/model/resource/builtin.ts';
import { toMilliseconds } from '../../src/model/resource/duration.ts';
import { packagePath } from '../../src/package-files.ts';
import { compile } from '../support/compiler.ts';
import { modulesOf, proseOf, read } from './markdown.ts';

const glob = (...patterns: string[]) => globSync(patterns, { cwd: packagePath() });
const captures = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1]!);

function section(title: string, page = 'docs/api.md'): string {
  return read(page)
    .split(/^## /m)
    .find((part) => part.startsWith(`${title}\n`))!;
}

/** The names that the first column of each table defines. */
function namesIn(text: string): string[] {
  return captures(text, /^\|([^|]*)/gm).flatMap((cell) => captures(cell, /`([\w./-]+)/g));
}

function membersOf(path: string, ...interfaces: string[]): string[] {
  return interfaces.flatMap((name) => {
    const [body] = new RegExp(`^export interface ${name}\\b.*?^}`, 'ms').exec(read(path))!;
    return captures(body, /^ {2}(?:readonly )?(\w+)[?:(<]/gm);
  });
}

function expectSameNames(documented: string[], real: string[]): void {
  expect([...new Set(documented)].toSorted()).toEqual([...new Set(real)].toSorted());
}

test("the manual's TypeScript compiles", () => {
  const files = [
    'tutorial',
    'versions',
    'guides',
    'selection',
    'schemas',
    'calls',
    'changing-children',
    'embedding',
    'lifecycle',
    'testing',
  ].flatMap((page) => {
    const modules = Object.entries(modulesOf(`docs/${page}.md`));
    expect(modules).not.toEqual([]);
    return modules.map(([name, code]) => [`${page}/${name}`, code]);
  });
  expect(compile(Object.fromEntries(files))).toEqual({ status: 0, output: '' });
});

test.for([
  ['evenkeel', 'src/index.ts'],
  ['evenkeel/engine', 'src/engine/index.ts'],
  ['evenkeel/testing', 'src/testing/index.ts'],
])('the reference has exactly the exports of %s', ([name, path]) => {
  const kinds = `export { ${Object.keys(builtIn).join(', ')} }`;
  const source = read(path!).replace("export * from './model/resource/builtin.ts'", kinds);
  expect(source, 'only lists of names are read').not.toMatch(/^export (?!(type )?{)/m);
  const exported = captures(source, /^export (?:type )?{(.*?)}/gms).flatMap((list) =>
    captures(list, /(\w+)\s*(?:,|$)/g),
  );
  expectSameNames(namesIn(section(`Exports of \`${name}\``)), exported);
});

test('the reference has exactly the options of a controller, and their defaults', () => {
  const table = section('Controller options');
  const [schema] = /^const definitionSchema.*?^}/ms.exec(read('src/model/controller/controller.ts'))!;
  expectSameNames(namesIn(table), captures(schema, /^ {2}(\w+):/gm));

  const defaultOf = (option: string) => new RegExp(`^\\| \`${option}\` +\\| \`(.*?)\``, 'm').exec(table)![1]!;
  expect(defineController({ resource: ConfigMap, reconcile() {} })).toMatchObject({
    concurrency: Number(defaultOf('concurrency')),
    finalizer: defaultOf('finalizer').replace('NAME', 'configmap'),
    timeoutMs: toMilliseconds(defaultOf('timeout') as `${number}m`, 'timeout'),
  });
});

test('the reference has exactly the options of a kind, and the members and options of the context', () => {
  expectSameNames(namesIn(section('Resources and kinds')), [
    'schema',
    ...membersOf('src/model/resource/kind.ts', 'KindOptions'),
    ...membersOf('src/model/resource/resource.ts', 'ResourceOptions', 'CrdOptions'),
  ]);
  const options = ['ApplyChoices', ...['Get', 'List', 'Create', 'Delete', 'Prune'].map((verb) => `${verb}Options`)];
  expectSameNames(
    namesIn(section('The context')),
    membersOf('src/model/controller/context.ts', 'Reader', 'StatusContext', 'Context', ...options),
  );
});

test('the embedding page has exactly the options and members of an engine', () => {
  const documented = (title: string) => namesIn(section(title, 'docs/embedding.md'));
  expectSameNames(documented('Options'), membersOf('src/engine/public-types.ts', 'EngineOptions'));
  expectSameNames(documented('The engine'), membersOf('src/engine/public-types.ts', 'Engine'));
});

test('the reference has every reason that the engine gives, and every mark that it stores', () => {
  const engine = glob('src/{model,kube,toolkit/pki,queue,engine/worker}/**/*.ts').map(read).join('\n');
  const missingFrom = (title: string, pattern: RegExp) => {
    const names = captures(engine, pattern);
    expect(names).not.toEqual([]);
    return names.filter((name) => !section(title).includes(`\`${name}\``));
  };
  expect(missingFrom('Reasons', /reason(?::| =) '([A-Z]\w+)'/g)).toEqual([]);
  expect(missingFrom('What the engine stores on objects', /'(evenkeel\.dev\/[\w-]+)'/g)).toEqual([]);
});

test('every link within the project leads to a file, and to a heading in it', () => {
  const anchorsOf = (page: string) =>
    captures(proseOf(page), /^#+ (.*)/gm).map((heading) =>
      heading
        .toLowerCase()
        .replaceAll(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = glob('*.md', 'docs/*.md').flatMap((page) =>
    captures(proseOf(page), /\]\((?!https?:)([^)\s]+)\)/g)
      .filter((link) => {
        const [path, anchor] = link.split('#');
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(packagePath(target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
      })
      .map((link) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});
