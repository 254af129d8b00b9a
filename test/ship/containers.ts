// Checks the workflow, the Dockerfile and docker-compose.yml as far as that can be done with no Docker engine. It needs
// further tools and the npm registry, so it is a step of its own in CI: node test/ship/containers.ts
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { mkdtempDisposable, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '../../bench/harness.ts';
import { simulatorSettings } from '../../src/controllers/designate/demo/index.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { packagePath } from '../../src/package-files.ts';
import { Program } from '../../src/toolkit/programs/program.ts';
import { findTools } from '../../src/toolkit/programs/tools.ts';
import { until } from '../../src/testing/wait.ts';
import { replayDockerfile } from './dockerfile.ts';
import { assertDesignateSyncs } from './sync.ts';
import { run } from './yaml.ts';

const PATIENCE = { timeoutMs: 120_000 };
const tools = await findTools(['actionlint', 'docker-compose']);
await run(tools.actionlint, ['.github/workflows/ci.yml']);
// None of the caller's variables, one of which could name a real cluster.
const compose = (...args: string[]) => run(tools['docker-compose'], ['--env-file=/dev/null', ...args], { env: {} });
await compose('config', '--quiet');
const { services } = JSON.parse((await compose('--profile=cluster', 'config', '--format=json')).stdout);

await using scratch = await mkdtempDisposable(join(tmpdir(), 'evenkeel-containers-'));
const image = await replayDockerfile(scratch.path);
const cwd = join(image.root, image.workdir);
const state = join(scratch.path, 'state');
assert.match(image.user, /^[1-9]\d*:[1-9]\d*$/);
await run(join(image.root, 'usr/local/bin/kustomize'), ['version']);
console.log(`The image adds ${(await run('du', ['-sh', cwd])).stdout.split('\t')[0]} and kustomize to Node's.`);

const ports = new Set<number>();
while (ports.size < 4) ports.add(await freePort());
const [etcdPort, peerPort, apiPort, valkeyPort] = ports;
const places = {
  '/app/': `${cwd}/`,
  '/state': state,
  '/setup.mjs': packagePath('deploy/compose/setup.mjs'),
  '0.0.0.0:2379': `127.0.0.1:${etcdPort}`,
  'etcd:2379': `127.0.0.1:${etcdPort}`,
  '127.0.0.1:2380': `127.0.0.1:${peerPort}`,
  'valkey:6379': `127.0.0.1:${valkeyPort}`,
  '"https://kubernetes:6443"': `"https://127.0.0.1:${apiPort}","tls-server-name":"kubernetes"`,
};
const anyPlace = new RegExp(
  Object.keys(places)
    .map((place) => RegExp.escape(place))
    .join('|'),
  'g',
);
/** Moves a container's paths into the scratch folder, and its addresses to loopback. */
const moved = (text: string) => text.replaceAll(anyPlace, (place) => places[place]);

const [node, ...entry] = image.entrypoint.map(moved);
assert.match((await run(node!, [...entry, '--version'], { cwd })).stdout, /^\d+\.\d+\.\d+/);

function commandOf(service: string): [string, string[]] {
  const { entrypoint, command } = services[service];
  const words = [...entrypoint, ...(command ?? [])].map((word) => (word === '/given.kubeconfig' ? '/dev/null' : word));
  const [program, ...args] = words.map(moved);
  return [program!, args];
}

await using running = new AsyncDisposableStack();
function start(service: string, more: string[] = [], env = {}) {
  console.log(`Starting ${service}`);
  const [program, args] = commandOf(service);
  const given = Object.entries(services[service].environment ?? {}).map(([name, text]) => [name, moved(String(text))]);
  const options = { cwd, env: { LC_ALL: 'C', REDIS_URL: undefined, ...Object.fromEntries(given), ...env } };
  return running.adopt(new Program(program, [...args, ...more], options), (started) => started.stop());
}

for (const service of ['setup', 'cluster-setup']) await run(...commandOf(service), { cwd });
for (const file of ['redis.env', 'cluster/kubeconfig'].map((name) => join(state, name))) {
  await writeFile(file, moved(await readFile(file, 'utf8')));
}
start('valkey', ['--bind', '127.0.0.1', '--port', String(valkeyPort)]);
start('etcd');
const loopback = ['--bind-address=127.0.0.1', '--advertise-address=127.0.0.1', '--endpoint-reconciler-type=none'];
const apiServer = start('kubernetes', [...loopback, `--secure-port=${apiPort}`]);
const certified = () => existsSync(join(state, 'cluster/apiserver.key'));
await until(certified, () => apiServer.log, PATIENCE);
// Compose restarts it until it succeeds.
const crdsInstalled = () => run(...commandOf('kubectl')).catch(() => false);
await until(crdsInstalled, () => apiServer.log, PATIENCE);
const manager = start('controller-manager');

const token = 'the-token-of-this-test-run';
const env = { ...simulatorSettings, EVENKEEL_TOKEN: token };
const engine = ['gateway', 'worker', 'worker'].map((role) => start(role, ['--host=127.0.0.1', '--port=0'], env));
const logs = () => engine.map(({ log }) => log).join('\n');
const collects = () => /all resource monitors have synced|Caches are synced.*garbage collector/i.test(manager.log);
// Only the end of a log is kept, so both lines are looked for from the start.
const [url] = await Promise.all([
  until(() => /"url":"([^"]+)"/.exec(engine[0]!.log)?.[1], logs, PATIENCE),
  until(collects, () => manager.log, PATIENCE),
]);
const kube = running.adopt(await KubeClient.connect(join(state, 'cluster/kubeconfig')), (client) => client.close());
await assertDesignateSyncs(kube, logs);

// These load the installed libraries, and read files of the package.
for (const path of ['/', '/api/controllers', '/api/openapi.json', '/queues/', '/queues/api/queues']) {
  assert.equal((await fetch(url + path, { headers: { authorization: `Bearer ${token}` } })).status, 200, path);
}
console.log('The image runs, and the compose services sync Designate.');
