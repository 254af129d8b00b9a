// Makes the secrets of docker-compose.yml at its first start, in a volume, so that no file holds a default.
//
//   setup.mjs shared FOLDER KUBECONFIG
//   setup.mjs cluster FOLDER EVENKEEL CONTROLLER...
/// <reference types="node" />
import { execFileSync } from 'node:child_process';
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { chownSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';

const [step, folder = '', source = '', ...controllers] = process.argv.slice(2);
/** The user of the other containers. */
const USER = 1000;

/** @param {string} path */
function handOver(path) {
  if (process.getuid?.() === 0) chownSync(path, USER, USER);
}

/**
 * @param {string} name
 * @param {string | Buffer} content
 */
function write(name, content) {
  writeFileSync(name, content, { mode: 0o600 });
  handOver(name);
}

function shared() {
  handOver('.');
  const given = readFileSync(source);
  if (given.length > 0) write('given.kubeconfig', given);
  else rmSync('given.kubeconfig', { force: true });
  if (existsSync('redis.env')) return;
  const password = randomBytes(24).toString('hex');
  write('valkey.conf', `requirepass ${password}\nsave ""\nmaxmemory-policy noeviction\n`);
  write('redis.env', `REDIS_URL=redis://:${password}@valkey:6379\n`);
}

/** @param {string} crds */
function cluster(crds) {
  if (existsSync('../given.kubeconfig')) {
    console.error('EVENKEEL_KUBECONFIG names a cluster, and the profile brings another. Leave one of them out.');
    process.exit(1);
  }
  write('crds.yaml', crds);
  if (existsSync('kubeconfig')) return;
  const token = randomBytes(24).toString('hex');
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  write('accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }));
  write('tokens.csv', `${token},admin,admin,system:masters\n`);
  const name = 'compose';
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server: 'https://kubernetes:6443', 'certificate-authority': 'apiserver.crt' } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  };
  write('kubeconfig', JSON.stringify(kubeconfig));
}

const workingFolder = process.cwd();
mkdirSync(folder, { recursive: true });
process.chdir(folder);
if (step === 'shared') shared();
else {
  const args = [source, 'manifests', ...controllers, '--only', 'crds'];
  cluster(execFileSync(process.execPath, args, { cwd: workingFolder, encoding: 'utf8' }));
}
