import pluralize from 'pluralize';
import type { z } from 'zod';
import { messageOf, SetupError } from './errors.ts';
import { type KubeObject, keyOf, type ObjectName } from './object.ts';
import { intersect, type ParsedSelector, parseSelector, type Selector, textOf } from './selector.ts';

export type Scope = 'Namespaced' | 'Cluster';

/** A kind of object. `Body` is what a handler reads and `Input` what it may write. */
export interface Kind<Name extends string = string, Body = unknown, Input = Body> {
  readonly apiVersion: string;
  readonly kind: Name;
  readonly group: string;
  /** `Kind.group`, or just the kind in the core group. */
  readonly id: string;
  /** The versions that will do, best first. The first one that the cluster serves is used. */
  readonly versions: readonly string[];
  /** For RBAC and CRDs. Requests use what the cluster's discovery says. */
  readonly plural: string;
  readonly scope: Scope;
  readonly schema: z.ZodType | undefined;
  /** Set by `ignoreStatus`. */
  readonly ignoresStatus?: true;
  /** The only object of a task's kind, which no cluster serves. @internal */
  readonly inMemory?: KubeObject;
  /** Set by `select`. */
  readonly selector?: ParsedSelector;
  /** Carries the types, and is never set. */
  readonly '~types'?: { body: Body; input: Input };
}

export type BodyOf<K extends Kind> = NonNullable<K['~types']>['body'];
export type InputOf<K extends Kind> = NonNullable<K['~types']>['input'];
/** The stored object of a kind: `ObjectOf<typeof Widget>`. */
export type ObjectOf<K extends Kind> = KubeObject<BodyOf<K>>;

export interface KindOptions<Name extends string> {
  apiVersion: string;
  kind: Name;
  /** Default: the English plural of the kind, in lower case. */
  plural?: string;
  /** Default: `Namespaced`. */
  scope?: Scope;
  /** Further versions with the same shape, for clusters that do not serve the one in `apiVersion`. */
  otherVersions?: readonly string[];
}

/** The API server asks that a version, and a kind in lower case, are DNS labels that start with a letter. */
const API_VERSION = /^(?:[a-z0-9][a-z0-9.-]*\/)?[a-z](?:[a-z0-9-]*[a-z0-9])?$/;
const KIND_NAME = /^[A-Za-z](?:[A-Za-z0-9-]*[A-Za-z0-9])?$/;

/** Whether the text is an `apiVersion`, a slash and a kind. */
export function isKindPath(text: string): boolean {
  const slash = text.lastIndexOf('/');
  return slash > 0 && API_VERSION.test(text.slice(0, slash)) && KIND_NAME.test(text.slice(slash + 1));
}

/**
 * Describes somebody else's kind. The schema may be partial: fields that it does not name survive reads and writes.
 *
 *     const Issuer = defineKind({ apiVersion: 'cert-manager.io/v1', kind: 'Issuer' });
 */
export function defineKind<const Name extends string, Schema extends z.ZodType>(
  options: KindOptions<Name> & { schema: Schema },
): Kind<Name, z.output<Schema>, z.input<Schema>>;
export function defineKind<const Name extends string, Body = Record<string, unknown>>(
  options: KindOptions<Name>,
): Kind<Name, Body>;
export function defineKind(options: KindOptions<string> & { schema?: z.ZodType }): Kind {
  const { apiVersion, kind, plural, scope = 'Namespaced', otherVersions = [], schema } = options;
  if (typeof kind !== 'string' || !KIND_NAME.test(kind)) {
    throw new SetupError(`${JSON.stringify(kind)} is not a kind. Write it as its CRD does, such as "Widget".`);
  }
  if (typeof apiVersion !== 'string' || !API_VERSION.test(apiVersion)) {
    throw new SetupError(
      `${kind}: ${JSON.stringify(apiVersion)} is not an apiVersion. Write it as "example.com/v1", or "v1" for the core group.`,
    );
  }
  const group = groupOf(apiVersion);
  return {
    apiVersion,
    kind,
    group,
    id: kindId(apiVersion, kind),
    versions: [apiVersion.slice(apiVersion.indexOf('/') + 1), ...otherVersions],
    plural: plural ?? pluralOf(kind),
    scope,
    schema,
  };
}

/** In a controller's definition: changes to the status of these objects wake nobody. */
export function ignoreStatus<K extends Kind>(kind: K): K {
  return { ...kind, ignoresStatus: true };
}

/**
 * In a controller's definition: only the objects that match are watched and read. The API server does the selecting.
 *
 *     resource: select(Pod, { labels: { app: 'web' }, fields: { 'status.phase': { not: 'Succeeded' } } })
 */
export function select<K extends Kind>(kind: K, given: Selector): K {
  try {
    const stray = Object.keys(given).find((option) => option !== 'labels' && option !== 'fields');
    if (stray) throw new Error(`A selector has "labels" and "fields", and no "${stray}"`);
    const selector = intersect(parseSelector(given), kind.selector);
    return textOf(selector) ? { ...kind, selector } : kind;
  } catch (error) {
    throw new SetupError(`Cannot select ${kind.kind}: ${messageOf(error)}.`, { cause: error });
  }
}

function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

export function kindId(apiVersion: string, kind: string): string {
  const group = groupOf(apiVersion);
  return group ? `${kind}.${group}` : kind;
}

/** Names one object among all kinds: `Deployment.apps/default/web`. */
export function refOf(kind: Pick<Kind, 'id'>, name: ObjectName): string {
  return `${kind.id}/${keyOf(name)}`;
}

export function parseRef(ref: string): { kindId: string; key: string } {
  const slash = ref.indexOf('/');
  return { kindId: ref.slice(0, slash), key: ref.slice(slash + 1) };
}

export function crdNameOf({ plural, group }: Pick<Kind, 'plural' | 'group'>): string {
  return `${plural}.${group}`;
}

function pluralOf(kind: string): string {
  const singular = kind.toLowerCase();
  const plural = pluralize(singular);
  // Kubernetes gives a plural to words that English does not, as in `prometheuses` and `dnses`.
  return plural === singular ? `${singular}${singular.endsWith('s') ? 'es' : 's'}` : plural;
}
