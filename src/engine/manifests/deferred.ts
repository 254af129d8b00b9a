// An install is described once, for both the YAML and the chart. For the YAML, every value is known. In a chart, some are
// known only when Helm renders it: those are **deferred**, and stand in the objects as Go template expressions.
//
// A deferred value is a marked string that poses as the value's type. It may be stored in a field, or put into a template
// literal. Everything else must go through these functions, which act at once on a known value, and otherwise leave a
// node for `helm/template.ts` to print. A plain `if` would take every deferred value for true.

/** No flag, name or variable can hold this character. */
export const MARK = '\0';
/** Starts the expression of a list whose items take its place: in a list one by one, and in text with commas. */
export const SPREAD = '...';

/** The keys of the nodes. */
export const NODE = { value: `${MARK}value`, items: `${MARK}items`, entries: `${MARK}entries` } as const;

/** `action` is an `if` or a `range`. */
export interface Block<T> {
  action: string;
  body: T;
  otherwise?: T | undefined;
}

export function deferred<T = string>(expression: string): T {
  return `${MARK}${expression}${MARK}` as T;
}

export function isDeferred(value: unknown): boolean {
  return typeof value === 'string' && value.includes(MARK);
}

/** The Go template expression for a deferred value, or for text with some in it. */
export function expressionOf(value: unknown): string {
  if (!isDeferred(value)) return JSON.stringify(value);
  const parts = (value as string).split(MARK).flatMap((part, index) => {
    if (index % 2 === 0) return part ? [JSON.stringify(part)] : [];
    return [part.startsWith(SPREAD) ? `(join "," ${part.slice(SPREAD.length)})` : part];
  });
  return parts.length === 1 ? parts[0]! : `(print ${parts.join(' ')})`;
}

/** Calls a template function when Helm renders the chart. */
export function call<T = string>(name: string, ...args: unknown[]): T {
  return deferred(`(${[name, ...args.map(expressionOf)].join(' ')})`);
}

/** As in a template, an empty list or map counts as false. */
function isSet(value: unknown): boolean {
  return typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value);
}

export function not(condition: unknown): boolean {
  return isDeferred(condition) ? call('not', condition) : !isSet(condition);
}

export function all(...conditions: unknown[]): boolean {
  if (conditions.some((each) => !isDeferred(each) && !isSet(each))) return false;
  const open = conditions.filter(isDeferred);
  return open.length > 1 ? call('and', ...open) : ((open[0] ?? true) as boolean);
}

export function is<T extends string>(value: T, wanted: T): boolean {
  return isDeferred(value) ? call('eq', value, wanted) : value === wanted;
}

export function includes(list: readonly string[], item: string): boolean {
  return isDeferred(list) ? call('has', item, list) : list.includes(item);
}

export function entry(map: Readonly<Record<string, unknown>>, key: string): unknown {
  return isDeferred(map) ? call('index', call('default', call('dict'), map), key) : map[key];
}

/** The value of a field. Without `otherwise`, the field is left out. */
export function when<T>(condition: unknown, value: T, otherwise?: T): T {
  if (!isDeferred(condition)) return (isSet(condition) ? value : otherwise) as T;
  return { [NODE.value]: { action: `if ${expressionOf(condition)}`, body: value, otherwise } } as T;
}

export function ifSet<T>(value: T): T {
  return when(value, value);
}

/** Text that can go into other text. */
export function textIf(condition: unknown, text: string, otherwise = ''): string {
  if (isDeferred(condition)) return call('ternary', otherwise, text, call('empty', condition));
  return isSet(condition) ? text : otherwise;
}

/** Items to spread into a list. */
export function itemsIf<T>(condition: unknown, items: T[], otherwise: T[] = []): T[] {
  if (!isDeferred(condition)) return isSet(condition) ? items : otherwise;
  return block(`if ${expressionOf(condition)}`, items, otherwise);
}

/** What to spread into a list. */
export function itemsOf<T>(list: readonly T[]): T[] {
  return isDeferred(list) ? [deferred(SPREAD + expressionOf(list))] : [...list];
}

/** What to spread into a map. */
export function entriesOf<T>(map: Readonly<Record<string, T>>): Record<string, T> {
  return isDeferred(map) ? { [NODE.entries]: map as T } : map;
}

export function flatMapItems<T>(list: readonly string[], build: (item: string) => T[]): T[] {
  if (!isDeferred(list)) return list.flatMap((item) => build(item));
  return block(`range $item := ${expressionOf(list)}`, build(deferred('$item')));
}

/** A number or a boolean reaches `build` as text. */
export function flatMapEntries<T>(
  map: Readonly<Record<string, string | number | boolean>>,
  build: (key: string, text: string) => T[],
): T[] {
  if (!isDeferred(map)) return Object.entries(map).flatMap(([key, value]) => build(key, String(value)));
  // `toString` would write a million as 1e+06.
  const text = deferred('(ternary $value (toJson $value) (kindIs "string" $value))');
  return block(`range $key, $value := ${expressionOf(map)}`, build(deferred('$key'), text));
}

function block<T>(action: string, body: T[], otherwise: T[] = []): T[] {
  return body.length + otherwise.length === 0 ? [] : [{ [NODE.items]: { action, body, otherwise } } as T];
}
