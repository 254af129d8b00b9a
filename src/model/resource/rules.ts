// Rules that the API server itself checks, in the Common Expression Language (CEL).
import type { z } from 'zod';

export const RULES = 'x-kubernetes-validations';
/** Marks a field until its place in the CRD is known, which decides the rules that it needs. */
export const IMMUTABLE = 'x-immutable';
export const IMMUTABLE_MESSAGE = 'is immutable';

/** As in a CRD's `x-kubernetes-validations`. */
export interface CelRule {
  /** True for a valid value. `self` is the value, and `oldSelf` what it was before an update. */
  rule: string;
  message?: string;
  /** A CEL expression that gives the message. */
  messageExpression?: string;
  reason?: 'FieldValueInvalid' | 'FieldValueForbidden' | 'FieldValueRequired' | 'FieldValueDuplicate';
  /** The field that a failure names, from this one, such as `.replicas`. */
  fieldPath?: string;
  /** Checks a rule with `oldSelf` even when there is no old value. `oldSelf` is then a CEL optional. */
  optionalOldSelf?: boolean;
}

export interface ImmutableOptions {
  /** Default: "is immutable". */
  message?: string;
  /** Lets an update set the field for the first time. It is always so in a status, which starts empty. */
  onceSet?: boolean;
}

/** Adds CEL rules to those that the schema has. */
export function withRules<Schema extends z.ZodType>(schema: Schema, ...rules: CelRule[]): Schema {
  return schema.meta({ [RULES]: [...((schema.meta()?.[RULES] ?? []) as CelRule[]), ...rules] });
}

/** A field that no update can change, add or remove. */
export function immutable<Schema extends z.ZodType>(schema: Schema, options: ImmutableOptions = {}): Schema {
  return schema.meta({ [IMMUTABLE]: options });
}
