import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { messageOf, SetupError } from '../../model/resource/errors.ts';
import { isRecord } from '../../model/resource/object.ts';
import { parseYaml } from '../../toolkit/yaml.ts';

export interface ObjectInFile {
  file: string;
  object: Record<string, unknown>;
}

/** In a folder, these count. A hidden file is an editor's, and a kustomization is no object. */
export function isObjectFile(path: string): boolean {
  return /^(?!\.|kustomization\.).*\.(ya?ml|json)$/i.test(basename(path));
}

/** The objects in these files and folders, in order, with lists taken apart. `-` is standard input. */
export async function readObjects(paths: readonly string[]): Promise<ObjectInFile[]> {
  const objects: ObjectInFile[][] = [];
  for (const path of paths) {
    for (const file of await naming(path, filesAt)) objects.push(await naming(file, objectsIn));
  }
  return objects.flat();
}

async function naming<T>(path: string, read: (path: string) => Promise<T>): Promise<T> {
  try {
    return await read(path);
  } catch (error) {
    throw new SetupError(`${path} cannot be read: ${messageOf(error)}.`, { cause: error });
  }
}

async function filesAt(path: string): Promise<string[]> {
  if (path === '-' || !(await stat(path)).isDirectory()) return [path];
  const entries = await readdir(path, { recursive: true, withFileTypes: true });
  return entries
    .filter((entry) => !entry.isDirectory() && isObjectFile(entry.name))
    .map(({ parentPath, name }) => join(parentPath, name))
    .toSorted();
}

async function objectsIn(file: string): Promise<ObjectInFile[]> {
  const bytes = await (file === '-' ? buffer(process.stdin) : readFile(file));
  const documents = await parseYaml(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  return documents.flatMap(itemsOf).map((object) => {
    if (isRecord(object) && typeof object.apiVersion === 'string' && typeof object.kind === 'string')
      return { file, object };
    throw new Error('it holds a document with no apiVersion and kind');
  });
}

function itemsOf(document: unknown): unknown[] {
  if (!isRecord(document) || !Array.isArray(document.items) || !String(document.kind).endsWith('List'))
    return [document];
  // In the API server's own lists, only the list says what its items are.
  const type = { apiVersion: document.apiVersion, kind: String(document.kind).slice(0, -'List'.length) || undefined };
  return document.items.map((item: unknown) => (isRecord(item) ? { ...type, ...item } : item));
}
