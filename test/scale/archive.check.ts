// The limits on an archive, at their real sizes, in a process with a small heap.
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { headerOf, scratch, startFileServer, tarballOf } from '../dsci/archives.ts';

const MIB = 2 ** 20;
// A gzip file may be a series of members, so a large one needs no compressing.
const ZEROS = gzipSync(Buffer.alloc(MIB));
const NOISE = gzipSync(randomBytes(MIB), { level: 0 });

const repeat = (count: number, member: Buffer): Buffer[] => Array(count).fill(member);
const file = async (name: string, mebibytes: Buffer[]) => [
  gzipSync(await headerOf(name, mebibytes.length * MIB)),
  ...mebibytes,
];

const UNPACK = `
  const { downloadArchive } = await import(process.argv[1]);
  const [uri, folder] = process.argv.slice(2);
  const allow = { hosts: [new URL(uri).host], setting: 'HOSTS' };
  console.log(await downloadArchive(uri, folder, allow, new AbortController().signal).then(() => 'unpacked', String));
  process.exit();`;

async function unpack(members: Buffer[]) {
  using files = await startFileServer();
  const folder = await scratch();
  const uri = files.serve((response) => Readable.from(members).pipe(response));
  const module = new URL('../../src/controllers/dsci/sources/archive.ts', import.meta.url).href;
  const flags = ['--max-old-space-size=64', '--input-type=module', '--eval', UNPACK];
  const { stdout } = await promisify(execFile)(process.execPath, [...flags, module, uri, folder]);
  return { folder, result: stdout.trim() };
}

const links = (count: number) => tarballOf(Array(count).fill({ name: 'top/link', type: 'symlink', linkname: 'a' }));

test('an archive just inside every limit is unpacked, and its links are skipped', async () => {
  const { folder, result } = await unpack([
    ...(await file('top/noise', repeat(98, NOISE))),
    ...(await file('top/deep/zeros', repeat(402, ZEROS))),
    await links(49_998),
  ]);
  expect(result).toBe('unpacked');
  expect((await readdir(folder, { recursive: true })).toSorted()).toEqual(['deep', 'deep/zeros', 'noise']);
  expect((await stat(join(folder, 'deep/zeros'))).size).toBe(402 * MIB);
});

test.for<[string, () => Promise<Buffer[]>]>([
  ['sent more than 104857600 bytes', () => file('top/noise', repeat(100, NOISE))],
  [
    'unpacks to more than 500 MiB',
    async () => [...(await file('top/a', [ZEROS])), ...(await file('top/b', repeat(500, ZEROS)))],
  ],
  ['unpacks to more than 500 MiB', async () => repeat(700, ZEROS)],
  ['more than 50000 entries', async () => [await links(50_001)]],
  ['/top/file leads outside', async () => [await tarballOf([{ name: '/top/file' }])]],
  ['has both one and two', async () => [await tarballOf([{ name: 'one/file' }, { name: 'two/file' }])]],
])('an archive is refused: %s', async ([problem, members]) => {
  expect((await unpack(await members())).result).toContain(problem);
});
