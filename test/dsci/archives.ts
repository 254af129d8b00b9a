import { once } from 'node:events';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { type Header, pack } from 'tar-stream';
import { onTestFinished } from 'vitest';
import type { Files } from '../../src/controllers/dsci/demo/tree.ts';

export type Entry = Partial<Header> & { name: string; text?: string | Buffer };

/** An empty folder, removed after the test. */
export async function scratch() {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'evenkeel-test-')));
  onTestFinished(() => rm(folder, { recursive: true }));
  return folder;
}

async function tarOf(entries: Entry[]) {
  const tar = pack();
  for (const { text = '', ...header } of entries) tar.entry(header, text);
  tar.finalize();
  return buffer(tar as AsyncIterable<Buffer>);
}

export async function tarballOf(entries: Entry[]) {
  return gzipSync(await tarOf(entries), { level: 1 });
}

/** With no directory entries, so the parents must be made. */
export function under(top: string, files: Files): Entry[] {
  return Object.entries(files).map(([path, text]) => ({ name: `${top}/${path}`, text }));
}

/** The header of a file of this size, and nothing after it. */
export async function headerOf(name: string, size: number) {
  const tar = pack();
  tar.entry({ name, size });
  for await (const chunk of tar.on('error', () => {})) return chunk as Buffer;
  throw new Error('No header was written');
}

type Answer = Buffer | ((response: ServerResponse) => unknown);

export async function startFileServer() {
  const answers = new Map<string, Answer>();
  const requests: string[] = [];
  const server = createServer(({ url }, response) => {
    requests.push(origin + url);
    const answer = answers.get(url!);
    if (typeof answer === 'function') answer(response);
    else response.writeHead(answer ? 200 : 404).end(answer);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const origin = `http://${host}`;
  return {
    host,
    origin,
    /** A new URL for each answer. */
    serve(answer: Answer) {
      const path = `/${answers.size}.tar.gz`;
      answers.set(path, answer);
      return origin + path;
    },
    downloadsOf: (url: string) => requests.filter((requested) => requested === url).length,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}
