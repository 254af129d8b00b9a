import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { guardedRequest, hostList } from 'evenkeel';
import { describe, expect, onTestFinished, test } from 'vitest';
import { isPublicAddress } from '../../src/toolkit/outbound/addresses.ts';
import { admit } from '../../src/toolkit/outbound/policy.ts';
import { issueCa, issueCertificate } from '../../src/toolkit/pki/issue.ts';

const policy = (hosts = '') => ({ hosts: hostList.parse(hosts), setting: 'HOSTS' });
const allow = policy('127.0.0.1');

async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  const served = { port, url: `http://127.0.0.1:${port}`, connections: 0 };
  server.on('connection', () => served.connections++);
  return served;
}

test("a caller's header replaces the default one, in any letter case", async () => {
  const { port } = await serve(({ headersDistinct: sent }, reply) =>
    reply.end(JSON.stringify([sent['user-agent'], sent.authorization])),
  );
  const headers = { 'User-Agent': 'mine', Authorization: 'Bearer token' };
  const reply = await guardedRequest(`http://user:password@127.0.0.1:${port}`, { allow, headers });
  expect(JSON.parse(await reply.text())).toEqual([['mine'], ['Bearer token']]);
});

describe('addresses', () => {
  test.each(
    `127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255 :: ::1
     fe80::1 fd00::1 fec0::1 ::ffff:10.0.0.1 ::7f00:1 64:ff9b::a00:1 2002:a00:1::`.split(/\s+/),
  )('%s is not public', (address) => expect(isPublicAddress(address)).toBe(false));

  test.each(['93.184.216.34', '172.32.0.1', '2606:2800:220:1::1', '::ffff:93.184.216.34', '64:ff9b::5db8:d822'])(
    '%s is public',
    (address) => expect(isPublicAddress(address)).toBe(true),
  );
});

describe('the host list', () => {
  test('is read in the spelling that URLs have', () => {
    expect(hostList.parse(' DNS.Example.com, ::1 [fd00::5]:9001,a.test:80,')).toEqual([
      'dns.example.com',
      '[::1]',
      '[fd00::5]:9001',
      'a.test:80',
    ]);
  });

  test.each(['https://a.test', '*.a.test', '10.0.0.0/8', 'a.test:99999'])('refuses %s', (entry) => {
    expect(hostList.safeParse(entry).error?.issues[0]?.message).toContain(`"${entry}" is not a host`);
  });

  test('admits only its hosts, or only https when it is empty', () => {
    expect(admit(new URL('https://a.test'), policy())).toBe('public-only');
    expect(admit(new URL('http://A.test:81'), policy('a.test'))).toBe('listed');
    expect(admit(new URL('https://a.test'), policy('a.test:443'))).toBe('listed');
    expect(() => admit(new URL('http://a.test'), policy())).toThrow('is not https');
    expect(() => admit(new URL('https://a.test:1'), policy('a.test:443'))).toThrow('not listed in HOSTS');
    expect(() => admit(new URL('https://a.test@b.test'), policy('a.test'))).toThrow('not listed in HOSTS');
    expect(() => admit(new URL('ftp://a.test'), policy('a.test'))).toThrow('Only https and http');
  });
});

