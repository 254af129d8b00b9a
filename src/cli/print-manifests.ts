import { crdsOf } from '../manifests/crds.ts';
import { caveatsOf, engineObjects } from '../manifests/install.ts';
import { layoutOf } from '../manifests/layout.ts';
import { toYaml } from '../resource/yaml.ts';
import { builtins } from './builtins.ts';
import { loadControllers } from './load.ts';
import type { ManifestFlags } from './manifests.ts';

const MAX_NAMESPACE_LENGTH = 63;

/** The work of `manifests`. Notes go to standard error, so that the YAML can be piped. */
export async function printManifests(names: string[], flags: ManifestFlags, imageIsDefault: boolean): Promise<void> {
  const { controllers } = await loadControllers(names);
  const objects: object[] = flags.only === 'engine' ? [] : crdsOf(controllers);
  if (flags.only !== 'crds') {
    // Only the first name counts, so that adding a controller does not make a second install.
    const first = Object.hasOwn(builtins, names[0]!) ? names[0]! : controllers[0]!.name;
    const home = flags.installNamespace ?? `evenkeel-${first}`.slice(0, MAX_NAMESPACE_LENGTH).replace(/-+$/, '');
    const namespaces = flags.namespace?.toSorted();
    objects.push(...engineObjects(layoutOf({ ...flags, controllers, modules: names, home, namespaces })));
    const notes = caveatsOf(controllers);
    if (imageIsDefault) notes.push(`The nodes must have the image ${flags.image}. Name another with --image.`);
    for (const note of notes) console.error(`evenkeel: ${note}`);
  }
  process.stdout.write(await toYaml(objects));
}
