// Everything here is on loopback. Names are answered by a table, and 127.0.0.2 is passed off as a public address.
import dns from 'node:dns';
import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { syncBuiltinESMExports } from 'node:module';
import { type AddressInfo, connect } from 'node:net';
import { pipeline } from 'node:stream';
import { guardedRequest, hostList } from 'evenkeel';
import ipaddr from 'ipaddr.js';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { issueCa, issueCertificate } from '../../src/toolkit/pki/issue.ts';

const [PRIVATE, PUBLIC] = ['127.0.0.1', '127.0.0.2'];
const ADDRESSES = {
  'public.test': [PUBLIC],
  'other.test': [PUBLIC],
  'inside.test': [PRIVATE],
  'both.test': [PUBLIC, PRIVATE],
};
const ca = await issueCa({ commonName: 'ca', lifetime: '1h' });
const hosts = ['public.test', 'inside.test', 'unknown.test'];
const pair = await issueCertificate(ca, { commonName: 'site', hosts, usages: ['server'], lifetime: '1h' });

beforeEach(() => {
  for (const name of ['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY'].flatMap((name) => [name, name.toLowerCase()]))
    vi.stubEnv(name, undefined);
  vi.spyOn(dns, 'lookup').mockImplementation(((name, _options, callback) => {
    const found = (ipaddr.isValid(name) ? [name] : ADDRESSES[name])?.map((address) => ({ address, family: 4 }));
    process.nextTick(callback, found ? null : new Error(`getaddrinfo ENOTFOUND ${name}`), found);
  }) as any);
  syncBuiltinESMExports();
  vi.spyOn(ipaddr.IPv4.prototype, 'range').mockImplementation(function (this: ipaddr.IPv4) {
    return this.toString() === PUBLIC ? 'unicast' : 'loopback';
  });
});
afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  syncBuiltinESMExports();
});

async function listen(server: Server, host: string) {
  await once(server.listen(0, host), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

const echo: RequestListener = ({ headers, socket }, response) =>
  response.end(`${headers.host} ${(socket as any).servername} ${headers['proxy-authorization']}`);
const site = (host: string, listener = echo) => listen(createTlsServer(pair, listener), host);

/** Returns what it is asked for. It finds every name at the private address, as a name that has just been changed may be. */
async function proxy(variable = 'HTTPS_PROXY', answer: string | null = '200 OK') {
  const asked: string[] = [];
  const server = createServer(({ method, url }, response) => {
    asked.push(`${method} ${url}`);
    response.end('from the proxy');
  }).on('connect', ({ url, headers }, socket) => {
    asked.push(url!);
    onTestFinished(() => void socket.destroy());
    if (headers['proxy-authorization'] !== `Basic ${btoa('ann:secret')}`)
      return void socket.end('HTTP/1.1 407 No\r\n\r\n');
    if (answer) socket.write(`HTTP/1.1 ${answer}\r\n\r\n`);
    if (answer !== '200 OK') return void socket.on('error', () => {});
    const [host, port] = url!.split(':');
    pipeline(socket, connect(Number(port), host === PUBLIC ? PUBLIC : PRIVATE), socket, () => {});
  });
  vi.stubEnv(variable, `http://ann:secret@${PRIVATE}:${await listen(server, PRIVATE)}`);
  return asked;
}

async function read(url: string, listed = '', more = {}) {
  const allow = { hosts: hostList.parse(listed), setting: 'HOSTS' };
  return (await guardedRequest(url, { allow, tls: { ca: ca.cert }, ...more })).text();
}

test('a listed host goes to the proxy by name, and need not be known here', async () => {
  const [asked, port] = [await proxy(), await site(PRIVATE)];
  expect(await read(`https://unknown.test:${port}`, 'unknown.test')).toBe(
    `unknown.test:${port} unknown.test undefined`,
  );
  expect(asked).toEqual([`unknown.test:${port}`]);
});

test('any other goes by the address that was checked, and its certificate must still have its name', async () => {
  const [asked, port] = [await proxy(), await site(PUBLIC)];
  expect(await read(`https://public.test:${port}`)).toBe(`public.test:${port} public.test undefined`);
  expect(asked).toEqual([`${PUBLIC}:${port}`]);
  await expect(read(`https://other.test:${port}`)).rejects.toThrow(/other\.test.*altnames/);
});

test('the proxy is never asked for a private address, nor after a redirect', async () => {
  const [asked, port] = [await proxy(), await site(PRIVATE)];
  for (const host of ['inside.test', 'both.test', PRIVATE])
    await expect(read(`https://${host}:${port}`)).rejects.toMatchObject({ reason: 'HostNotAllowed' });
  const location = `https://inside.test:${port}`;
  const first = await site(PUBLIC, (_request, response) => response.writeHead(302, { location }).end());
  await expect(read(`https://public.test:${first}`, '', { maxRedirects: 1 })).rejects.toThrow('not a public address');
  expect(asked).toEqual([`${PUBLIC}:${first}`]);
});

test('a name that cannot be checked, or an address that the proxy refuses, comes with the remedy', async () => {
  const [asked, port] = [await proxy('HTTPS_PROXY', '403 Forbidden'), await site(PUBLIC)];
  await expect(read(`https://unknown.test:${port}`)).rejects.toThrow(/ENOTFOUND.*list unknown\.test in HOSTS/);
  expect(asked).toEqual([]);
  await expect(read(`https://public.test:${port}`)).rejects.toThrow(/^(?!.*secret).*403.*list public\.test in HOSTS/);
});

test('NO_PROXY leaves a host out, and the guard in force', async () => {
  const [asked, port] = [await proxy(), await site(PRIVATE)];
  vi.stubEnv('NO_PROXY', 'inside.test');
  expect(await read(`https://inside.test:${port}`, 'inside.test')).toContain('inside.test');
  await expect(read(`https://inside.test:${port}`)).rejects.toMatchObject({ reason: 'HostNotAllowed' });
  expect(asked).toEqual([]);
});

test('plain HTTP follows HTTP_PROXY', async () => {
  const asked = await proxy('http_proxy');
  expect(await read('http://unknown.test/a?b', 'unknown.test')).toBe('from the proxy');
  expect(asked).toEqual(['GET http://unknown.test/a?b']);
});

test('the timeout covers a proxy that never answers', async () => {
  await proxy('HTTPS_PROXY', null);
  await expect(read('https://unknown.test', 'unknown.test', { timeout: 200 })).rejects.toThrow('within 0.2 s');
});
