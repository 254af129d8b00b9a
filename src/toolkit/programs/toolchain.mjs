// Finds programs, and installs the missing ones from conda-forge. The launcher imports this before `npm ci` has run,
// possibly on Node 20, so it is plain JavaScript with no dependencies.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { mkdir, readdir, readlink, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, delimiter, join, resolve } from 'node:path';

const packageOf = {
  actionlint: 'actionlint=1.7.12',
  'docker-compose': 'docker-compose=5.5.1',
  etcd: 'etcd=3.4.16',
  helm: 'kubernetes-helm=4.2.0',
  'kube-apiserver': 'kubernetes-server=1.34.3',
  'kube-controller-manager': 'kubernetes-server=1.34.3',
  kubectl: 'kubernetes-client=1.34.3',
  kustomize: 'kustomize=5.8.1',
  node: 'nodejs=24',
  selene: 'selene=0.29.0',
  'valkey-server': 'valkey-server=9.1.0',
};

/** @typedef {keyof typeof packageOf} Tool */

/** Longer than any install takes, so a folder this old that nothing links to was left by a killed one. */
const ABANDONED_AFTER_MS = 24 * 3600_000;

/** A program is missing and could not be installed. The message holds the remedy. */
export class ToolError extends Error {}

/** @returns {string} */
function toolsFolder() {
  const { EVENKEEL_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(EVENKEEL_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'evenkeel'), 'tools');
}

/**
 * @param {string} path
 * @returns {boolean}
 */
function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/**
 * @param {string[]} names in order of preference
 * @returns {string | undefined}
 */
function findOnPath(names) {
  const { KUBEBUILDER_ASSETS = '', PATH = '' } = process.env;
  const folders = [KUBEBUILDER_ASSETS, ...PATH.split(delimiter)].filter(Boolean);
  return names.flatMap((name) => folders.map((folder) => resolve(folder, name))).find(isProgram);
}

/**
 * The link that exists once the tool's package is completely installed.
 * @param {Tool} tool
 * @returns {string}
 */
function packageLink(tool) {
  return join(toolsFolder(), packageOf[tool].replace('=', '-'));
}

/**
 * Where the tool is, if it needs no install.
 * @param {Tool} tool
 * @returns {string | undefined}
 */
function locateTool(tool) {
  const cached = [join(packageLink(tool), 'bin', tool)].find(isProgram);
  // Only the running Node is of a known version: another on PATH may be as old as the one being replaced.
  if (tool === 'node') return Number.parseInt(process.versions.node, 10) >= 24 ? process.execPath : cached;
  return findOnPath(tool === 'valkey-server' ? [tool, 'redis-server'] : [tool]) ?? cached;
}

/**
 * The path of each tool, installing those that are missing in one go.
 * @template {Tool} Name
 * @param {readonly Name[]} tools
 * @returns {Promise<Record<Name, string>>}
 */
export async function provideTools(tools) {
  const missing = tools.filter((tool) => !locateTool(tool));
  if (missing.length) await install(missing);
  const paths = tools.map((tool) => {
    const path = locateTool(tool);
    if (!path) throw new ToolError(`${tool} is missing from ${packageLink(tool)}. Delete ${toolsFolder()} and retry.`);
    return [tool, path];
  });
  return Object.fromEntries(paths);
}

/**
 * Installs into a folder of its own, then publishes it with symbolic links. Making a link is atomic, so concurrent
 * installs need no lock and an interrupted one is never seen. (A conda environment cannot be renamed into place.)
 * @param {Tool[]} tools
 * @returns {Promise<void>}
 */
async function install(tools) {
  const packages = [...new Set(tools.map((tool) => packageOf[tool]))];
  const names = tools.map((tool) => (tool === 'node' ? 'Node 24' : tool)).join(', ');
  const installer = findOnPath(['micromamba', 'mamba', 'conda']);
  if (!installer) {
    throw new ToolError(
      `Cannot find ${names}. Either install micromamba (https://mamba.readthedocs.io), mamba or conda and run this ` +
        `again, which fetches ${packages.join(' ')} from conda-forge, or put ${names} on PATH yourself.`,
    );
  }
  const folder = await newInstallFolder();
  const downloads = join(folder, 'downloads');
  let published = false;
  try {
    process.stderr.write(`Installing ${packages.join(' ')} from conda-forge into ${toolsFolder()} (once)\n`);
    const channels = ['--override-channels', '--channel', 'conda-forge'];
    const child = spawn(installer, ['create', '--yes', '--prefix', join(folder, 'env'), ...channels, ...packages], {
      // Progress goes to standard error, since standard output may be the command's result.
      stdio: ['ignore', 2, 2],
      env: { ...process.env, CONDA_PKGS_DIRS: downloads },
    });
    const [code, signal] = await once(child, 'exit');
    if (code !== 0) {
      throw new ToolError(
        `${basename(installer)} could not install ${packages.join(' ')} (${signal ?? `exit code ${code}`}); its ` +
          `output is above. Check that conda-forge can be reached and run this again, or put ${names} on PATH.`,
      );
    }
    for (const link of new Set(tools.map(packageLink))) published = (await publish(folder, link)) || published;
  } finally {
    await rm(published ? downloads : folder, { recursive: true, force: true });
  }
}

/**
 * @param {string} folder
 * @param {string} link
 * @returns {Promise<boolean>} false if another install came first
 */
async function publish(folder, link) {
  try {
    await symlink(join(basename(folder), 'env'), link);
    return true;
  } catch (error) {
    if (existsSync(link)) return false;
    throw new ToolError(`Cannot create ${link}. Delete ${toolsFolder()} and retry.`, { cause: error });
  }
}

/** @returns {Promise<string>} */
async function newInstallFolder() {
  const root = toolsFolder();
  try {
    await mkdir(root, { recursive: true });
    await removeAbandonedInstalls(root);
    const folder = join(root, `install-${randomBytes(4).toString('hex')}`);
    await mkdir(folder);
    return folder;
  } catch (error) {
    throw new ToolError(`Cannot write to ${root} (${String(error)}). Set EVENKEEL_CACHE to a writable folder.`);
  }
}

/**
 * @param {string} root
 * @returns {Promise<void>}
 */
async function removeAbandonedInstalls(root) {
  const entries = await readdir(root, { withFileTypes: true });
  const links = entries.filter((entry) => entry.isSymbolicLink());
  const inUse = await Promise.all(links.map(({ name }) => readlink(join(root, name))));
  for (const { name } of entries) {
    if (!name.startsWith('install-') || inUse.includes(join(name, 'env'))) continue;
    const changedMs = statSync(join(root, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - changedMs > ABANDONED_AFTER_MS) await rm(join(root, name), { recursive: true, force: true });
  }
}
