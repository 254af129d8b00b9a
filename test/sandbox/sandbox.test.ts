import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { issueCertificate } from '../../src/toolkit/pki/issue.ts';
import { type ControlPlane, startControlPlane } from '../../src/testing/sandbox/control-plane.ts';
import { onFreePort } from '../../src/toolkit/programs/ports.ts';
import { startValkey } from '../../src/toolkit/programs/valkey.ts';

const run = promisify(execFile);
const source = (file: string) => JSON.stringify(new URL(`../../src/${file}`, import.meta.url).href);
const folder = await mkdtemp(join(tmpdir(), 'evenkeel-sandbox-test-'));
afterAll(() => rm(folder, { recursive: true }));

function crd(kind: string) {
  const plural = `${kind.toLowerCase()}s`;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.example.com` },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
    },
  };
}

describe('the control plane', () => {
  let plane: ControlPlane;
  beforeAll(async () => {
    plane = await startControlPlane({ crds: [crd('Early')], kubeconfigPath: join(folder, 'nested/kubeconfig') });
  });
  afterAll(() => plane.stop());

  async function kubectl(command: string, input?: object) {
    const { stdout, stderr, exitCode } = await plane.kubectl(command.split(' '), JSON.stringify(input));
    expect(exitCode, stderr).toBe(0);
    return stdout.trim();
  }

  const find = (object: string) => kubectl(`get ${object} --ignore-not-found -o name`);

  test.concurrent.for(['Early', 'Late'])(
    'collects the children of a custom resource (%s CRD)',
    async (kind, { expect }) => {
      if (kind === 'Late') await plane.installCrds([crd(kind)]);
      const name = kind.toLowerCase();
      const owner = { apiVersion: 'example.com/v1', kind };
      const uid = await kubectl('create --validate=false -f - -o jsonpath={.metadata.uid}', {
        ...owner,
        metadata: { name },
      });
      const metadata = { name, ownerReferences: [{ ...owner, name, uid }] };
      await kubectl('create --validate=false -f -', { apiVersion: 'v1', kind: 'ConfigMap', metadata });
      await kubectl(`delete ${name}s.example.com ${name}`);
      await expect.poll(() => find(`configmap ${name}`), { interval: 500 }).toBe('');
    },
  );

  test.concurrent('finishes deleting a namespace', async ({ expect }) => {
    await kubectl('create namespace doomed');
    await kubectl('create configmap inside -n doomed');
    await kubectl('delete namespace doomed --wait=false');
    await expect.poll(() => find('namespace doomed'), { interval: 500 }).toBe('');
  });

  test.concurrent('knows service accounts and client certificates, and holds them to RBAC', async () => {
    const token = await kubectl('create token default');
    const asAccount = await plane.kubectl(['get', 'secrets', `--token=${token}`]);
    expect(asAccount.stderr).toContain('User "system:serviceaccount:default:default" cannot list');
    expect(asAccount.exitCode).toBe(1);

    const { cert, key } = await issueCertificate(plane.clientCa, {
      commonName: 'ada',
      usages: ['client'],
      lifetime: '1h',
    });
    const pair = join(folder, 'client.pem');
    await writeFile(pair, cert + key);
    const asUser = await plane.kubectl(['get', 'secrets', `--client-certificate=${pair}`, `--client-key=${pair}`]);
    expect(asUser.stderr).toContain('User "ada" cannot list');
  });

  test('keeps its address and data when the API server restarts', async () => {
    await kubectl('create configmap kept');
    const before = plane.apiServerPid;
    await plane.restartApiServer();
    expect(plane.apiServerPid).not.toBe(before);
    expect(await kubectl('get configmap kept -o name')).toBe('configmap/kept');
  });

  test('keeps its files from other users, and removes them when stopped', async () => {
    const paths = [plane.directory, plane.kubeconfig];
    for (const path of paths) expect((await stat(path)).mode & 0o077).toBe(0);
    await plane.stop();
    expect(paths.filter(existsSync)).toEqual([]);
    expect((await plane.kubectl(['get', 'namespaces'])).stderr).toContain('no such file');
  });
});

test('a program that fails to start shows its log', async () => {
  await expect(startControlPlane({ apiServerArgs: ['--no-such-flag'] })).rejects.toThrow(
    /^kube-apiserver stopped while starting.*unknown flag: --no-such-flag/s,
  );
});

test('Ctrl-C reaches the parent alone, and nothing survives when the parent is killed', async () => {
  const script = `
    const plane = await (await import(${source('testing/sandbox/control-plane.ts')})).startControlPlane();
    await (await import(${source('toolkit/programs/valkey.ts')})).startValkey();
    process.on('SIGINT', async () => console.log((await plane.kubectl(['get', '--raw', '/readyz'])).stdout));
    console.log(plane.directory);`;
  const parent = spawn(process.execPath, ['-e', script], { detached: true, stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void parent.kill('SIGKILL'));
  const nextLine = async () => String(await once(parent.stdout, 'data')).trim();
  const directory = await nextLine();

  async function processes() {
    const { stdout } = await run('ps', ['-A', '-o', 'ppid=,pgid=,stat=']);
    const rows = stdout.split('\n').map((line) => line.trim().split(/\s+/));
    return rows.filter(([, , state]) => !state?.startsWith('Z')).map(([ppid, group]) => ({ ppid, group }));
  }
  const groups = (await processes()).filter(({ ppid }) => Number(ppid) === parent.pid).map(({ group }) => group);
  expect(groups).toHaveLength(5); // four servers, and the shell that removes the folder

  process.kill(-parent.pid!, 'SIGINT');
  expect(await nextLine()).toBe('ok');

  expect(existsSync(directory)).toBe(true);
  parent.kill('SIGKILL');
  const survivors = async () => (await processes()).filter(({ group }) => groups.includes(group));
  await expect.poll(survivors, { interval: 250 }).toEqual([]);
  expect(existsSync(directory)).toBe(false);
});

describe('Valkey', () => {
  async function command(url: string, name: string, ...args: string[]) {
    const redis = new Redis(url, { lazyConnect: true, enableReadyCheck: false, protocol: 2 });
    return redis.call(name, ...args).finally(() => redis.disconnect());
  }

  test('needs its password, and comes back empty at the same URL', async () => {
    const valkey = await startValkey({ args: ['--maxmemory', '10mb'] });
    onTestFinished(() => valkey.stop());
    await expect(command(`redis://127.0.0.1:${valkey.port}`, 'dbsize')).rejects.toThrow('NOAUTH');
    expect(await command(valkey.url, 'info', 'memory')).toContain('maxmemory_human:10.00M');
    await command(valkey.url, 'set', 'a', '1');
    await valkey.stop('SIGTERM');
    await valkey.start();
    expect(await command(valkey.url, 'dbsize')).toBe(0);
  });

  test('moves on from a port that is taken', async () => {
    const squatter = createServer().listen(0, '127.0.0.1');
    onTestFinished(() => void squatter.close());
    await once(squatter, 'listening');
    const taken = [(squatter.address() as { port: number }).port];
    const valkey = await onFreePort((port) => startValkey({ port: taken.pop() ?? port }));
    onTestFinished(() => valkey.stop());
    expect(await command(valkey.url, 'ping')).toBe('PONG');
  });
});

