// The three forms of the values: the file with their defaults, their schema, and the references that templates use.
import { z } from 'zod';
import { toYaml } from '../../../toolkit/yaml.ts';
import { deferred } from '../deferred.ts';
import { type Values, VALUES } from '../values.ts';

export function deferredValues(): Values {
  const within = (schema: z.ZodType, path: string): unknown => {
    const fields = fieldsOf(schema)?.map(([key, field]) => [key, within(field, `${path}.${key}`)]);
    return fields ? Object.fromEntries(fields) : deferred(path);
  };
  return within(VALUES, '$.Values') as Values;
}

export async function valuesFile(values: object, schema: z.ZodType = VALUES): Promise<string> {
  const fields = fieldsOf(schema)!.map(async ([key, field]) => {
    const value = (values as Record<string, object>)[key]!;
    // Empty lines stay as they are, since one may be part of a text.
    const text = fieldsOf(field)
      ? `${key}:\n${(await valuesFile(value, field)).replaceAll(/(?<=^|\n)(?=[^\n])/g, '  ')}`
      : await toYaml([{ [key]: value }]);
    return field.description ? `# ${field.description}\n${text}` : text;
  });
  return (await Promise.all(fields)).join('');
}

export function valuesSchema(): string {
  // A chart that has this one as a dependency passes these down.
  const schema = VALUES.extend({ global: z.looseObject({}).optional(), enabled: z.boolean().optional() });
  return `${JSON.stringify(z.toJSONSchema(schema, { target: 'draft-7', io: 'input' }), undefined, 2)}\n`;
}

/** `undefined` unless the schema is a group of values. */
function fieldsOf(schema: z.ZodType): [string, z.ZodType][] | undefined {
  const inner = schema instanceof z.ZodPrefault ? schema.unwrap() : schema;
  return inner instanceof z.ZodObject ? Object.entries(inner.shape) : undefined;
}
