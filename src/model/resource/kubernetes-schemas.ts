import { z } from 'zod';
import type { Wire } from './wire.ts';
import { definitions, type Models } from './kubernetes-schemas.generated.ts';

type Both<Value> = z.ZodType<Value, Value>;
type Shape<Fields> = {
  [Field in keyof Fields]-?: undefined extends Fields[Field]
    ? z.ZodOptional<Both<NonNullable<Fields[Field]>>>
    : Both<Fields[Field]>;
};

/** They have the types of the built-in kinds' fields, so what a spec embeds can be applied as it is. */
export type KubernetesSchemas = { readonly [Name in keyof Models]: z.ZodObject<Shape<Wire<Models[Name]>>> } & {
  /** An amount such as `500m`, `2Gi` or `4`. A handler always gets text, as it does from a built-in kind. */
  readonly Quantity: z.ZodType<string, string | number>;
  /** A number or a text, such as a port's number or name. */
  readonly IntOrString: Both<string | number>;
};

const QUANTITY = /^[+-]?(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$/;

// The OpenAPI document does not have the grammar of these two.
const scalars = {
  Quantity: () =>
    z.union([z.int(), z.string().regex(QUANTITY, 'must be a quantity, such as 500m or 2Gi')]).transform(String),
  IntOrString: () => z.union([z.int32(), z.string()]),
};

const built: Record<string, z.ZodType | undefined> = Object.create(null);

/** Kubernetes' own types as zod schemas, to embed in a spec. Each is built when it is first used. */
export const schemas: KubernetesSchemas = new Proxy({} as KubernetesSchemas, {
  get: (_target, name: keyof KubernetesSchemas) =>
    (built[name] ??= { ...scalars, ...definitions(schemas as never) }[name]?.()),
});
