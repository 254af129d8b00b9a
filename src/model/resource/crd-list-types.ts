import { Inexpressible, isAlwaysSet, type JsonSchema } from './json-schema.ts';
import { LIST_MAP_KEYS, LIST_TYPE, MAP_TYPE } from './list-types.ts';

/** Refuses the list and map types that the API server would. */
export function withCheckedListType(node: JsonSchema, path: string): JsonSchema {
  const refuse = (problem: string): never => {
    throw new Inexpressible(path, problem);
  };
  const { items, [LIST_TYPE]: listType } = node;
  if (node[MAP_TYPE] && node.type !== 'object') refuse('only an object or a record has a map type');
  if (listType && !items) refuse('only an array has a list type');
  if (!items || !listType || listType === 'atomic') return node;
  if (items.nullable) refuse('the items of a listMap or listSet cannot be null, or of any type');
  if (listType === 'set') {
    // A set compares whole items, and the API server wants each to say so.
    if (items.type === 'object') return { ...node, items: { ...items, [MAP_TYPE]: 'atomic' } };
    return items.type === 'array' ? { ...node, items: atomicList(items) } : node;
  }
  const keys = (node[LIST_MAP_KEYS] ?? []) as string[];
  if (keys.length === 0 || new Set(keys).size < keys.length) refuse('a listMap needs keys, and each only once');
  for (const key of keys) {
    if (!isAlwaysSet(items, key) || /object|array/.test(items.properties![key]!.type ?? '')) {
      refuse(
        `its key "${key}" must be a string, number or boolean that is required or has a default, and is never null`,
      );
    }
  }
  return node;
}

function atomicList({ [LIST_TYPE]: _type, [LIST_MAP_KEYS]: _keys, ...list }: JsonSchema): JsonSchema {
  return list;
}
