// A kubeconfig must mean here what it means to kubectl. The API server and the proxy are stand-ins on loopback.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer as createProxy } from 'node:http';
import { createServer } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest';
import { exec } from '../../src/kube/exec.ts';
import { Transport } from '../../src/kube/transport.ts';
import { EngineProcess } from '../../src/testing/process.ts';
import { issueCa, issueCertificate } from '../../src/toolkit/pki/issue.ts';

const folder = mkdtempSync(join(tmpdir(), 'evenkeel-kubeconfig-'));
const ca = await issueCa({ commonName: 'ca', lifetime: '1h' });
const pair = (commonName: string, usage) =>
  issueCertificate(ca, { commonName, hosts: ['kubernetes'], usages: [usage], lifetime: '1h' });
const tls = { ...(await pair('api', 'server')), ca: ca.cert, requestCert: true, rejectUnauthorized: false };
const api = createServer(tls, ({ headersDistinct: headers, socket }, response) => {
  if (headers.authorization?.[0] === 'Bearer refused') response.statusCode = 401;
  response.end(JSON.stringify({ ...headers, client: (socket as any).getPeerCertificate().subject?.CN }));
});
const tunnels: string[] = [];
const proxy = createProxy(({ headers }, response) => response.end(JSON.stringify(headers))).on(
  'connect',
  ({ url }, socket) => {
    tunnels.push(url!);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    const onward = connect(port!, '127.0.0.1');
    for (const end of [socket, onward]) end.on('error', () => undefined);
    socket.pipe(onward).pipe(socket);
  },
);
const [port, proxyPort] = await Promise.all(
  [api, proxy].map(async (server) => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return (server.address() as AddressInfo).port;
  }),
);
afterAll(() => {
  for (const server of [api, proxy]) server.close();
  rmSync(folder, { recursive: true });
});

function write(text: string) {
  const name = randomUUID();
  writeFileSync(join(folder, name), text, { mode: 0o700 });
  return name;
}

function kubeconfig(user: object, more: object = {}) {
  const trust = { 'certificate-authority': write(ca.cert), 'tls-server-name': 'kubernetes' };
  const file = {
    'current-context': 'a',
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    clusters: [{ name: 'a', cluster: { server: `https://127.0.0.1:${port}`, ...trust, ...more } }],
    users: [{ name: 'a', user }],
  };
  return join(folder, write(JSON.stringify(file)));
}

const apiVersion = 'client.authentication.k8s.io/v1';
const plugin = (script: string, more = {}) => ({
  exec: { apiVersion, interactiveMode: 'Never', command: 'sh', args: ['-c', script], env: null, ...more },
});
const printing = (status: object) => `printf %s '${JSON.stringify({ apiVersion, kind: 'ExecCredential', status })}'`;
const GET = { method: 'GET', path: '/' } as const;

async function seenWith(user: object, cluster?: object) {
  const transport = await Transport.open(kubeconfig(user, cluster));
  return JSON.parse((await transport.send(GET).finally(() => transport.close())).text);
}

describe.concurrent('an exec plugin', () => {
  test('is found beside the kubeconfig', async () => {
    const command = `./${write(`#!/bin/sh\n${printing({ token: 'near' })}`)}`;
    expect((await seenWith(plugin('', { command, args: null }))).authorization).toEqual(['Bearer near']);
  });

  test('gets KUBERNETES_EXEC_INFO, with the cluster if it asks', async () => {
    const env = [{ name: 'OUT', value: join(folder, 'info') }];
    const script = `printf %s "$KUBERNETES_EXEC_INFO" > "$OUT"; ${printing({ token: 'a' })}`;
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'us' } }];
    const infoWith = async (provideClusterInfo: boolean) => {
      await seenWith(plugin(script, { env, provideClusterInfo }), { extensions });
      return JSON.parse(readFileSync(env[0]!.value, 'utf8'));
    };
    expect(await infoWith(false)).toEqual({ apiVersion, kind: 'ExecCredential', spec: { interactive: false } });
    expect((await infoWith(true)).spec.cluster).toEqual({
      server: `https://127.0.0.1:${port}`,
      'tls-server-name': 'kubernetes',
      'certificate-authority-data': btoa(ca.cert),
      config: { audience: 'us' },
    });
  });

  test('may give a certificate', async () => {
    const { cert, key } = await pair('robot', 'client');
    const seen = await seenWith(plugin(printing({ clientCertificateData: cert, clientKeyData: key })));
    expect(seen.client).toBe('robot');
  });

  test('is not run for a user who has a token', async () => {
    expect((await seenWith({ token: 'own', ...plugin('exit 1') })).authorization).toEqual(['Bearer own']);
  });

  test('is run again, once, when its token is refused', async () => {
    const runs = join(folder, 'runs');
    const script = `if [ -e ${runs} ]; then ${printing({ token: 'new' })}; else ${printing({ token: 'refused' })}; fi; printf x >> ${runs}`;
    const transport = await Transport.open(kubeconfig(plugin(script)));
    const replies = await Promise.all([1, 2, 3].map(() => transport.send(GET)));
    await transport.close();
    expect(replies.map(({ status }) => status)).toEqual([200, 200, 200]);
    expect(readFileSync(runs, 'utf8')).toBe('xx');
  });

  test.for([
    [plugin('exit 3'), 'ended with 3'],
    [plugin('echo secret'), /^(?!.*secret).*printed no ExecCredential/],
    [plugin(printing({})), 'printed no ExecCredential'],
    [plugin('', { command: './absent', installHint: 'Ask the platform team' }), 'Ask the platform team'],
    [plugin('', { interactiveMode: 'Always' }), 'needs a terminal'],
    [plugin('', { command: undefined }), 'command'],
  ] as const)('that is unusable is refused at the start: %#', async ([user, cause]) => {
    await expect(Transport.open(kubeconfig(user))).rejects.toThrow(cause);
  });

  test('shows its prompt while it waits for a login', async () => {
    const KUBECONFIG = kubeconfig(plugin('echo "Log in, $$" >&2; exec sleep 20'));
    const command = new EngineProcess(['credentials'], { KUBECONFIG, EVENKEEL_NAMESPACE: 'a' });
    using _ = { [Symbol.dispose]: () => command.signal('SIGKILL') };
    await vi.waitFor(() => expect(command.output).toMatch(/Log in, \d+\n/), 15_000);
    process.kill(Number(/Log in, (\d+)/.exec(command.output)![1]));
    expect(await command.exited).toBe(1);
  });

  test('that goes on waiting is reported, and holds up neither an abort nor the end', { timeout: 15_000 }, async () => {
    const file = join(folder, 'pid');
    const transport = await Transport.open(kubeconfig(plugin(`echo $$ > ${file}; exec sleep 20`)));
    await vi.waitFor(() => expect(transport.problem).toBe('waiting for the exec plugin sh'));
    await expect(transport.send({ ...GET, guard: { signal: AbortSignal.timeout(10) } })).rejects.toThrow('timeout');
    await transport.close();
    const pid = Number(readFileSync(file, 'utf8'));
    await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'), 5000);
  });
});

