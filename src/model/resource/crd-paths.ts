// The options of a CRD that name fields of its schema.
import { storeSpecAlways } from './crd-default.ts';
import { SetupError } from './errors.ts';
import { elementOf, isAlwaysSet, type JsonSchema } from './json-schema.ts';
import type { CrdOptions, ScaleOptions } from './resource.ts';

const MAX_SELECTABLE_FIELDS = 8;

/** Refuses a path that the API server would, or that would never hold a value. It may give `root` a default spec. */
export function checkPaths(root: JsonSchema, { scale, selectableFields = [] }: CrdOptions, kind: string): void {
  const expectField = (option: string, path: string | undefined, parent: string, type: string): void => {
    const [, ...steps] = path?.split('.') ?? [];
    const field = steps.reduce<JsonSchema | undefined>(fieldOf, root);
    if (new RegExp(`^\\.(${parent})\\.`).test(path ?? '') && type.split('|').includes(field?.type ?? '')) return;
    const [wanted, within] = [type, parent].map((choices) => choices.replaceAll('|', ' or '));
    throw new SetupError(`${kind}: ${option} is "${path}", which is no field of type ${wanted} in .${within}.`);
  };
  for (const path of selectableFields) expectField('selectableFields', path, 'spec|status', 'string|integer|boolean');
  if (selectableFields.length > Math.min(new Set(selectableFields).size, MAX_SELECTABLE_FIELDS)) {
    throw new SetupError(`${kind}: selectableFields takes at most ${MAX_SELECTABLE_FIELDS} fields, each once.`);
  }
  if (!scale) return;
  const { specReplicasPath, statusReplicasPath, labelSelectorPath } = scale;
  expectField('scale.specReplicasPath', specReplicasPath, 'spec', 'integer');
  expectField('scale.statusReplicasPath', statusReplicasPath, 'status', 'integer');
  if (labelSelectorPath !== undefined)
    expectField('scale.labelSelectorPath', labelSelectorPath, 'spec|status', 'string');
  storeSpecAlways(root);
  requireReplicas(root, scale, kind);
}

function fieldOf(node: JsonSchema | undefined, name: string): JsonSchema | undefined {
  return node?.type === 'object' ? (node.properties?.[name] ?? elementOf(node)) : undefined;
}

/** The API server fails a read of the scale of an object that has no replicas in its spec. */
function requireReplicas(root: JsonSchema, { specReplicasPath }: ScaleOptions, kind: string): void {
  let node = root;
  for (const step of specReplicasPath.split('.').slice(1)) {
    if (!isAlwaysSet(node, step)) {
      throw new SetupError(
        `${kind}: an object without ${specReplicasPath} cannot be scaled. Make "${step}" required, or give it a default.`,
      );
    }
    node = node.properties![step]!;
  }
}
