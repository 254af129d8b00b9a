import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import manifest from '../../../package.json' with { type: 'json' };
import { messageOf, SetupError } from '../../model/resource/errors.ts';
import { builtPath, packagePath } from '../../package-files.ts';
import { createScratchFolder } from '../../toolkit/programs/scratch-folder.ts';

export const TARBALL = `${manifest.name}-${manifest.version}.tgz`;

/**
 * This very evenkeel as a tarball, however it was installed. A project that asked a registry for the name could get
 * anybody's package, and a path to this copy would work on no other machine.
 */
export async function packOwnPackage(): Promise<Buffer> {
  const folder = await createScratchFolder();
  try {
    for (const path of [...manifest.files, 'LICENSE'].filter((each) => existsSync(packagePath(each))))
      await cp(packagePath(path), join(folder.path, path), { recursive: true });
    // `npm start` and `npm test` build a checkout without its declarations.
    if (!existsSync(builtPath('types')))
      await promisify(execFile)(process.execPath, [
        packagePath('scripts/declarations.mjs'),
        join(folder.path, 'dist/types'),
      ]);
    // npm would run the script that builds from the sources, which are not there.
    const { scripts: _scripts, devDependencies: _devDependencies, ...built } = manifest;
    await writeFile(join(folder.path, 'package.json'), JSON.stringify(built, undefined, 2));
    await npm(['pack', '--pack-destination', folder.path], folder.path);
    return await readFile(join(folder.path, TARBALL));
  } catch (error) {
    throw new SetupError(`evenkeel cannot be packed for the project. ${messageOf(error)}`, { cause: error });
  } finally {
    await folder.remove();
  }
}

function npm(args: string[], cwd: string): Promise<unknown> {
  return promisify(execFile)('npm', ['--loglevel=error', ...args], { cwd });
}
