import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { packagePath } from '../../src/package-files.ts';

/** Writes a project inside the checkout, where `evenkeel` is the sources to the compiler and the build to Node. */
export function writeProject(files: Record<string, string>) {
  mkdirSync(packagePath('.evenkeel'), { recursive: true });
  const path = mkdtempSync(packagePath('.evenkeel/project-'));
  const tsconfig = JSON.stringify({ extends: packagePath('tsconfig.json'), include: ['.'] });
  for (const [name, text] of Object.entries({ ...files, 'tsconfig.json': tsconfig })) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), text);
  }
  return { path, [Symbol.dispose]: () => rmSync(path, { recursive: true }) };
}

/** One run of the compiler, and what it printed. */
export function compile(files: Record<string, string>) {
  using project = writeProject(files);
  const { status, stdout, stderr } = spawnSync(packagePath('node_modules/.bin/tsc'), ['--pretty', 'false'], {
    cwd: project.path,
    encoding: 'utf8',
  });
  return { status, output: stdout + stderr };
}
