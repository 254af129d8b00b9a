import { isDeepStrictEqual } from 'node:util';
import { fieldPath, messageOf, ReconcileError } from '../errors.ts';
import { canonicalJson } from '../json.ts';
import type { JsonSchema } from '../json-schema.ts';
import { refOf } from '../kind.ts';
import { copyOf, toWire } from '../merge-patch.ts';
import { isRecord, type KubeObject } from '../object.ts';
import type { Resource } from '../resource.ts';
import { fitted } from '../validate.ts';
import { withDefaults } from './defaults.ts';
import { crdSchemaOf, lacksRequired, pruned } from './pruning.ts';
import { parseRemainder, partsOf, type Remainder, remainderOf, restored } from './remainder.ts';
import { apiVersionsOf, definitionOf, type OlderVersion, olderVersionOf, type Versioned } from './versions.ts';

export interface Body {
  spec?: unknown;
  status?: unknown;
}

/** Followed by a version, it holds what that version said and the object's present version cannot. */
export const REMAINDER_PREFIX = 'conversion.evenkeel.dev/';
/** The API server's limit for all of an object's annotations. */
const MAX_ANNOTATION_BYTES = 256 * 1024;

/** One way between an older version and the current one. */
export interface Direction {
  from: Resource;
  to: Resource;
  spec: (spec: never) => unknown;
  status: ((status: never) => unknown) | undefined;
}

export function directionsOf({ conversion }: Versioned, older: OlderVersion): [up: Direction, down: Direction] {
  const { current } = conversion;
  return [
    { from: older.resource, to: current, spec: older.toCurrent, status: older.status?.toCurrent },
    { from: current, to: older.resource, spec: older.fromCurrent, status: older.status?.fromCurrent },
  ];
}

/**
 * The object in another version. Converting the result back gives the object again. Throws an error that names the object.
 *
 * An object that `mayBePartial` and lacks required fields is converted as far as it can be. Server-side apply sends such
 * objects to the webhook, to learn which fields they have in the other version.
 */
export function converted(
  resource: Versioned,
  object: KubeObject,
  apiVersion: string,
  mayBePartial = false,
): KubeObject<Body> {
  if (object.apiVersion === apiVersion) return object;
  try {
    const unknown = [object.apiVersion, apiVersion].find((each) => !apiVersionsOf(resource).includes(each));
    if (unknown) throw new Error(`this release does not know ${unknown}`);
    const [from, to] = [olderVersionOf(resource, object.apiVersion), olderVersionOf(resource, apiVersion)];
    let result = object;
    if (from && from !== to) result = step(result, directionsOf(resource, from), mayBePartial);
    if (to && from !== to) result = step(result, directionsOf(resource, to).toReversed(), mayBePartial);
    return { ...result, apiVersion };
  } catch (error) {
    const ref = refOf(resource, object.metadata);
    const message = `${ref} cannot be converted from ${object.apiVersion} to ${apiVersion}: ${messageOf(error)}`;
    throw new ReconcileError({ reason: 'ConversionFailed', message, permanent: true, object: ref, cause: error });
  }
}

/** The object in the current version, or as it is if it cannot be converted. It then does not fit the resource's schema. */
export function inCurrentVersion(resource: Versioned, object: KubeObject, mayBePartial = false): KubeObject<Body> {
  try {
    return converted(resource, object, resource.apiVersion, mayBePartial);
  } catch {
    return object;
  }
}

/** Why some served version cannot hold this object. There is no reason if all can. */
export function obstaclesTo(resource: Versioned, object: KubeObject): { field: string; message: string }[] {
  const { current, older } = resource.conversion;
  const served = [current, ...older.filter((version) => version.served !== false).map((version) => version.resource)];
  return served
    .filter((version) => version !== definitionOf(resource, object.apiVersion))
    .flatMap((version) => {
      const obstacle = (field: string, why: string): { field: string; message: string } => ({
        field,
        message: `cannot be converted to ${version.apiVersion}: ${why}`,
      });
      try {
        const result = converted(resource, object, version.apiVersion);
        const annotations = Object.entries(result.metadata.annotations ?? {}).flat();
        if (Buffer.byteLength(annotations.join('')) > MAX_ANNOTATION_BYTES) {
          return [obstacle('spec', 'what that version cannot express is too large for an annotation')];
        }
        return (
          fitted(version, result).error?.issues.map(({ path, message }) => obstacle(fieldPath(path), message)) ?? []
        );
      } catch (error) {
        return [obstacle('spec', messageOf((error as Error).cause ?? error))];
      }
    });
}

