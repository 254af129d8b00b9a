import type { Target } from '../model/controller/context.ts';
import type { Kind } from '../model/resource/kind.ts';
import type { KubeObject, ObjectName } from '../model/resource/object.ts';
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