describe('finding tools', () => {
  async function machine(name: string) {
    const bin = join(folder, name, 'bin');
    const cache = join(folder, name, 'cache');
    await mkdir(bin, { recursive: true });
    const script = `import(${source('toolkit/programs/tools.ts')}).then((tools) => tools.findTool('etcd')).then(console.log, (error) => console.log(String(error)))`;
    return {
      bin,
      installs: async () => (await readdir(join(cache, 'tools'))).filter((entry) => entry.startsWith('install-')),
      addProgram: (program: string, code: string) => writeFile(join(bin, program), code, { mode: 0o755 }),
      findEtcd: async () =>
        (await run(process.execPath, ['-e', script], { env: { PATH: bin, EVENKEEL_CACHE: cache } })).stdout.trim(),
    };
  }

  const installer = (ending: string) => `#!/bin/sh
    PATH=/usr/bin:/bin
    while [ "$1" != --prefix ]; do shift; done
    mkdir -p "$2/bin" && touch "$2/bin/etcd" && chmod +x "$2/bin/etcd"
    ${ending}`;

  test('says what to install when there is no way to install it', async () => {
    const { findEtcd, addProgram, bin } = await machine('bare');
    expect(await findEtcd()).toMatch(/^SetupError: Cannot find etcd\..*micromamba.*etcd=3\.4\.16.*put etcd on PATH/);
    await addProgram('etcd', '');
    expect(await findEtcd()).toBe(join(bin, 'etcd'));
  });

  test('never uses a failed or interrupted install', async () => {
    const { findEtcd, addProgram } = await machine('interrupted');
    await addProgram('conda', installer('kill -s KILL $PPID'));
    await expect(findEtcd()).rejects.toMatchObject({ signal: 'SIGKILL' });
    await addProgram('conda', installer('exit 3'));
    expect(await findEtcd()).toContain('conda could not install etcd=3.4.16 (exit code 3)');
    await addProgram('conda', installer(''));
    expect(await findEtcd()).toMatch(/etcd-3\.4\.16\/bin\/etcd$/);
  });

  test('concurrent first uses end up with one install', async () => {
    const { findEtcd, addProgram, installs } = await machine('concurrent');
    const waitForBoth = 'touch "$0.$$"; until [ "$(ls "$0".* | wc -l)" -eq 2 ]; do sleep 0.1; done';
    await addProgram('micromamba', installer(waitForBoth));
    const [first, second] = await Promise.all([findEtcd(), findEtcd()]);
    expect(second).toBe(first);
    expect(existsSync(first)).toBe(true);
    expect(await installs()).toHaveLength(1);
  });
});
