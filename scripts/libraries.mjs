// Which libraries the build bundles. None of them may be installed too, or a user's security update would patch a copy
// that never runs.
/// <reference types="node" />
import lock from '../package-lock.json' with { type: 'json' };
import manifest from '../package.json' with { type: 'json' };

/** @param {string} folder */
const nameOf = (folder) => folder.split('node_modules/').at(-1);

/**
 * @param {import('esbuild').Metafile[]} builds
 * @returns {Set<string>}
 */
export function bundledFolders(builds) {
  return new Set(
    builds
      .flatMap(({ outputs }) => Object.values(outputs))
      .flatMap(({ inputs }) => Object.keys(inputs))
      .flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
  );
}

/** @param {string[]} folders */
export function refuseInstalledCopies(folders) {
  const installed = Object.entries(lock.packages).flatMap(([folder, entry]) => ('dev' in entry ? [] : nameOf(folder)));
  const both = [...new Set(folders.map(nameOf))].filter((name) => installed.includes(name));
  if (both.length > 0) {
    throw new Error(`These libraries are both bundled and installed: ${both.join(', ')}. Add them to "dependencies".`);
  }
  // Bundled code gets our version of a dependency. npm nests a copy below a library that asks for another.
  const nested = folders.flatMap((folder) =>
    Object.keys(manifest.dependencies).map((name) => `${folder}/node_modules/${name}`),
  );
  const misfit = nested.find((folder) => Object.hasOwn(lock.packages, folder));
  if (misfit) throw new Error(`${misfit} is not the version in "dependencies". Install the library that needs it.`);
}