test('a server with no TLS gets no credentials, and no plugin is run for it', async () => {
  const server = `http://127.0.0.1:${proxyPort}`;
  for (const user of [{ token: 'a' }, { username: 'ann', password: 'a' }, plugin('exit 1')]) {
    const seen = await seenWith({ ...user, as: 'bob' }, { server });
    expect([seen.authorization, seen['impersonate-user']]).toEqual([undefined, 'bob']);
  }
});

describe('impersonation', () => {
  test('has the uid, each group and the extra fields', async () => {
    const extra = { 'example.com/scopes': ['view', 'edit'] };
    const user = { token: 'a', as: 'ann', 'as-uid': '7', 'as-groups': ['a, b', 'c'], 'as-user-extra': extra };
    expect(await seenWith(user)).toMatchObject({
      'impersonate-user': ['ann'],
      'impersonate-uid': ['7'],
      'impersonate-group': ['a, b', 'c'],
      'impersonate-extra-example.com%2fscopes': ['view', 'edit'],
    });
  });

  test('keeps the groups apart on the WebSocket of an exec', async () => {
    const transport = await Transport.open(kubeconfig({ token: 'a', as: 'ann', 'as-groups': ['a', 'b'] }));
    let seen;
    const send = async (_kind, _pod, { upgrade }) => (seen = await transport.send({ ...GET, upgrade }));
    await expect(exec({ send } as any, { name: 'a', namespace: 'a' }, ['true'], {})).rejects.toThrow('cut off');
    await transport.close();
    expect(JSON.parse(seen.text)['impersonate-group']).toEqual(['a', 'b']);
  });

  test('of groups with no user is refused', async () => {
    await expect(seenWith({ token: 'a', 'as-groups': ['viewers'] })).rejects.toThrow('"as"');
  });
});

describe('a proxy', () => {
  afterEach(() => void vi.unstubAllEnvs());
  const address = `127.0.0.1:${proxyPort}`;
  // Loopback is never proxied. This address does not count as loopback, and yet leads to the same server.
  const server = `https://0.0.0.0:${port}`;

  test.for([
    [{ HTTPS_PROXY: `http://${address}` }, { server }, true],
    [{ https_proxy: address }, { server }, true],
    [{ HTTP_PROXY: address }, { server }, false],
    [{ HTTPS_PROXY: address }, {}, false],
    [{ HTTPS_PROXY: address, NO_PROXY: 'a.test, 0.0.0.0/8' }, { server }, false],
    [{ NO_PROXY: '*' }, { 'proxy-url': `http://${address}` }, true],
  ] as const)('is used as by kubectl: %#', async ([env, cluster, used]) => {
    for (const name of ['HTTPS_PROXY', 'https_proxy', 'NO_PROXY', 'no_proxy']) vi.stubEnv(name, undefined);
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    tunnels.length = 0;
    expect((await seenWith({ token: 'a' }, cluster)).authorization).toEqual(['Bearer a']);
    expect(tunnels).toHaveLength(used ? 1 : 0);
  });
});
