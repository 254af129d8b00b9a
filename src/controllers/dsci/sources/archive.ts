import { unlinkSync, writeFileSync } from 'node:fs';
import { mkdir, opendir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { guardedRequest, type HostPolicy, messageOf, OutboundError, ReconcileError } from 'evenkeel';
import type { Extract } from 'tar-stream';

const MIB = 2 ** 20;
const TIMEOUT_SECONDS = 60;
const MAX_COMPRESSED_BYTES = 100 * MIB;
const MAX_UNPACKED_BYTES = 500 * MIB;
const MAX_ENTRIES = 50_000;
/** Beside the files, a tar holds a header, an extended header and padding for each entry. */
const MAX_TAR_BYTES = MAX_UNPACKED_BYTES + MAX_ENTRIES * 2048;
const TOO_LARGE = `it unpacks to more than ${MAX_UNPACKED_BYTES / MIB} MiB`;
const MAX_REDIRECTS = 5;
/** Each chunk is a trip to the thread pool, and zlib's own 16 KiB makes a large archive several times slower. */
const CHUNK_BYTES = 2 ** 18;

/** Streams a gzipped tar into the empty `folder`, without its one top directory. After a failure, discard the folder. */
export async function downloadArchive(
  uri: string,
  folder: string,
  allow: HostPolicy,
  abort: AbortSignal,
): Promise<void> {
  const { extract } = await import('tar-stream');
  const deadline = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  const finished = new AbortController();
  const signal = AbortSignal.any([abort, deadline, finished.signal]);
  try {
    const { status, body } = await guardedRequest(uri, {
      allow,
      signal,
      timeout: `${TIMEOUT_SECONDS}s`,
      maxBytes: MAX_COMPRESSED_BYTES,
      maxRedirects: MAX_REDIRECTS,
    });
    if (status !== 200) throw new Error(`the server answered ${status}`);

    const tar = extract();
    // A failure anywhere in the pipeline is thrown by the loop over the entries, which first awaits its last write.
    pipeline(body, createGunzip({ chunkSize: CHUNK_BYTES }), limitSize, tar as unknown as Writable, { signal }).catch(
      (error: Error) => tar.destroy(error),
    );
    await writeEntries(tar, folder);
  } catch (cause) {
    if (cause instanceof OutboundError || abort.aborted) throw cause;
    const problem = deadline.aborted
      ? `it took more than ${TIMEOUT_SECONDS} s`
      : messageOf(cause).replaceAll(folder, '');
    // Only the origin is shown, because the rest of the URI may hold a token.
    const message = `Cannot use the archive from ${new URL(uri).origin}: ${problem}`;
    throw new ReconcileError({ reason: 'BadArchive', message, cause });
  } finally {
    finished.abort();
  }
}

async function* limitSize(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of chunks) {
    if ((bytes += chunk.length) > MAX_TAR_BYTES) throw new Error(TOO_LARGE);
    yield chunk;
  }
}

async function writeEntries(tar: Extract, folder: string): Promise<void> {
  const directories = new Set([folder]);
  let entries = 0;
  let bytes = 0;
  let top: string | undefined;
  for await (const entry of tar) {
    const { name, type, size } = entry.header;
    // Parent directories count too, even when the archive has no entry for them.
    if (++entries > MAX_ENTRIES || directories.size > MAX_ENTRIES)
      throw new Error(`it has more than ${MAX_ENTRIES} entries`);
    if ((bytes += size) > MAX_UNPACKED_BYTES) throw new Error(TOO_LARGE);
    const [first, ...rest] = segmentsOf(name);
    if (rest.length === 0 || (type !== 'file' && type !== 'directory')) {
      entry.resume();
      continue;
    }
    if (first !== (top ??= first)) throw new Error(`it needs one top directory, and has both ${top} and ${first}`);

    const path = join(folder, ...rest);
    await makeDirectory(type === 'directory' ? path : dirname(path), directories);
    if (type === 'file') await save(path, entry as AsyncIterable<Buffer>, size);
  }
}

/**
 * A small file is written synchronously, which is faster than three trips to the thread pool. The event loop still runs
 * between chunks.
 */
async function save(path: string, content: AsyncIterable<Buffer>, size: number): Promise<void> {
  if (size > CHUNK_BYTES) await writeFile(path, content);
  else writeFileSync(path, Buffer.concat(await Array.fromAsync(content)));
}

function segmentsOf(name: string): string[] {
  const segments = name.split(/[/\\]/).filter(Boolean);
  if (name.startsWith('/') || segments.includes('..')) throw new Error(`its entry ${name} leads outside the tree`);
  return segments;
}

async function makeDirectory(path: string, made: Set<string>): Promise<void> {
  if (made.has(path)) return;
  await mkdir(path, { recursive: true });
  for (let parent = path; !made.has(parent); parent = dirname(parent)) made.add(parent);
}

/** `rm` alone starts on every file at once, which for the largest archives would hold up the event loop. */
export async function removeUnpacked(folder: string): Promise<void> {
  for await (const entry of await opendir(folder)) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) await removeUnpacked(path);
    else unlinkSync(path);
  }
  await rm(folder, { recursive: true });
}