/**
 * The API server may or may not fill in a version's defaults before the object comes back, so a remainder describes the
 * trip with them. No result gains a default, as server-side apply learns from what is absent which fields to remove.
 */
function step(object: KubeObject<Body>, [forth, back]: Direction[], mayBePartial: boolean): KubeObject<Body> {
  const body = bodyOf(object);
  const [ours, theirs] = [crdSchemaOf(forth!.from), crdSchemaOf(forth!.to)];
  const partial = mayBePartial && lacksRequired(body, ours);
  const convertBack = (result: Body): Body => bodyIn(back!, withDefaults(result, theirs) as Body, partial);
  const [ownKey, theirKey] = [forth!.from, forth!.to].map(({ versions }) => `${REMAINDER_PREFIX}${versions[0]}`);
  const { [ownKey!]: _stale, [theirKey!]: kept, ...others } = object.metadata.annotations ?? {};

  const defaulted = withDefaults(body, ours) as Body;
  const remainder = parseRemainder(kept);
  let result = bodyIn(forth!, body, partial);
  if (remainder) {
    const plain = bodyIn(forth!, defaulted, partial);
    const whole = withRemainder(plain, remainder, theirs, (candidate) => withDefaults(convertBack(candidate), ours));
    result = restored(whole, remainderOf(result, plain, theirs), theirs) as Body;
  }
  const returned = restored(convertBack(result), remainderOf(body, defaulted, ours), ours);
  const lost = remainderOf(body, returned, ours);
  const annotations = lost ? { ...others, [ownKey!]: canonicalJson(toWire(lost)) } : others;
  const { annotations: _before, ...metadata } = object.metadata;
  return {
    apiVersion: forth!.to.apiVersion,
    kind: object.kind,
    metadata: Object.keys(annotations).length > 0 ? { ...metadata, annotations } : metadata,
    ...result,
  };
}

/** A part is put back only if the version that the object comes from sees no difference, so that an edit there wins. */
function withRemainder(
  plain: Body,
  remainder: Remainder,
  schema: JsonSchema,
  convertBack: (result: Body) => unknown,
): Body {
  const seen = convertBack(plain);
  const tryPart = (result: Body, part: Remainder): Body | undefined => {
    try {
      const candidate = bodyOf(pruned(restored(result, part, schema), schema) as Body);
      return isDeepStrictEqual(convertBack(candidate), seen) ? candidate : undefined;
    } catch {
      return undefined;
    }
  };
  return (
    tryPart(plain, remainder) ?? partsOf(remainder).reduce((result, { part }) => tryPart(result, part) ?? result, plain)
  );
}

export function bodyOf({ spec, status }: Body): Body {
  return { ...(spec !== undefined && { spec }), ...(status !== undefined && { status }) };
}

/** What the author's functions make of a body, as the API server would keep it. */
export function bodyIn(direction: Direction, { spec, status }: Body, partial = false): Body {
  const call = (convert: Direction['status'], part: unknown): unknown => {
    if (!convert) return part;
    try {
      const result = convert(copyOf(part) as never);
      if (result instanceof Promise) {
        result.catch(() => undefined);
        throw new TypeError('a conversion function cannot be async');
      }
      if (result === undefined) throw new TypeError('a conversion function returned nothing');
      return result;
    } catch (error) {
      // Pruning then leaves the fields that both versions have in common.
      if (partial) return part;
      throw error;
    }
  };
  const result = { spec: call(direction.spec, spec ?? {}), status: status && call(direction.status, status) };
  const body = pruned(result, crdSchemaOf(direction.to)) as Body;
  if (spec === undefined && isRecord(body.spec) && Object.keys(body.spec).length === 0) delete body.spec;
  return body;
}
