import { z } from 'zod';
import { describeIssues, SetupError } from '../errors.ts';
import type { BodyOf, InputOf, Kind } from '../kind.ts';
import { isResource, type Resource } from '../resource.ts';

type SpecOf<R extends Kind> = InputOf<R> extends { spec: infer Spec } ? Spec : never;
type StatusOf<R extends Kind> = BodyOf<R> extends { status?: infer Status } ? Status : never;

/** Two pure functions. Each throws if the other version has no way to say what it was given. */
export interface Converters<Older, Current> {
  toCurrent(this: void, older: Older): Current;
  fromCurrent(this: void, current: Current): Older;
}

/** An older version of a resource. Its two functions convert the spec. */
export interface OlderVersion<
  Older extends Resource = Resource,
  Current extends Resource = Resource,
> extends NoInferred<Older, Current> {
  resource: Older;
  /** Clients of this version get a warning: this text, or Kubernetes' own. */
  deprecated?: boolean | string;
  /** With `false`, no client can use this version, while objects that are stored in it still convert. */
  served?: boolean;
}

interface NoInferred<Older extends Resource, Current extends Resource> extends Converters<
  NoInfer<SpecOf<Older>>,
  NoInfer<SpecOf<Current>>
> {
  /** Without these, the status keeps its shape. */
  status?: Converters<NoInfer<StatusOf<Older>>, NoInfer<StatusOf<Current>>>;
}

export interface Conversion {
  /** The current version alone. */
  readonly current: Resource;
  readonly older: readonly OlderVersion[];
  readonly storage: string;
}

/** A resource with older versions. Its `versions` start with the one for storage, which the engine's requests use. */
export type Versioned = Resource & { readonly conversion: Conversion };

const convert = z.custom((value) => typeof value === 'function', 'expected a function');
const converters = { toCurrent: convert, fromCurrent: convert };
const optionsSchema = z.strictObject({
  older: z
    .array(
      z.strictObject({
        resource: z.custom<Kind>((value) => isResource(Object(value) as Kind), 'expected the result of defineResource'),
        ...converters,
        status: z.strictObject(converters).optional(),
        // The API server takes no longer warning, and none with a line break.
        deprecated: z.union([z.boolean(), z.string().regex(/^\P{C}{1,256}$/u)]).optional(),
        served: z.boolean().optional(),
      }),
    )
    .min(1),
  storage: z.string().optional(),
});

/**
 * Gives a resource older versions, which clients can go on using. Handlers and hooks see only the current one.
 *
 *     const Widget = withOlderVersions(WidgetV2, { older: [{ resource: WidgetV1, toCurrent, fromCurrent }] });
 */
export function withOlderVersions<Current extends Resource, const Older extends readonly Resource[]>(
  current: Current,
  options: {
    older: { [Index in keyof Older]: OlderVersion<Older[Index], NoInfer<Current>> };
    /** The version that objects are stored in. Default: the older one, if there is only one. */
    storage?: string;
  },
): Current {
  const refusal = (problem: string): SetupError => new SetupError(`${current.kind}: ${problem}.`);
  const parsed = optionsSchema.safeParse(options);
  if (!parsed.success) throw refusal(describeIssues(parsed.error));
  const older = options.older as readonly OlderVersion[];
  const resources = [current, ...older.map(({ resource }) => resource)];
  if (resources.some(isVersioned)) throw refusal('list all older versions in one call of withOlderVersions');
  for (const field of ['id', 'plural', 'scope'] as const) {
    const stray = resources.find((resource) => resource[field] !== current[field]);
    if (stray) throw refusal(`all versions need one ${field}, and there are ${current[field]} and ${stray[field]}`);
  }
  const names = resources.flatMap(({ versions }) => versions);
  const twin = names.find((name, index) => names.indexOf(name) !== index);
  if (twin) throw refusal(`the version ${twin} is defined twice`);
  const storage = options.storage ?? (older.length === 1 ? older[0]!.resource.versions[0] : undefined);
  if (!storage || !names.includes(storage)) throw refusal(`"storage" must be one of ${names.join(', ')}`);
  if (older.some(({ resource, served }) => served === false && resource.versions.includes(storage))) {
    throw refusal(`objects are stored in ${storage}, so it must be served. Name another version in "storage"`);
  }

  const olderApiVersions: unknown[] = older.flatMap(({ resource }) => apiVersionsOf(resource));
  // The client leaves an object that it cannot convert as it is. No handler may take that for the current version.
  const apiVersion = z
    .unknown()
    .refine((given) => !olderApiVersions.includes(given), 'it cannot be converted, and "evenkeel plan" says why')
    .optional();
  return {
    ...current,
    versions: [...new Set([storage, ...names])],
    schema: (current.schema as z.ZodObject).safeExtend({ apiVersion }),
    conversion: { current, older, storage } satisfies Conversion,
  };
}

export function isVersioned(kind: Kind): kind is Versioned {
  return 'conversion' in kind;
}

export function apiVersionsOf({ group, versions }: Kind): string[] {
  return versions.map((version) => `${group}/${version}`);
}

/** The older version of this `apiVersion`, or `undefined` for any other. */
export function olderVersionOf({ conversion }: Versioned, apiVersion: string): OlderVersion | undefined {
  return conversion.older.find(({ resource }) => apiVersionsOf(resource).includes(apiVersion));
}

/** The definition of one version alone. */
export function definitionOf(resource: Versioned, apiVersion: string): Resource {
  return olderVersionOf(resource, apiVersion)?.resource ?? resource.conversion.current;
}