describe('a request', () => {
  test('carries its method, headers and body, and reuses connections', async () => {
    const server = await serve((request, response) => {
      response.writeHead(418, { echo: `${request.method} ${request.url} ${request.headers.authorization}` });
      request.pipe(response);
    });
    for (let round = 0; round < 6; round++) {
      const url = `http://me:p%40ss@127.0.0.1:${server.port}/a?b`;
      const reply = await guardedRequest(url, { allow, method: 'POST', body: 'é' });
      expect([reply.status, reply.headers.echo]).toEqual([418, `POST /a?b Basic ${btoa('me:p@ss')}`]);
      expect(await reply.text()).toBe('é');
    }
    expect(server.connections).toBeLessThanOrEqual(2);
  });

  test.each(['127.0.0.1', 'localhost', '2130706433', '[::ffff:127.0.0.1]'])('never connects to %s', async (host) => {
    const server = await serve((_request, response) => response.end());
    await expect(guardedRequest(`https://${host}:${server.port}`, { allow: policy() })).rejects.toMatchObject({
      reason: 'HostNotAllowed',
      message: expect.stringContaining('is not a public address'),
    });
    expect(server.connections).toBe(0);
  });

  test('follows redirects only when asked, checks each, and keeps its headers from other origins', async () => {
    const other = await serve((request, response) => response.end(`token: ${String(request.headers.token)}`));
    const first = await serve((request, response) =>
      response.writeHead(302, { location: request.url === '/loop' ? '/loop' : other.url }).end(),
    );
    const unfollowed = await guardedRequest(first.url, { allow });
    await unfollowed.discard();
    expect(unfollowed.status).toBe(302);
    await expect(
      guardedRequest(first.url, { allow: policy(`127.0.0.1:${first.port}`), maxRedirects: 3 }),
    ).rejects.toMatchObject({ reason: 'HostNotAllowed' });
    expect(other.connections).toBe(0);

    const followed = await guardedRequest(first.url, { allow, maxRedirects: 1, headers: { token: 'secret' } });
    expect(await followed.text()).toBe('token: undefined');
    await expect(guardedRequest(`${first.url}/loop`, { allow, maxRedirects: 3 })).rejects.toThrow('3 redirects');
  });

  test("uses the CA and client certificate that it is given, and never another caller's", async () => {
    const ca = await issueCa({ commonName: 'ca', lifetime: '1h' });
    const pair = await issueCertificate(ca, {
      commonName: 'both',
      hosts: ['127.0.0.1'],
      usages: ['server', 'client'],
      lifetime: '1h',
    });
    const server = createTlsServer({ ...pair, ca: ca.cert, requestCert: true }, (_request, response) =>
      response.end('hello'),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const read = async (tls: object) => (await guardedRequest(url, { allow, tls })).text();

    expect(await read({ ca: ca.cert, ...pair })).toBe('hello');
    expect(await read({ insecure: true, ...pair })).toBe('hello');
    for (const tls of [pair, { ca: ca.cert }, { ca: ca.cert, cert: 'not PEM', key: 'not PEM' }]) {
      await expect(read(tls)).rejects.toMatchObject({ reason: 'Unreachable' });
    }
  });

  test('streams a body, and stops at the size limit', async () => {
    const server = await serve((_request, response) => response.write(Buffer.alloc(1000)));
    const open = await guardedRequest(server.url, { allow, maxBytes: 1000 });
    const chunks = open.body[Symbol.asyncIterator]();
    expect((await chunks.next()).value).toHaveLength(1000);
    await chunks.return?.();
    const large = await guardedRequest(server.url, { allow, maxBytes: 999 });
    await expect(large.bytes()).rejects.toMatchObject({ reason: 'ResponseTooLarge' });
  });

  test('fails on a stalled or cut body, without quoting the path', async () => {
    const server = await serve((request, response) =>
      response.write('part', () => request.url === '/cut' && response.destroy()),
    );
    const read = async (path: string, timeout: number) =>
      (await guardedRequest(server.url + path, { allow, timeout })).text();
    await expect(read('/?token=secret', 200)).rejects.toThrow(`${server.url}: no whole answer within 0.2 s`);
    await expect(read('/cut', 30_000)).rejects.toMatchObject({ reason: 'Unreachable' });
  });

  test("ends with the caller's reason when it is aborted", async () => {
    const abort = new AbortController();
    const server = await serve(() => abort.abort(new Error('lease lost')));
    await expect(guardedRequest(server.url, { allow, signal: abort.signal })).rejects.toThrow(/^lease lost$/);
  });
});
