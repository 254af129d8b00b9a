import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A path inside this package, whether it runs from its sources, from a build or from node_modules. */
export function packagePath(...steps: string[]): string {
  return join(dirname(createRequire(import.meta.url).resolve('evenkeel/package.json')), ...steps);
}

export function builtPath(file: string): string {
  return packagePath('dist', file);
}
