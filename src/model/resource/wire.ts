import { defineKind, type Kind, type Scope } from './kind.ts';

type WireName<Field> = Field extends `_${infer Name}` ? Name : Field;

/** client-node's models differ from the wire: times are `Date`s, and words such as `default` have an underscore. */
export type Wire<Model> = Model extends Date
  ? string
  : Model extends readonly (infer Item)[]
    ? Wire<Item>[]
    : Model extends object
      ? { [Field in keyof Model as WireName<Field>]: Wire<Model[Field]> }
      : Model;

/** One of Kubernetes' own kinds, typed by client-node's model of it. */
export type BuiltIn<Name extends string, Model> = Kind<Name, Omit<Wire<Model>, 'apiVersion' | 'kind' | 'metadata'>>;

/** Every process defines them all as it starts. With the plural given, that is one small object for each. */
export function builtIn<const Name extends string, Body>(
  apiVersion: string,
  kind: Name,
  plural: string,
  scope?: Scope,
): Kind<Name, Body> {
  return defineKind<Name, Body>({ apiVersion, kind, plural, scope });
}
