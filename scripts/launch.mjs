// Runs a command with everything that the project needs, starting from a fresh clone and any Node from 20 on:
//
//   node scripts/launch.mjs vitest run
//   node scripts/launch.mjs node some/script.ts
//
// With --only-node first, it neither fetches the sandbox's programs nor builds.
/// <reference types="node" />
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { provideTools, ToolError } from '../src/toolkit/programs/toolchain.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));
const relayedSignals = /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP']);
/** Time enough to see whether a signal went to the whole process group, and for npm to repeat it. */
const relayDelayMs = 200;

/**
 * @param {string} file
 * @returns {Record<string, { version?: string, optional?: boolean }>}
 */
function lockedPackages(file) {
  const path = join(root, file);
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')).packages : {};
}

/** npm writes its own record last, so an interrupted install counts as stale too. */
function dependenciesAreStale() {
  const installed = lockedPackages('node_modules/.package-lock.json');
  return Object.entries(lockedPackages('package-lock.json')).some(([path, { version, optional }]) => {
    const present = installed[path];
    return path !== '' && (present ? present.version !== version : !optional);
  });
}

/**
 * Has `child` get each signal once. Ctrl-C goes to the whole process group, and a copy from us would look like an
 * impatient second one. So an idle shell stands witness: a signal that killed it has reached the child too.
 * If we are killed outright, the shell's input closes and it ends the child.
 * @param {import('node:child_process').ChildProcess} child
 */
function relaySignals(child) {
  const startWitness = () =>
    spawn('/bin/sh', ['-c', 'read -r _; kill "$1"', 'evenkeel-witness', String(child.pid)], {
      stdio: ['pipe', 'ignore', 'ignore'],
    });
  let witness = startWitness();
  /** @type {NodeJS.Timeout | undefined} */
  let pending;
  /** @param {NodeJS.Signals} signal */
  const relay = (signal) => {
    pending ??= setTimeout(() => {
      pending = undefined;
      if (witness.signalCode) witness = startWitness();
      else child.kill(signal);
    }, relayDelayMs);
  };
  for (const signal of relayedSignals) process.on(signal, relay);
  child.once('exit', () => {
    for (const signal of relayedSignals) process.off(signal, relay);
    clearTimeout(pending);
    witness.kill('SIGKILL');
  });
}

/**
 * Returns if the command succeeds; otherwise this process ends as the command did.
 * @param {string} command
 * @param {string[]} args
 * @param {import('node:child_process').SpawnOptions} options
 */
async function run(command, args, options) {
  const child = spawn(command, args, options);
  await once(child, 'spawn').catch((error) => fail(`Cannot run ${command}: ${error.message}`));
  relaySignals(child);
  const [code, signal] = /** @type {[number, NodeJS.Signals | null]} */ (await once(child, 'exit'));
  if (signal) process.kill(process.pid, signal);
  if (code !== 0) process.exit(signal ? 128 + constants.signals[signal] : code);
}

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(message);
  process.exit(1);
}

const onlyNode = process.argv[2] === '--only-node';
const [command, ...args] = process.argv.slice(onlyNode ? 3 : 2);
if (!command) fail('Usage: node scripts/launch.mjs [--only-node] COMMAND [ARGUMENT...]');

const programs = /** @type {const} */ ([
  'etcd',
  'kube-apiserver',
  'kube-controller-manager',
  'kubectl',
  'kustomize',
  'valkey-server',
]);
const { node, ...tools } = await provideTools(['node', ...(onlyNode ? [] : programs)]).catch((error) => {
  if (error instanceof ToolError) fail(error.message);
  throw error;
});
const toolFolders = new Set(Object.values(tools).map((path) => dirname(path)));
process.env.PATH = [dirname(node), join(root, 'node_modules/.bin'), process.env.PATH, ...toolFolders].join(delimiter);

/**
 * Standard output is kept for the command.
 * @type {import('node:child_process').SpawnOptions}
 */
const preparation = { cwd: root, stdio: ['ignore', 2, 2] };
if (dependenciesAreStale()) {
  console.error('Installing dependencies with npm ci');
  await run('npm', ['ci', '--include=dev', '--no-audit', '--no-fund'], preparation);
}
if (!onlyNode) await run(node, ['scripts/build.mjs', '--no-types'], preparation);
await run(command, args, { stdio: 'inherit' });
