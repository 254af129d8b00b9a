// Reads CDI's CRDs from where CDI_CRD_SOURCE points. No release ships them as a manifest, and neither do we.
import { hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { guardedRequest, messageOf, ReconcileError } from 'evenkeel';
import { type OperandCrd, parseCrds, type SourceFile } from './parse.ts';

/** The most that a source may hold. The release's Go file is about half a megabyte. */
const MAX_BYTES = 8 * 2 ** 20;
const isUrl = (source: string): boolean => /^[a-z]+:\/\//i.test(source);

/** The last good source. A URL is fetched once for each process. Files are read on every run, and parsed if changed. */
let cached: { source: string; sha256: string; crds: OperandCrd[] } | undefined;

/** Returns all eleven CRDs, or throws an error with the reason `OperandCRDSourceInvalid`. */
export async function loadCrds(
  source: string,
  expected: string | undefined,
  signal: AbortSignal,
): Promise<OperandCrd[]> {
  const known = cached?.source === source ? cached : undefined;
  if (known && isUrl(source) && (expected ?? known.sha256) === known.sha256) return known.crds;
  try {
    const files = await (isUrl(source) ? download(source, signal) : readFiles(source, signal));
    const sha256 = hash('sha256', Buffer.concat(files.map(({ bytes }) => bytes)));
    if (expected && sha256 !== expected) throw new Error(`its SHA-256 is ${sha256}, not that in CDI_CRD_SHA256`);
    cached = sha256 === known?.sha256 ? known : { source, sha256, crds: await parseCrds(files) };
    return cached.crds;
  } catch (error) {
    // The source is not quoted, as a URL may hold a token.
    const message = `CDI_CRD_SOURCE cannot be used: ${messageOf(error)}`;
    throw new ReconcileError({ reason: 'OperandCRDSourceInvalid', message });
  }
}

async function download(source: string, signal: AbortSignal): Promise<SourceFile[]> {
  const url = URL.parse(source);
  if (url?.protocol !== 'https:') throw new Error('it must be a file, a directory or an https URL');
  // Whoever runs the controller chose this host, so it may be a private mirror.
  const allow = { hosts: [`${url.hostname}:${url.port || 443}`], setting: 'CDI_CRD_SOURCE' };
  const response = await guardedRequest(url, { allow, signal, maxBytes: MAX_BYTES, maxRedirects: 3 });
  if (response.status === 200) return [{ name: url.origin, bytes: await response.bytes() }];
  await response.discard();
  throw new Error(`${url.origin} answered ${response.status}`);
}

async function readFiles(source: string, signal: AbortSignal): Promise<SourceFile[]> {
  const names = (await stat(source)).isDirectory() ? await readdir(source) : undefined;
  const paths = names?.filter((name) => /^[^.].*\.(ya?ml|json|go)$/.test(name)).map((name) => join(source, name));
  const files: SourceFile[] = [];
  let room = MAX_BYTES;
  for (const name of paths?.toSorted() ?? [source]) {
    if (!(await stat(name)).isFile()) throw new Error(`${name} is not a file`);
    const bytes = await buffer(createReadStream(name, { end: room, signal }));
    room -= bytes.length;
    if (room < 0) throw new Error(`it has more than ${MAX_BYTES} bytes`);
    files.push({ name, bytes });
  }
  return files;
}
