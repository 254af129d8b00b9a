import { ReconcileError } from '../model/resource/errors.ts';
import type { ObjectName } from '../model/resource/object.ts';
import { intersect, type ParsedSelector, parseSelector, queryOf, type Selector } from '../model/resource/selector.ts';
import { apiPath, type Served } from './discovery.ts';

export type Query = Record<string, string | number | boolean | readonly string[] | undefined>;

export interface Selection extends Selector {
  /** Default: every namespace. */
  namespace?: string | undefined;
  /** Narrows it further. A kind's own selector counts only if it is given here. @internal */
  within?: ParsedSelector | undefined;
  /** Lists the objects as they were at this resource version. */
  at?: string | undefined;
  /** At most this many objects in each page of a list. @internal */
  pageSize?: number | undefined;
  /** The reply holds metadata alone, so the bodies of Secrets never arrive. */
  metadataOnly?: boolean | undefined;
}

/** @internal */
export function pathOf(
  served: Served,
  { namespace, name }: Partial<ObjectName>,
  subresource: string | undefined,
  query: Query = {},
): string {
  let path = apiPath(served.apiVersion);
  if (served.namespaced && (namespace !== undefined || name !== undefined))
    path += `/namespaces/${segment(namespace, 'namespace')}`;
  path += `/${served.plural}`;
  if (name !== undefined) path += `/${segment(name, 'name')}`;
  if (subresource) path += `/${subresource}`;
  let separator = '?';
  for (const [key, value] of Object.entries(query)) {
    if (!value) continue;
    for (const item of typeof value === 'object' ? value : [value]) {
      path += `${separator}${key}=${encodeURIComponent(item)}`;
      separator = '&';
    }
  }
  return path;
}

/** Names often come from a spec, and must not be able to reach another path. */
function segment(value: string | undefined, what: string): string {
  if (value && value !== '.' && value !== '..' && !/[/%]/.test(value)) return encodeURIComponent(value);
  throw invalid(value ? `${JSON.stringify(value)} is not a valid ${what}` : `The object's ${what} is missing`);
}

/** @internal */
export function selectorsOf({ within, at, ...selector }: Selection): Query {
  return {
    ...queryOf(intersect(parseSelector(selector), within)),
    ...(at && { resourceVersion: at, resourceVersionMatch: 'Exact' }),
  };
}

function invalid(message: string): ReconcileError {
  return new ReconcileError({ reason: 'InvalidName', message, permanent: true });
}

export function acceptOf({ metadataOnly }: Selection, as: string): Record<string, string> | undefined {
  return metadataOnly ? { accept: `application/json;as=${as};g=meta.k8s.io;v=v1,application/json` } : undefined;
}
