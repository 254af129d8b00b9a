// The subset of OpenAPI that a CRD holds.

export interface JsonSchema {
  type?: string;
  pattern?: string;
  nullable?: boolean;
  required?: string[];
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | boolean;
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  allOf?: JsonSchema[];
  enum?: unknown[];
  [keyword: string]: unknown;
}

export const PRESERVE = 'x-kubernetes-preserve-unknown-fields';
export const INT_OR_STRING = 'x-kubernetes-int-or-string';

/** A field that no CRD can hold. `structuralSchema` adds the kind's name. */
export class Inexpressible extends Error {
  constructor(path: string, problem: string) {
    super(`${path} cannot be expressed in a CRD: ${problem}.`);
  }
}

export function pathTo(parent: string, field: string): string {
  return parent ? `${parent}.${field}` : field;
}

/** The schema of a list's items or of a record's values. */
export function elementOf({ items, additionalProperties: values }: JsonSchema): JsonSchema | undefined {
  return items ?? (typeof values === 'object' ? values : undefined);
}

/** Whether every stored object that has the parent has a value in this field. */
export function isAlwaysSet({ properties, required }: JsonSchema, field: string): boolean {
  const node = properties?.[field];
  return node !== undefined && !node.nullable && (node.default !== undefined || Boolean(required?.includes(field)));
}
