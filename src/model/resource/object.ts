export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

export interface ManagedFieldsEntry {
  manager: string;
  operation: 'Apply' | 'Update';
  apiVersion?: string;
  subresource?: string;
  time?: string;
  fieldsType?: string;
  fieldsV1?: FieldSet;
}

export interface FieldSet {
  [field: string]: FieldSet;
}

/** The metadata of a stored object. Times are RFC 3339 strings, as on the wire. */
export interface Metadata {
  name: string;
  namespace?: string;
  uid: string;
  resourceVersion: string;
  generation?: number;
  creationTimestamp: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
  managedFields?: ManagedFieldsEntry[];
}

/** A stored object. `Body` is everything beside `apiVersion`, `kind` and `metadata`. */
export type KubeObject<Body = unknown> = { apiVersion: string; kind: string; metadata: Metadata } & Body;

/** An object as it is sent: the server sets the rest of the metadata. */
export type Manifest<Body = Record<string, unknown>> = {
  metadata: Pick<Metadata, 'name' | 'namespace' | 'labels' | 'annotations' | 'finalizers'>;
} & Omit<Body, 'status'>;

export interface ObjectName {
  name: string;
  namespace?: string | undefined;
}

/** `namespace/name`, or just the name of a cluster-scoped object. */
export function keyOf({ namespace, name }: ObjectName): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function parseKey(key: string): ObjectName {
  const slash = key.indexOf('/');
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

/** The resource versions of one kind are ordered as numbers. Between other strings, any difference counts as newer. */
export function isNewerVersion(version: string, than: string): boolean {
  return /^\d+ \d+$/.test(`${version} ${than}`) ? BigInt(version) > BigInt(than) : version !== than;
}

/** For names from outside the cluster, which are anybody's text: only what could be a name may become a key. */
export function plausibleName(namespaced: boolean, target: ObjectName | undefined): ObjectName | undefined {
  const parts: unknown[] = namespaced ? [target?.namespace, target?.name] : [target?.name];
  if (!parts.every((part) => typeof part === 'string' && /^(?!\.\.?$)[\w.:@-]{1,253}$/.test(part))) return undefined;
  return { name: target!.name, namespace: namespaced ? target!.namespace : undefined };
}

/** Times are in whole seconds, so namespace and name break ties, and every worker arrives at the same order. */
export function oldestFirst<Stored extends KubeObject>(objects: readonly Stored[]): Stored[] {
  const rank = ({ metadata }: Stored): string =>
    [metadata.creationTimestamp, metadata.namespace, metadata.name].join(' ');
  return objects.toSorted((one, other) => (rank(one) < rank(other) ? -1 : 1));
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
