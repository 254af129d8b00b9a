// Runs examples/valkey, under its generated rights, on a node where containers really run:
//   scripts/real-cluster.sh up DIR && npm run build && scripts/real-cluster.sh exec DIR node test/node/valkey.ts
import assert from 'node:assert/strict';
import { mkdir, mkdtempDisposable, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Valkey, ValkeyBackup } from '../../examples/valkey/resources.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { exec } from '../../src/kube/exec.ts';
import {
  CustomResourceDefinition,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  Secret,
} from '../../src/model/resource/builtin.ts';
import { findCondition } from '../../src/model/resource/conditions.ts';
import type { Kind } from '../../src/model/resource/kind.ts';
import { secretValues } from '../../src/model/resource/secret.ts';
import { commandPath } from '../../src/testing/process.ts';
import { until } from '../../src/testing/wait.ts';
import { Program } from '../../src/toolkit/programs/program.ts';
import { findTool } from '../../src/toolkit/programs/tools.ts';
import { manifests, objectsIn, run } from '../ship/yaml.ts';

const EXAMPLE = 'examples/valkey/index.ts';
const PATIENCE = { timeoutMs: 150_000 };
const kubectl = async (...args: string[]) => (await run('kubectl', args)).stdout;
// This installs CRDs and makes volumes, so it must never meet anybody's own cluster.
assert.equal(await kubectl('config', 'current-context'), 'node\n', 'Run it through scripts/real-cluster.sh exec');

await using scratch = await mkdtempDisposable(join(tmpdir(), 'evenkeel-node-'));
await using running = new AsyncDisposableStack();
const kube = running.adopt(await KubeClient.connect(process.env.KUBECONFIG), (client) => client.close());
const start = (...args: ConstructorParameters<typeof Program>) =>
  running.adopt(new Program(...args), (program) => program.stop());
const at = (name: string) => ({ name, namespace: 'default' });

