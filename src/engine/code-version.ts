import { readFileSync, realpathSync, statSync } from 'node:fs';
import { createRequire, findPackageJSON, isBuiltin, registerHooks } from 'node:module';
import { sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { getCallSites } from 'node:util';
import type { Controller } from '../model/controller/controller.ts';
import { digest } from '../model/resource/digest.ts';

/** It also matches in comments and strings, which at worst counts one file too many. */
const IMPORT = /\b(?:from|import|require)\s*\(?\s*['"]([^'"\n]+)['"]/g;
/** The frames of `programVersion` and `createEngine` lie above that of their caller. */
const CALLER_FRAME = 2;

/**
 * The code version of an engine inside somebody's program. Replicas of one build must agree on it, or the pass after a
 * rollout would never begin (G11). The program's modules are loaded by now, and Node does not list them. So this follows
 * the imports in their text, from the main script and from the file that called `createEngine`. Paths do not count.
 */
export function programVersion(controllers: readonly Controller[]): string {
  const caller = getCallSites(CALLER_FRAME + 1)[CALLER_FRAME]?.scriptName;
  const roots = [process.argv[1], caller?.startsWith('file:') ? fileURLToPath(caller) : caller];
  const handlers = controllers.flatMap((controller) =>
    Object.values(controller).filter((v) => typeof v === 'function'),
  );
  return digest([sourcesVersion(roots.filter((root) => root !== undefined)), ...handlers].join());
}

/** A hash of these files and all that they import. Of an installed package, only the manifest and the entry count. */
export function sourcesVersion(roots: readonly string[]): string {
  const files = new Set(roots.flatMap((root) => filesNamed(root, import.meta.filename)));
  const hashes: string[] = [];
  // A Set also visits what is added during the loop.
  for (const file of files) {
    const text = readFileSync(file, 'utf8');
    hashes.push(digest(text));
    if (file.includes(`${sep}node_modules${sep}`)) continue;
    for (const [, specifier] of text.matchAll(IMPORT)) for (const each of filesNamed(specifier!, file)) files.add(each);
  }
  return digest(hashes.toSorted().join());
}

function filesNamed(specifier: string, parent: string): string[] {
  if (isBuiltin(specifier)) return [];
  const { resolve } = createRequire(parent);
  // TypeScript's loaders take "./a" and "./a.js" to mean "./a.ts".
  const stem = specifier.replace(/\.js$/, '');
  const lookups = /^[./]/.test(specifier)
    ? [specifier, `${stem}.ts`, `${stem}/index.ts`].map((path) => () => resolve(path))
    : [() => resolve(specifier), () => resolveImport(specifier, parent), () => findPackageJSON(specifier, parent)];
  return lookups.flatMap((lookup) => {
    try {
      const path = realpathSync(lookup()!);
      return statSync(path).isFile() ? [path] : [];
    } catch {
      // It names no file: it is only a type, an optional package, or a word in a comment.
      return [];
    }
  });
}

/** A package may export a file to `import` alone. Node resolves for another module than this one only through a hook. */
function resolveImport(specifier: string, parent: string): string {
  const parentURL = pathToFileURL(parent).href;
  const hooks = registerHooks({ resolve: (asked, context, next) => next(asked, { ...context, parentURL }) });
  try {
    return fileURLToPath(import.meta.resolve(specifier));
  } finally {
    hooks.deregister();
  }
}
