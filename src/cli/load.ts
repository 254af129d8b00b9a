import { existsSync, readFileSync } from 'node:fs';
import { registerHooks } from 'node:module';
import { resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { type Controller, distinctControllers, isController } from '../model/controller/controller.ts';
import { digest } from '../model/resource/digest.ts';
import { messageOf, SetupError } from '../model/resource/errors.ts';
import { builtPath } from '../package-files.ts';
import { builtins } from './builtins.ts';

export interface LoadedCode {
  controllers: Controller[];
  /** A hash of every file that loading them imported, wherever those files are. */
  codeVersion: string;
}

/**
 * Loads built-in controllers by name, and the default exports of modules by path. `onImport` hears of each of
 * the author's own files, also of one that is missing or broken.
 */
export async function loadControllers(
  names: readonly string[],
  onImport?: (path: string) => void,
): Promise<LoadedCode> {
  const files = new Set<string>();
  const hooks = registerHooks({
    resolve(specifier, context, nextResolve) {
      if (onImport) reportImport(specifier, context.parentURL, onImport);
      // A module must get this very engine, whichever copy lies next to it, or none.
      const ours = { ...context, parentURL: import.meta.url };
      let resolved;
      try {
        resolved = nextResolve(specifier, specifier === 'evenkeel' ? ours : context);
      } catch (error) {
        if (specifier !== 'zod') throw error;
        resolved = nextResolve(specifier, ours);
      }
      if (resolved.url.startsWith('file:')) files.add(resolved.url);
      return resolved;
    },
  });
  try {
    const controllers: Controller[] = [];
    for (const name of names) controllers.push(...(await load(name)));
    const hashes = [...files].map((file) => digest(readFileSync(new URL(file))));
    return {
      controllers: distinctControllers(controllers),
      codeVersion: digest(hashes.toSorted().join()),
    };
  } finally {
    hooks.deregister();
  }
}

function reportImport(specifier: string, parentUrl: string | undefined, onImport: (path: string) => void): void {
  const url = /^(\.{0,2}\/|file:)/.test(specifier) ? URL.parse(specifier, parentUrl) : null;
  const path = url?.protocol === 'file:' && fileURLToPath(url);
  if (path && !path.includes('/node_modules/') && !path.startsWith(builtPath(''))) onImport(path);
}

async function load(name: string): Promise<Controller[]> {
  const builtin = Object.hasOwn(builtins, name) ? builtins[name] : undefined;
  if (!builtin && !existsSync(name)) {
    const known = Object.keys(builtins).join(', ');
    throw new SetupError(
      `"${name}" is neither a file nor a built-in controller. Give the path of a module, or one of: ${known}.`,
    );
  }
  const module = await (
    builtin?.() ?? (import(pathToFileURL(resolve(name)).href) as Promise<{ default?: unknown }>)
  ).catch((error: unknown) => {
    throw new SetupError(`${name} cannot be loaded. ${error instanceof SetupError ? error.message : describe(error)}`);
  });
  const exported: unknown[] = [module.default].flat();
  if (exported.length > 0 && exported.every(isController)) return exported;
  throw new SetupError(
    `${name} has no controller as its default export. Write "export default defineController({ ... })", or export a list of them.`,
  );
}

/** The message, and the place in the author's code if the stack shows one. */
function describe(error: unknown): string {
  const place =
    error instanceof Error
      ? /(?:file:\/\/)?(\/(?!.*node_modules)[^\s():]+:\d+)/.exec(error.stack ?? '')?.[1]
      : undefined;
  return `${messageOf(error).split('\n')[0]}${place ? ` (${place})` : ''}`;
}