const { all } = await objectsIn(await manifests(EXAMPLE, '--install-namespace', 'operator'));
const items = all.filter(({ kind }) => /Definition|Account|Role/.test(kind));
await kubectl('create', 'namespace', 'operator');
await writeFile(join(scratch.path, 'rights.json'), JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
await kubectl('apply', '--filename', join(scratch.path, 'rights.json'));
// `kubectl wait` fails on a CRD that has no conditions yet.
await until(
  async () =>
    (await kube.list(CustomResourceDefinition)).every((crd) => findCondition(crd, 'Established')?.status === 'True'),
  () => 'The CRDs are not established',
);

// The node has a network of its own, so these ports are free.
start(await findTool('valkey-server'), ['--bind', '127.0.0.1', '--save', '']);
async function startRole(role: string, port: number) {
  const config = JSON.parse(await kubectl('config', 'view', '--output=json'));
  config.users[0].user = {
    token: (await kubectl('create', 'token', `evenkeel-${role}`, '--namespace=operator')).trim(),
  };
  const env = {
    KUBECONFIG: join(scratch.path, role),
    REDIS_URL: 'redis://127.0.0.1:6379',
    EVENKEEL_NAMESPACE: 'operator',
  };
  await writeFile(env.KUBECONFIG, JSON.stringify(config));
  return start(process.execPath, [commandPath(), role, EXAMPLE, '--port', String(port)], { env });
}
const [gateway, worker] = [await startRole('gateway', 8081), await startRole('worker', 8082)];

async function addVolume(name: string, more = {}) {
  const path = join(scratch.path, name);
  await mkdir(path);
  const spec = { capacity: { storage: '1Gi' }, accessModes: ['ReadWriteOnce'], hostPath: { path }, ...more };
  const volume = { metadata: { name }, spec };
  await kube.create(PersistentVolume, volume);
  return path;
}
for (const index of [0, 1, 2]) await addVolume(`data-${index}`);

function ready(kind: Kind, name: string, test = (_object: any): unknown => true): Promise<any> {
  return until(
    async () => {
      const object: any = await kube.get(kind, at(name));
      const condition = findCondition(object, 'Ready');
      return (
        condition?.status === 'True' &&
        condition.observedGeneration === object.metadata.generation &&
        (await test(object)) &&
        object
      );
    },
    async () => [await kubectl('describe', `${kind.plural},pods`), gateway.log, worker.log].join('\n'),
    PATIENCE,
  );
}
const cli = async (pod: string, ...args: string[]) =>
  (await exec(kube, at(pod), ['valkey-cli', ...args], {})).stdout.trim();
const pods = () => kube.list(Pod, { namespace: 'default', labels: { 'example.com/valkey': 'db' } });

async function answers(wanted: string, pod: string, ...args: string[]) {
  let answer: string;
  await until(
    async () => (answer = await cli(pod, ...args).catch(String)) === wanted,
    () => `${pod} answers "${args.join(' ')}" with "${answer}", not "${wanted}"`,
    PATIENCE,
  );
}

let began = performance.now();
/** Every server has the key, and a write through the Service reaches all of them. */
async function assertKept(step: string, size: number) {
  const names = (await pods()).map(({ metadata }) => metadata.name);
  assert.equal(names.length, size);
  // A replica that is loading its primary's data answers with an error, and a key that is lost never comes back.
  for (const name of names) await answers('kept', name, 'get', 'key');
  await answers('OK', 'db-0', '-h', 'db', 'set', 'step', step);
  for (const name of names) await answers(step, name, 'get', 'step');
  console.log(
    `The key is on ${size} of ${size} servers after ${step} (${Math.round((performance.now() - began) / 1000)} s).`,
  );
  began = performance.now();
}

const db = { metadata: at('db'), spec: { replicas: 0 } };
await kube.create(Valkey, db);
await ready(Valkey, 'db');
assert.equal(await cli('db-0', 'set', 'key', 'kept'), 'OK');
assert.match(
  (await exec(kube, at('db-0'), ['env', '-u', 'REDISCLI_AUTH', 'valkey-cli', 'get', 'key'], {})).stdout,
  /NOAUTH/,
);
await assertKept('the start', 1);

// The rest of exec, against a real kubelet and runtime.
const stdin = 'é'.repeat(100_000);
assert.deepEqual(await exec(kube, at('db-0'), ['sh', '-c', 'cat; echo "[$1]" >&2; exit 3', 'sh', ''], { stdin }), {
  stdout: stdin,
  stderr: '[]\n',
  exitCode: 3,
});
await assert.rejects(exec(kube, at('db-0'), ['no-such-program'], {}), { reason: 'ExecFailed' });
await assert.rejects(exec(kube, at('db-0'), ['head', '-c', '5000000', '/dev/zero'], {}), {
  reason: 'ResponseTooLarge',
});

await kube.patch(Valkey, at('db'), { spec: { replicas: 2 } });
await ready(Valkey, 'db');
await assertKept('a scale-up', 3);

const before = (await pods()).map(({ metadata }) => metadata.uid);
await kube.patch(Valkey, at('db'), { spec: { config: { 'maxmemory-policy': 'allkeys-lru' } } });
const { primary } = (await ready(Valkey, 'db')).status;
for (const { metadata } of await pods()) {
  assert(!before.includes(metadata.uid));
  assert.match(await cli(metadata.name, 'config', 'get', 'maxmemory-policy'), /allkeys-lru/);
}
await assertKept('a change of configuration', 3);

async function failovers() {
  const metrics = await (await fetch('http://127.0.0.1:8082/metrics')).text();
  return Number(/^valkey_failovers_total{.*} (\d+)$/m.exec(metrics)?.[1] ?? 0);
}
const earlierFailovers = await failovers();

// The primary loses its files too, so the key can only come back from a replica.
await cli(primary, 'config', 'set', 'save', '');
await exec(kube, at(primary), ['sh', '-c', 'rm -rf /data/*'], {});
await kube.delete(Pod, at(primary), { gracePeriodSeconds: 0 });
// The new primary is saved before the run ends, while `Ready` still says what it did before.
const countReady = async () => (await pods()).filter((pod) => findCondition(pod, 'Ready')?.status === 'True').length;
await ready(Valkey, 'db', async ({ status }) => status.primary !== primary && (await countReady()) === 3);
await assertKept('the loss of the primary', 3);
assert((await failovers()) > earlierFailovers);

const folder = await addVolume('backups');
const claim = {
  metadata: at('backups'),
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
};
await kube.create(PersistentVolumeClaim, claim);
const backup = { metadata: at('nightly'), spec: { valkey: 'db', claimName: 'backups' } };
await kube.create(ValkeyBackup, backup);
const { bytes } = (await ready(ValkeyBackup, 'nightly')).status;
assert.equal(bytes, (await stat(join(folder, 'nightly.rdb'))).size);
await run(await findTool('valkey-server').then((path) => path.replace(/server$/, 'check-rdb')), [
  join(folder, 'nightly.rdb'),
]);
console.log(`The backup has ${bytes} bytes, as its status says.`);

assert(!worker.log.includes(secretValues((await kube.get(Secret, at('db'))) as object).password!));
assert.doesNotMatch(gateway.log + worker.log, /Forbidden|forbidden/);
