// Label and field selectors: the forms that authors write, their text in a request, and what labels they match.
import { ReconcileError } from './errors.ts';
import { isRecord } from './object.ts';

/** Kubernetes' own form, as users write it in a spec. */
export interface LabelSelector {
  matchLabels?: Readonly<Record<string, string>> | undefined;
  matchExpressions?: readonly { key: string; operator: string; values?: readonly string[] | undefined }[] | undefined;
}

/** In the short form, each label must have its value. `true` asks only that it exists, and `false` that it does not. */
export type Labels = Readonly<Record<string, string | boolean>> | LabelSelector;

/** Each field must have its value, or none of those in `not`. Every kind has its own few fields that can be selected by. */
export type Fields = Readonly<Record<string, string | { not: string | readonly string[] }>>;

export interface Selector {
  labels?: Labels | undefined;
  fields?: Fields | undefined;
}

export type Requirement =
  | { key: string; operator: 'In' | 'NotIn'; values: string[] }
  | { key: string; operator: 'Exists' | 'DoesNotExist' };

export interface FieldTerm {
  field: string;
  operator: '=' | '!=';
  value: string;
}

/** A selector that has been checked. An object must meet every part of it. */
export interface ParsedSelector {
  readonly requirements: readonly Requirement[];
  readonly fieldTerms: readonly FieldTerm[];
}

const KEY = /^[\w./-]+$/;
const VALUE = /^[\w.-]*$/;
const FIELD = /^[^\s,=!\\]+$/;

export function parseSelector({ labels, fields }: Selector): ParsedSelector {
  return { requirements: requirementsOf(labels), fieldTerms: Object.entries(fields ?? {}).flatMap(fieldTermsOf) };
}

/** Selects what both do. */
export function intersect(one: ParsedSelector, other: ParsedSelector | undefined): ParsedSelector {
  if (!other) return one;
  return {
    requirements: [...one.requirements, ...other.requirements],
    fieldTerms: [...one.fieldTerms, ...other.fieldTerms],
  };
}

export function queryOf({ requirements, fieldTerms }: ParsedSelector): Record<`${'label' | 'field'}Selector`, string> {
  return {
    labelSelector: requirements.map(labelTermOf).join(','),
    fieldSelector: fieldTerms.map(fieldTextOf).join(','),
  };
}

/** Empty for a selector that selects everything. Two with the same text select the same. */
export function textOf({ requirements, fieldTerms }: ParsedSelector): string {
  return [requirements.map(labelTermOf), fieldTerms.map(fieldTextOf)]
    .map((terms) => terms.toSorted().join(','))
    .join(';')
    .replace(/;$/, '');
}

export function matchesLabels(requirements: readonly Requirement[], labels: Record<string, string> = {}): boolean {
  return requirements.every((requirement) => {
    const { key, operator } = requirement;
    const has = Object.hasOwn(labels, key) && (!('values' in requirement) || requirement.values.includes(labels[key]!));
    return has === (operator === 'In' || operator === 'Exists');
  });
}

/** Selectors often come from a spec. One that is malformed is refused, as passing over a part of it would select more. */
export function requirementsOf(labels: Labels | undefined): Requirement[] {
  if (!isRecord(labels ?? {})) throw invalid('A label selector must be an object');
  return Object.entries(labels ?? {})
    .flatMap(([key, value]: [string, unknown]): unknown[] => {
      if (typeof value === 'string') return [{ key, operator: 'In', values: [value] }];
      if (typeof value === 'boolean') return [{ key, operator: value ? 'Exists' : 'DoesNotExist' }];
      if (key === 'matchExpressions' && Array.isArray(value ?? [])) return (value as unknown[] | undefined) ?? [];
      if (key === 'matchLabels' && isRecord(value ?? {}))
        return Object.entries(value ?? {}).map(([label, text]) => ({ key: label, operator: 'In', values: [text] }));
      throw invalid(`The selector gives no text for the label ${JSON.stringify(key)}`);
    })
    .map(checked);
}

function checked(expression: unknown): Requirement {
  const { key, operator, values: given } = isRecord(expression) ? expression : {};
  const values = given ?? [];
  if (typeof key !== 'string' || !KEY.test(key)) throw invalid(`${JSON.stringify(key)} is not a valid label`);
  if (!Array.isArray(values)) throw invalid(`The values for the label ${key} must be a list`);
  for (const value of values) {
    if (typeof value !== 'string' || !VALUE.test(value))
      throw invalid(`${JSON.stringify(`${key}=${value}`)} is not a valid label`);
  }
  if (operator === 'In' || operator === 'NotIn') {
    if (values.length === 0) throw invalid(`${operator} needs at least one value for the label ${key}`);
    return { key, operator, values: [...(values as string[])] };
  }
  if (operator !== 'Exists' && operator !== 'DoesNotExist')
    throw invalid(`${JSON.stringify(operator)} is not an operator. Use In, NotIn, Exists or DoesNotExist`);
  if (values.length > 0) throw invalid(`${operator} takes no values for the label ${key}`);
  return { key, operator };
}

function labelTermOf(requirement: Requirement): string {
  const { key, operator } = requirement;
  if (!('values' in requirement)) return operator === 'Exists' ? key : `!${key}`;
  const { values } = requirement;
  if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values[0]}`;
  return `${key} ${operator.toLowerCase()} (${[...new Set(values)].toSorted().join(',')})`;
}

function fieldTermsOf([field, wanted]: [string, Fields[string]]): FieldTerm[] {
  if (!FIELD.test(field)) throw invalid(`${JSON.stringify(field)} is not a valid field`);
  const [operator, values]: [FieldTerm['operator'], unknown[]] = isRecord(wanted)
    ? ['!=', [wanted.not].flat()]
    : ['=', [wanted]];
  return values.map((value) => {
    if (typeof value !== 'string') throw invalid(`The selector gives no text for the field ${field}`);
    return { field, operator, value };
  });
}

function fieldTextOf({ field, operator, value }: FieldTerm): string {
  return `${field}${operator}${value.replaceAll(/[\\,=]/g, '\\$&')}`;
}

function invalid(message: string): ReconcileError {
  return new ReconcileError({ reason: 'InvalidName', message, permanent: true });
}
