import type { KubeClient } from '../../kube/client.ts';
import type { ObjectInFile } from '../../engine/manifests/object-files.ts';
import { CustomResourceDefinition } from '../../model/resource/builtin.ts';
import { SetupError } from '../../model/resource/errors.ts';

/** The cluster's CRDs that have one of these names or groups, or all of them. Only those are downloaded. */
export async function clusterCrds(kube: KubeClient, wanted: readonly string[]): Promise<ObjectInFile[]> {
  const all = (await kube.list(CustomResourceDefinition, { metadataOnly: true })).map(({ metadata }) => metadata.name);
  if (all.length === 0) throw new SetupError('The cluster has no CRDs. Check KUBECONFIG.');
  const chosen = wanted.flatMap((term) => {
    const names = all.filter((name) => name === term || name.slice(name.indexOf('.') + 1) === term);
    if (names.length > 0) return names;
    throw new SetupError(`The cluster has no CRD or API group "${term}". "kubectl get crds" lists what it has.`);
  });
  const fetching = (wanted.length > 0 ? chosen : all).map(async (name) => {
    const object = await kube.get(CustomResourceDefinition, { name });
    return object ? [{ file: `The cluster's ${name}`, object }] : [];
  });
  return (await Promise.all(fetching)).flat();
}
