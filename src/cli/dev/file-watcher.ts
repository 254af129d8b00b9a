import { existsSync, type FSWatcher, statSync, watch } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { isObjectFile } from '../../engine/manifests/object-files.ts';

/** An editor's save is several events, and a formatter often follows it. */
const QUIET_MS = 40;

/** Follows files through their folders, since editors save by replacing a file, and one may not exist yet. */
export class FileWatcher implements Disposable {
  readonly #onChange: () => void;
  #watchers: FSWatcher[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  /** Replaces what is watched. A folder stands for the YAML and JSON files below it. */
  watch(given: readonly string[]): void {
    const paths = given.map((path) => resolve(path));
    const folders = paths.filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory());
    const leadsToOne = (changed: string): boolean => paths.some((path) => (path + sep).startsWith(changed + sep));
    const earlier = this.#watchers;
    this.#watchers = [
      ...[...new Set(paths.map(nearestFolder))].map((folder) => this.#follow(folder, false, leadsToOne)),
      ...folders.map((folder) => this.#follow(folder, true, isObjectFile)),
    ];
    for (const watcher of earlier) watcher.close();
  }

  [Symbol.dispose](): void {
    this.watch([]);
    clearTimeout(this.#timer);
  }

  #follow(folder: string, recursive: boolean, matters: (path: string) => boolean): FSWatcher {
    const changed = (): void => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(this.#onChange, QUIET_MS);
    };
    // An error means that a folder went while it was watched, as in a change of branch.
    return watch(folder, { recursive }, (_event, name) => {
      if (name === null || matters(join(folder, name))) changed();
    }).on('error', changed);
  }
}

/** Whether one of these files has been written between `time` and now. A file from a clock that is ahead does not count. */
export function anyWrittenSince(paths: Iterable<string>, time: number): boolean {
  return [...paths].some((path) => {
    const writtenAt = Math.floor(statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0);
    return writtenAt >= time && writtenAt <= Date.now();
  });
}

function nearestFolder(path: string): string {
  const folder = dirname(path);
  return existsSync(folder) ? folder : nearestFolder(folder);
}
