import { isRecord } from 'evenkeel';

type Item = Record<string, unknown>;

/** RFC 7386: objects merge, `null` removes, and anything else replaces. */
export function mergePatch(object: unknown, patch: unknown): unknown {
  return isRecord(patch) ? mergeFields(object, patch, mergePatch) : patch;
}

/** The lists that merge item by item in the kinds that can be patched, each with its merge key. */
const MERGE_KEYS = new Map([
  ['containers', 'name'],
  ['initContainers', 'name'],
  ['env', 'name'],
  ['volumes', 'name'],
  ['imagePullSecrets', 'name'],
  ['resourceClaims', 'name'],
  ['schedulingGates', 'name'],
  ['webhooks', 'name'],
  ['matchConditions', 'name'],
  ['volumeMounts', 'mountPath'],
  ['volumeDevices', 'devicePath'],
  ['hostAliases', 'ip'],
  ['topologySpreadConstraints', 'topologyKey'],
]);

/** Kubernetes' strategic merge patch, with its `$patch` and `$retainKeys` directives. */
export function strategicPatch(object: unknown, patch: unknown, field = '', parent = ''): unknown {
  if (Array.isArray(patch)) {
    const key = field === 'ports' ? (parent === 'spec' ? 'port' : 'containerPort') : MERGE_KEYS.get(field);
    return key ? mergeItems(Array.isArray(object) ? object : [], patch, key, field) : patch;
  }
  if (!isRecord(patch)) return patch;

  const { $patch, $retainKeys, ...rest } = patch;
  if ($patch === 'delete') return {};
  if ($patch !== undefined && $patch !== 'replace') throw new Error('$patch must be delete or replace');
  // `kubectl diff` adds `$setElementOrder` beside each list. It is ignored, as the patch's own list gives the order.
  const fields = Object.entries(rest).filter(([name]) => !name.startsWith('$setElementOrder/'));
  const merged = mergeFields($patch ? {} : object, Object.fromEntries(fields), (old, value, name) =>
    strategicPatch(old, value, name, field),
  );
  if (!Array.isArray($retainKeys)) return merged;
  return Object.fromEntries(Object.entries(merged).filter(([name]) => $retainKeys.includes(name)));
}

function mergeFields(
  object: unknown,
  patch: Item,
  merge: (old: unknown, value: unknown, name: string) => unknown,
): Item {
  const merged = new Map(Object.entries(isRecord(object) ? object : {}));
  for (const [name, value] of Object.entries(patch)) {
    if (value === null) merged.delete(name);
    else merged.set(name, merge(merged.get(name), value, name));
  }
  return Object.fromEntries(merged);
}

function mergeItems(items: Item[], patches: unknown[], key: string, field: string): Item[] {
  const replaces = (patch: unknown): boolean => isRecord(patch) && patch.$patch === 'replace';
  const untouched = new Map(patches.some(replaces) ? [] : items.map((item) => [item[key], item]));
  const places = new Map([...untouched.keys()].map((id, place) => [id, place]));
  const patched = new Map<unknown, Item>();
  for (const patch of patches) {
    if (replaces(patch)) continue;
    if (!isRecord(patch) || patch[key] === undefined) throw new Error(`each item of ${field} needs its ${key}`);
    const id = patch[key];
    if (patch.$patch !== 'delete') {
      patched.set(id, strategicPatch(patched.get(id) ?? untouched.get(id), patch, field) as Item);
    }
    untouched.delete(id);
  }

  // This is the order that Kubernetes uses: patched items come in the patch's order, each after the unpatched items
  // that preceded it.
  const merged: Item[] = [];
  for (const [id, item] of patched) {
    for (const [other, earlier] of untouched) {
      if (places.get(other)! > (places.get(id) ?? -1)) break;
      merged.push(earlier);
      untouched.delete(other);
    }
    merged.push(item);
  }
  return [...merged, ...untouched.values()];
}
