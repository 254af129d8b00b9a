// How a schema's output lies beside its input. Only where each part stays in its place can the two be laid over each other.
import type { z } from 'zod';

type Schema = z.core.$ZodType;

export interface Shape {
  /** A transform may have moved, renamed or dropped parts. */
  isRearranged: boolean;
  /** Set if the value goes through two schemas. */
  pipe?: z.core.$ZodPipeDef;
  /** The schema of a field or item, where the schema names one. */
  partAt: (step: string | number) => Schema | undefined;
}

const UNKNOWN: Shape = { isRearranged: false, partAt: () => undefined };

/** For one value that the schema accepts, which is an object or a list. */
export function shapeOf(schema: Schema | undefined, value: unknown): Shape {
  if (!schema) return UNKNOWN;
  const { def } = (schema as z.core.$ZodTypes)._zod;
  const replaced: Shape = { isRearranged: true, partAt: () => schema };
  const accepts = (option: Schema): boolean => (option as z.ZodType).safeParse(value).success;
  const isRearranged = def.checks?.some((check) => check._zod.def.check === 'overwrite') ?? false;
  switch (def.type) {
    case 'object':
      return { isRearranged, partAt: (field) => (Object.hasOwn(def.shape, field) ? def.shape[field] : def.catchall) };
    case 'array':
      return { isRearranged, partAt: () => def.element };
    case 'record':
      return { isRearranged, partAt: () => def.valueType };
    case 'pipe':
      return { ...replaced, pipe: def };
    case 'transform':
      return replaced;
    case 'catch':
      return accepts(def.innerType) ? shapeOf(def.innerType, value) : replaced;
    case 'union':
      return shapeOf(def.options.find(accepts), value);
    case 'lazy':
      return shapeOf(def.getter(), value);
    default:
      return 'innerType' in def ? shapeOf(def.innerType, value) : UNKNOWN;
  }
}
