// Writes the package's type declarations: node scripts/declarations.mjs FOLDER
/// <reference types="node" />
import { execFileSync } from 'node:child_process';
import { globSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import manifest from '../package.json' with { type: 'json' };

const root = fileURLToPath(new URL('..', import.meta.url));
const CLIENT_NODE = '@kubernetes/client-node';
const SPECIFIER = /(?:^(?:import|export) .*from |\bimport\()['"]([^'"]+)['"]/gm;

/**
 * The types of Kubernetes' own kinds come from client-node, which takes 65 MB to install. So they are bundled as its code
 * is: this gathers the models with these names, and all that they refer to, in one file.
 * @param {string[]} names
 * @returns {string}
 */
function modelsNamed(names) {
  const wanted = new Set(names);
  const models = ['type IntOrString = number | string;', 'type V1MicroTime = Date;', 'export {};'];
  for (const name of wanted) {
    const text = readFileSync(join(root, 'node_modules', CLIENT_NODE, 'dist/gen/models', `${name}.d.ts`), 'utf8');
    for (const [, other] of text.matchAll(/^import .*\/models\/(\w+)\.js/gm)) wanted.add(other);
    models.push(text.replaceAll(/^import .*\n/gm, ''));
  }
  return models.join('\n');
}

/**
 * Keeps only the files that the entry points reach, and fails if one names a package that users do not get.
 * @param {string} folder
 */
export function writeDeclarations(folder) {
  const out = resolve(folder);
  const tsc = ['tsc', '--project', 'tsconfig.types.json', '--outDir', out];
  execFileSync('npx', ['--no', '--', ...tsc], { cwd: root, stdio: 'inherit' });

  const entries = Object.values(manifest.exports).flatMap((entry) => (typeof entry === 'string' ? [] : entry.types));
  const reached = new Set(entries.map((path) => join(out, relative('dist/types', path))));
  const models = [];
  const strays = [];
  for (const file of reached) {
    const text = readFileSync(file, 'utf8');
    for (const [, specifier] of text.matchAll(SPECIFIER)) {
      if (specifier.startsWith('.')) reached.add(join(dirname(file), specifier.replace(/\.(m?)[jt]s$/, '.d.$1ts')));
      else if (specifier === CLIENT_NODE) {
        models.push(...(text.match(/\w*V\d[A-Z]\w+/g) ?? []));
        writeFileSync(file, text.replace(CLIENT_NODE, `./${relative(dirname(file), join(out, 'models.js'))}`));
      } else if (!isBuiltin(specifier) && !Object.hasOwn(manifest.dependencies, specifier)) {
        strays.push(`${relative(out, file)} needs ${specifier}`);
      }
    }
  }
  if (strays.length > 0) {
    throw new Error(`Public types need bundled libraries: ${strays.join(', ')}. Mark what leads there @internal.`);
  }
  for (const file of globSync(join(out, '**/*.d.{ts,mts}'))) if (!reached.has(file)) rmSync(file);
  writeFileSync(join(out, 'models.d.ts'), modelsNamed(models));
}

if (import.meta.main) writeDeclarations(process.argv[2]);
