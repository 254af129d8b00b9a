import assert from 'node:assert/strict';
import { cp, mkdir, readFile, realpath } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { packagePath } from '../../src/package-files.ts';
import { findTool } from '../../src/toolkit/programs/tools.ts';
import { run } from './yaml.ts';

/**
 * Follows the Dockerfile with no Docker: each stage is an empty folder below `folder`, and this machine's Node and
 * kustomize stand in for those of the base images. Returns the last stage.
 */
export async function replayDockerfile(folder: string) {
  const context = (await readFile(packagePath('.dockerignore'), 'utf8')).match(/(?<=^!).*/gm)!;
  const text = (await readFile(packagePath('Dockerfile'), 'utf8')).replaceAll('\\\n', '');
  const image = { root: '', workdir: '/', user: 'root', entrypoint: [] as string[] };
  const env = { ...process.env, npm_config_prefer_offline: 'true' };
  const inside = (path: string) => join(image.root, resolve(image.workdir, path));

  async function copy(words: string[]) {
    const stage = /^--from=(.*)/.exec(words[0]!)?.[1];
    const target = words.at(-1)!;
    for (const source of words.slice(stage ? 1 : 0, -1)) {
      assert.ok(stage ?? context.includes(source), `.dockerignore hides ${source}`);
      const from = stage ? join(folder, stage, source) : packagePath(source);
      const to = inside(target.endsWith('/') ? target + basename(source) : target);
      await cp(from, to, { recursive: true, verbatimSymlinks: true });
    }
  }

  for (const line of text.split('\n').filter((each) => /^[A-Z]/.test(each))) {
    console.log(line);
    const [instruction, ...words] = line.split(/ +/);
    if (instruction === 'FROM') {
      Object.assign(image, { root: join(folder, words[2] ?? 'image'), workdir: '/' });
      if (words[0]!.includes('/kustomize:'))
        await cp(await realpath(await findTool('kustomize')), inside('/app/kustomize'));
    } else if (instruction === 'WORKDIR') {
      image.workdir = words[0]!;
      await mkdir(inside('.'), { recursive: true });
    } else if (instruction === 'COPY') await copy(words);
    else if (instruction === 'RUN') await run('sh', ['-c', words.join(' ')], { cwd: inside('.'), env });
    else if (instruction === 'USER') image.user = words[0]!;
    else if (instruction === 'ENTRYPOINT') image.entrypoint = JSON.parse(words.join(' '));
    else assert.match(instruction!, /^(EXPOSE|CMD)$/);
  }
  return image;
}
