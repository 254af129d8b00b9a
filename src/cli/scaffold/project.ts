import { lstatSync } from 'node:fs';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import manifest from '../../../package.json' with { type: 'json' };
import { shellWord } from '../dev/kubectl-script.ts';
import { messageOf, SetupError } from '../../model/resource/errors.ts';
import { packagePath } from '../../package-files.ts';
import { packOwnPackage, TARBALL } from './own-package.ts';

const VENDORED = `vendor/${TARBALL}`;

/** Writes a new project into `folder`, or nothing if one of its files is there already. Returns what to do next. */
export async function createProject(folder: string): Promise<string> {
  const files = new Map([...(await templateFiles()), ['package.json', packageJson(folder)]]);
  try {
    const present = [...files.keys(), VENDORED].filter((path) =>
      lstatSync(join(folder, path), { throwIfNoEntry: false }),
    );
    if (present.length > 0)
      throw new SetupError(
        `${folder} already has ${present.join(', ')}, so nothing was written. Choose another folder.`,
      );
    const contents = [...files, [VENDORED, await packOwnPackage()] as const];
    for (const [path] of contents) await mkdir(dirname(join(folder, path)), { recursive: true });
    for (const [path, content] of contents) await writeFile(join(folder, path), content, { flag: 'wx' });
  } catch (error) {
    if (error instanceof SetupError) throw error;
    throw new SetupError(`The project cannot be written to ${folder}: ${messageOf(error)}. Choose another folder.`);
  }
  const steps = [`cd ${shellWord(resolve(folder))}`, 'npm install', 'npm test', 'npm run dev'];
  return `The controller is in ${join(folder, 'src/controller.ts')}. Next:\n\n  ${steps.join('\n  ')}\n`;
}

/** A name there may end in `.template`, which hides the file from npm, git and the compiler. */
async function templateFiles(): Promise<[path: string, text: string][]> {
  const root = packagePath('src/cli/scaffold/template');
  const entries = await readdir(root, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  return Promise.all(
    paths.map(async (path) => [relative(root, path).replace(/\.template$/, ''), await readFile(path, 'utf8')]),
  );
}

function packageJson(folder: string): string {
  const words =
    basename(resolve(folder))
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const name = words.join('-').slice(0, 100);
  const { typescript, '@types/node': nodeTypes } = manifest.devDependencies;
  const project = {
    // A package of evenkeel's own name would import itself.
    name: name && name !== manifest.name ? name : 'operator',
    version: '0.1.0',
    private: true,
    type: 'module',
    main: 'src/controller.ts',
    engines: { node: '>=24' },
    scripts: { dev: 'evenkeel dev', test: 'tsc && node --test', evenkeel: 'evenkeel' },
    dependencies: { [manifest.name]: `file:${VENDORED}`, zod: manifest.dependencies.zod },
    devDependencies: { '@types/node': nodeTypes, typescript },
  };
  return `${JSON.stringify(project, undefined, 2)}\n`;
}
