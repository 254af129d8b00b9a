import { mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type HostPolicy, ReconcileError } from 'evenkeel';
import type { DsciContext } from '../relations.ts';
import { downloadArchive, removeUnpacked } from './archive.ts';
import { kustomizationsIn } from './kustomization.ts';
import { render } from './render.ts';
import type { Rendered } from './rendered.ts';

/** Where each part of a tree may be. The first layout whose directories are all there is used. */
const LAYOUTS = {
  adminAccess: [['osd-configs'], ['osd-configs/base']],
  alertmanager: [['monitoring/alertmanager']],
  prometheus: [['monitoring/prometheus'], ['monitoring/prometheus/apps', 'monitoring/prometheus/base']],
  internalProbes: [['monitoring/blackbox-exporter/internal']],
  externalProbes: [['monitoring/blackbox-exporter/external']],
  telemetry: [['monitoring/segment']],
};

export type Part = keyof typeof LAYOUTS;

/** Gives the objects of a part, which are shared between runs and must not be changed. */
export type Tree = (part: Part) => Promise<readonly Rendered[]>;

/** A little under the controller's `every`, so that each periodic run downloads the archive again. */
const DOWNLOAD_LIFETIME_MS = 9 * 60_000;

// One cached download is enough, as only one resource is active.
let downloaded: { source: string; expiresAt: number; tree: Tree } | undefined;

/** The archive at `uri`, which is fetched even if no part of it is needed, or else the local directory. */
export async function openTree(
  uri: string | undefined,
  { settings, signal }: Pick<DsciContext, 'settings' | 'signal'>,
): Promise<Tree> {
  const allow = { hosts: settings.DSCI_MANIFEST_HOSTS, setting: 'DSCI_MANIFEST_HOSTS' };
  const source = JSON.stringify([uri, allow.hosts]);
  if (downloaded?.source !== source || downloaded.expiresAt <= Date.now()) downloaded = undefined;
  if (!uri) return (part) => renderLocal(settings.DSCI_MANIFESTS_DIR, part, signal);

  if (!downloaded) {
    const tree = await download(uri, allow, signal);
    downloaded = { source, tree, expiresAt: Date.now() + DOWNLOAD_LIFETIME_MS };
  }
  return downloaded.tree;
}

/**
 * Renders every part now, so that the files can be deleted before it returns. A part that failed throws only when it is
 * asked for.
 */
async function download(uri: string, allow: HostPolicy, signal: AbortSignal): Promise<Tree> {
  const root = await realpath(await mkdtemp(join(tmpdir(), 'evenkeel-dsci-')));
  try {
    await downloadArchive(uri, root, allow, signal);
    const parts = new Map<Part, ReturnType<Tree>>();
    for (const part of Object.keys(LAYOUTS) as Part[]) {
      const objects = renderPart(root, part, signal);
      parts.set(part, objects);
      await objects.catch(() => signal.throwIfAborted());
    }
    return (part) => parts.get(part)!;
  } finally {
    await removeUnpacked(root);
  }
}

async function renderLocal(directory: string | undefined, part: Part, signal: AbortSignal): Promise<Rendered[]> {
  if (!directory) throw missing(part, 'Set DSCI_MANIFESTS_DIR or spec.devFlags.manifestsUri');
  const root = await realpath(directory).catch(() => {
    throw missing(part, `DSCI_MANIFESTS_DIR is ${directory}, which cannot be opened`);
  });
  return renderPart(root, part, signal);
}

async function renderPart(root: string, part: Part, signal: AbortSignal): Promise<Rendered[]> {
  for (const layout of LAYOUTS[part]) {
    const directories = await Promise.all(layout.map((path) => buildable(join(root, path))));
    if (!directories.every((directory) => directory !== undefined)) continue;
    const objects: Rendered[] = [];
    for (const directory of directories) objects.push(...(await render(root, directory, signal)));
    return objects;
  }
  throw missing(part, 'Add it to the manifest tree');
}

async function buildable(directory: string): Promise<string | undefined> {
  for (const candidate of [directory, join(directory, 'default')]) {
    if ((await kustomizationsIn(candidate)).length > 0) return candidate;
  }
  return undefined;
}

function missing(part: Part, remedy: string): ReconcileError {
  const places = LAYOUTS[part].map((layout) => layout.join(' and ')).join(', or in ');
  return new ReconcileError({
    reason: 'ManifestsMissing',
    message: `There is no kustomization in ${places}. ${remedy}`,
  });
}
