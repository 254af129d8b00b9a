// openstack-operator's CRD requires fields that its own samples leave out. They apply only because its webhook sends
// each object through Go structs, which adds a zero value for every such field. This does the same from the schema.
import { isRecord } from 'evenkeel';

export interface Schema {
  type?: string;
  default?: unknown;
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: unknown;
  items?: unknown;
}

/** Gives each object within `value` the required properties that it lacks and that have no default, as empty values. */
export function fillRequired(value: unknown, schema: Schema | undefined): void {
  if (!schema) return;
  const { required = [], properties = {}, additionalProperties, items } = schema;
  if (Array.isArray(value) && isRecord(items)) for (const item of value) fillRequired(item, items);
  if (!isRecord(value)) return;

  for (const name of required) {
    const property = properties[name];
    if (property && property.default === undefined) value[name] ??= emptyValueOf(property);
  }
  const otherwise = isRecord(additionalProperties) ? additionalProperties : undefined;
  for (const [name, field] of Object.entries(value)) {
    fillRequired(field, Object.hasOwn(properties, name) ? properties[name] : otherwise);
  }
}

function emptyValueOf({ type }: Schema): unknown {
  switch (type) {
    case 'string':
      return '';
    case 'boolean':
      return false;
    case 'object':
      return {};
    case 'array':
      return [];
    default:
      return 0;
  }
}
