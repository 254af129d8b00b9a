import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sourcesVersion } from '../../src/engine/code-version.ts';
import { packagePath } from '../../src/package-files.ts';
import { writeProject } from '../support/compiler.ts';

const program = {
  'main.ts': "import a from './a.ts';\nimport 'node:fs';\n// Taken from 'nowhere'.\nawait import('./late.js');",
  'a.ts': 'export * from "./lib";\nimport "./main.ts";\nimport "modern";\nimport "modern/part";',
  'late.ts': 'late',
  'lib/index.ts': "require('../data.json');",
  'data.json': '1',
  'unused.ts': 'unused',
  'node_modules/modern/package.json': JSON.stringify({
    exports: { '.': { import: './index.js' }, './*': { import: './lib/*.js' } },
  }),
  'node_modules/modern/index.js': '',
  'node_modules/modern/lib/part.js': '',
};

function versionWith(changes: Record<string, string>) {
  using project = writeProject({ ...program, ...changes });
  return sourcesVersion([join(project.path, 'main.ts')]);
}

test('copies of a program agree, wherever they are and whatever lies beside them', () => {
  expect(versionWith({ 'unused.ts': 'changed' })).toBe(versionWith({}));
});

test.for(Object.keys(program).filter((file) => file !== 'unused.ts'))('a change to %s makes a new version', (file) =>
  expect(versionWith({ [file]: `${program[file]}\n` })).not.toBe(versionWith({})),
);

test("the engine's caller counts, where a launcher is the main script", () => {
  const versionOf = (helper: string) => {
    using project = writeProject({
      'launcher.js': 'await import(process.argv[2]);',
      'engine.js': `import { programVersion } from '${packagePath('src/engine/code-version.ts')}';
        export const createEngine = () => programVersion([]);`,
      'app.js': "import { createEngine } from './engine.js'; import './helper.js'; console.log(createEngine());",
      'helper.js': helper,
    });
    return execFileSync(process.execPath, ['launcher.js', './app.js'], { cwd: project.path, encoding: 'utf8' });
  };
  expect(versionOf('1')).not.toBe(versionOf('2'));
});
