import { rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { findTool } from '../../toolkit/programs/tools.ts';

export function shellWord(text: string): string {
  return /^[\w./:@+-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/**
 * Writes a kubectl for the sandbox beside its kubeconfig, and returns how a shell calls it. A hint that began with plain
 * `kubectl` would find no program on some machines, and the user's real cluster on others.
 */
export async function writeKubectlScript(kubeconfig: string): Promise<string> {
  const folder = dirname(kubeconfig);
  const path = join(folder, 'kubectl');
  const script = [
    '#!/bin/sh',
    // Not flags, which would hide kubectl's plugins.
    `export KUBECONFIG=${shellWord(kubeconfig)} KUBECACHEDIR=${shellWord(join(folder, 'cache'))}`,
    // Without the file, kubectl would look for some other cluster.
    `[ -f "$KUBECONFIG" ] || { echo 'The sandbox is not running.' >&2; exit 1; }`,
    `exec ${shellWord(resolve(await findTool('kubectl')))} "$@"\n`,
  ];
  await Promise.all([rm(path, { force: true }), rm(join(folder, 'cache'), { recursive: true, force: true })]);
  await writeFile(path, script.join('\n'), { mode: 0o700 });
  return shellWord(path);
}
