import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeDeclarations } from '../../scripts/declarations.mjs';
import { writeProject } from '../support/compiler.ts';

// Tests build without types, so nothing else here would notice that the package can no longer be packed.
test('the public types need no library that is bundled, and bring the models that they use', () => {
  using project = writeProject({});
  writeDeclarations(project.path);
  const read = (file: string) => readFileSync(join(project.path, file), 'utf8');
  const models = read('models.d.ts');
  const used = ['V1Container', ...read('model/resource/builtin.d.ts').match(/(?<=k8s\.)\w+/g)!];
  expect(used.filter((name) => !models.includes(`class ${name} `))).toEqual([]);
});
