// Deleting a namespace or a CRD deletes every object in it, whatever those objects stand for outside the cluster.
import {
  crdNameOf,
  CustomResourceDefinition,
  type Kind,
  Namespace,
  type ObjectName,
  type Reader,
  Secret,
} from 'evenkeel';
import type { DesignateObject } from './resources.ts';

type Cluster = Reader<typeof Namespace | typeof CustomResourceDefinition | typeof Secret>;

/** Names what an object is going along with, if anything. */
export async function endingAround(kind: Kind, object: ObjectName, cluster: Cluster): Promise<string | undefined> {
  if (await isNamespaceEnding(object, cluster)) return 'the namespace';
  const crd = await cluster.get(CustomResourceDefinition, crdNameOf(kind));
  return crd?.metadata.deletionTimestamp ? `the ${kind.kind} CRD` : undefined;
}

/** Nobody can put a Secret back into a namespace that is being deleted. */
export async function lacksCredentialsForGood({ metadata, spec }: DesignateObject, cluster: Cluster): Promise<boolean> {
  return (await isNamespaceEnding(metadata, cluster)) && !(await cluster.get(Secret, spec.credentials));
}

async function isNamespaceEnding({ namespace = '' }: ObjectName, cluster: Cluster): Promise<boolean> {
  return (await cluster.get(Namespace, namespace))?.metadata.deletionTimestamp !== undefined;
}
