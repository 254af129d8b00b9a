import { readdir, readFile, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { evenkeel, save, scratchFolder, shell } from './dev-process.ts';

let folder: string;
beforeAll(async () => void (folder = await scratchFolder()));
afterAll(() => rm(folder, { recursive: true }));

test('the project carries this evenkeel with it, and leaves other files alone', async () => {
  const project = join(folder, 'My Operator');
  await save(project, 'notes.txt', 'mine');
  expect((await evenkeel(['init', project])).code).toBe(0);

  const { name, dependencies } = JSON.parse(await readFile(join(project, 'package.json'), 'utf8'));
  expect(name).toBe('my-operator');
  const [, tarball] = /^file:(vendor\/[\w.-]+\.tgz)$/.exec(dependencies.evenkeel)!;
  const { stdout } = await shell(`tar tzf ${tarball}`, { cwd: project });
  const needed = ['dist/evenkeel.js', 'dist/types/index.d.ts', 'src/cli/scaffold/template/.gitignore.template'];
  expect(stdout.split('\n')).toEqual(expect.arrayContaining(needed.map((path) => `package/${path}`)));
  expect(await readdir(project)).toEqual(expect.arrayContaining(['.gitignore', 'Dockerfile', 'tsconfig.json']));
  expect(await readFile(join(project, 'notes.txt'), 'utf8')).toBe('mine');
});

test('nothing is written where a file, or a link, is in the way', async () => {
  const project = join(folder, 'taken');
  await save(project, 'README.md', 'mine');
  await symlink(join(folder, 'elsewhere'), join(project, 'Dockerfile'));
  const { code, output } = await evenkeel(['init', project]);
  expect(code).toBe(1);
  expect(output).toMatch(/already has (?=.*README\.md)(?=.*Dockerfile)/);
  expect(await readdir(project)).toEqual(['Dockerfile', 'README.md']);
  expect(await readFile(join(project, 'README.md'), 'utf8')).toBe('mine');
});

test('a file is no folder', async () => {
  await save(folder, 'plain', 'mine');
  const { code, output } = await evenkeel(['init', join(folder, 'plain')]);
  expect(code).toBe(1);
  expect(output).toMatch(/^evenkeel: The project cannot be written .* Choose another folder\.\n$/);
});
