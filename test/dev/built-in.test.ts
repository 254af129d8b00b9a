import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { builtins } from '../../src/cli/builtins.ts';
import { demos } from '../../src/cli/demos.ts';
import { startDemoCloud } from '../../src/controllers/designate/demo/index.ts';
import { parseYaml, toYaml } from '../../src/toolkit/yaml.ts';
import { DevProcess, save, scratchFolder, shell } from './dev-process.ts';

async function startDev(folder: string, args: string[], env?: NodeJS.ProcessEnv) {
  const dev = new DevProcess(folder, args, env);
  onTestFinished(async () => {
    await dev.stop();
    await rm(folder, { recursive: true });
  });
  await dev.prints(/^Ready\./m);
  // The hints come first if the samples are slow.
  await expect.poll(() => dev.output).toContain('Ctrl-C');
  return dev;
}

async function childrenOf(pid: number) {
  const { stdout } = await shell('ps -A -o ppid= -o pid=');
  return [...stdout.matchAll(/(\d+) +(\d+)/g)].filter(([, parent]) => Number(parent) === pid).map((row) => row[2]);
}

test('every built-in controller has a demo', () => {
  expect(Object.keys(demos).toSorted()).toEqual(Object.keys(builtins).toSorted());
});

test('what npm start runs gets ready with port 8080 taken, gives hints that work, and leaves nothing', async () => {
  // If this fails, the port is taken already.
  const squatter = createServer().listen(8080, '127.0.0.1');
  await once(squatter, 'listening').catch(() => undefined);
  const temporary = await mkdtemp(join(tmpdir(), 'dev-'));
  onTestFinished(async () => {
    squatter.close();
    await rm(temporary, { recursive: true });
  });
  const dev = await startDev(await scratchFolder(), ['--built-in'], {
    TMPDIR: temporary,
    NODE_COMPILE_CACHE: join(tmpdir(), 'node-compile-cache'),
  });
  expect(dev.output).toMatch(/Dashboard +http:\/\/127\.0\.0\.1:(?!8080)\d+\/#token=/);

  const paste = (hint: string) => shell(hint, { env: { PATH: '/nonexistent' } });
  expect((await paste(dev.hints[0]!)).stdout).toMatch(/shop +shop\.example\./);
  expect((await paste(dev.hints[1]!)).stdout).toMatch(/www +www\.shop\.example\. +A +\["192.0.2.10"\] +True/);
  for (const hint of dev.hints.slice(2)) await paste(hint);
  await dev.prints(/Zone default\/shop .*edit/);

  const programs = await childrenOf(dev.pid);
  expect(programs.length).toBeGreaterThanOrEqual(4);
  expect(await dev.stop('SIGINT')).toBe(0);
  await expect(shell(`ps -p ${programs.join(',')}`)).rejects.toMatchObject({ code: 1 });
  expect(await readdir(temporary)).toEqual([]);
  expect(existsSync(join(dev.folder, '.evenkeel/kubeconfig'))).toBe(false);
  await expect(paste(dev.hints[0]!)).rejects.toThrow('The sandbox is not running');
});

test("somebody's own cloud is mirrored and never changed", async () => {
  const cloud = await startDemoCloud();
  onTestFinished(() => cloud.stop());
  const folder = await scratchFolder();
  const [file] = (await parseYaml(cloud.cloudsYaml)) as any[];
  file.clouds.tls.cacert = 'certs/company.pem';
  await save(folder, 'config/clouds.yaml', await toYaml([file]));
  await save(folder, 'config/certs/company.pem', cloud.ca);
  const before = structuredClone(cloud.zones.list(cloud.projectId));

  const dev = await startDev(folder, ['designate', '--clouds', 'config/clouds.yaml', '--cloud', 'tls', '--port', '0']);
  await expect.poll(async () => (await shell(dev.hints[0]!)).stdout).toContain('staging.example.com.');
  await Promise.all(dev.hints.slice(1).map((hint) => shell(hint)));
  expect(dev.output).not.toMatch(/Simulated.*Designate/);
  expect(await dev.stop('SIGINT')).toBe(0);
  expect(cloud.zones.list(cloud.projectId)).toEqual(before);
});
