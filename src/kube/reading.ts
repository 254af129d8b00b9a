import type { Target } from '../model/controller/context.ts';
import type { View } from '../model/controller/selection.ts';
import type { Kind } from '../model/resource/kind.ts';
import { isNewerVersion, keyOf, type KubeObject, type ObjectName } from '../model/resource/object.ts';
import { matchesLabels } from '../model/resource/selector.ts';
import type { KubeClient } from './client.ts';
import type { Selection } from './request-path.ts';

/** Gives a target its namespace: `home` by default, and none for a cluster-scoped kind. */
export async function locate(
  kube: KubeClient,
  kind: Kind,
  target: Target,
  home: string | undefined,
): Promise<ObjectName> {
  const { name, namespace = home } = typeof target === 'string' ? { name: target } : target;
  // The `?? ''` makes a missing name an error, where leaving it out would address the whole collection.
  return { name: name ?? '', namespace: (await isNamespaced(kube, kind)) ? namespace : undefined };
}

async function isNamespaced(kube: KubeClient, kind: Kind): Promise<boolean> {
  return (await kube.resolve(kind))?.namespaced ?? kind.scope === 'Namespaced';
}

/** The namespace that a list covers. `undefined` is all of them. */
export async function listedNamespace(
  kube: KubeClient,
  kind: Kind,
  namespace: string | undefined,
): Promise<string | undefined> {
  return namespace !== '*' && (await isNamespaced(kube, kind)) ? namespace : undefined;
}

/** An install that is limited to some namespaces has no right to list across all, and no business there. */
export async function listWithin(
  kube: KubeClient,
  namespaces: readonly string[] | undefined,
  kind: Kind,
  selection: Selection,
): Promise<KubeObject[]> {
  const narrowed = selection.namespace === undefined && namespaces && (await isNamespaced(kube, kind));
  const lists = (narrowed ? namespaces : [selection.namespace]).map((namespace) =>
    kube.list(kind, { ...selection, namespace }),
  );
  return (await Promise.all(lists)).flat();
}

/** As `listWithin`, of the objects in a view. That takes a list for each of its selectors. */
export async function listView(
  kube: KubeClient,
  namespaces: readonly string[] | undefined,
  kind: Kind,
  selection: Selection,
  view: View,
): Promise<KubeObject[]> {
  const lists = await Promise.all(
    (view ?? [undefined]).map((within) => listWithin(kube, namespaces, kind, { ...selection, within })),
  );
  if (lists.length === 1) return lists[0]!;
  const newest = new Map<string, KubeObject>();
  for (const object of lists.flat()) {
    const key = keyOf(object.metadata);
    const twin = newest.get(key);
    if (!twin || isNewerVersion(object.metadata.resourceVersion, twin.metadata.resourceVersion))
      newest.set(key, object);
  }
  return [...newest.keys()].toSorted().map((key) => newest.get(key)!);
}

/** Labels are matched here. Fields take a request, as only the API server knows what a field selector means. */
export async function isInView(kube: KubeClient, kind: Kind, { metadata }: KubeObject, view: View): Promise<boolean> {
  const byLabels = view?.filter(({ requirements }) => matchesLabels(requirements, metadata.labels));
  if (!byLabels || byLabels.some(({ fieldTerms }) => fieldTerms.length === 0)) return true;
  return (await listView(kube, undefined, kind, { ...named(metadata), metadataOnly: true }, byLabels)).length > 0;
}

/** Selects one object. */
export function named({ name, namespace }: ObjectName): Selection {
  return { namespace, fields: { 'metadata.name': name } };
}
