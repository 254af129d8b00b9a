import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Deployment, isRecord, type Manifest, messageOf, parseJson, toJson } from 'evenkeel';
import { invalidSpec } from '../blocked.ts';
import { describe, type Desired } from '../desired/object.ts';
import { API_SERVER, CONTROLLER, UPLOAD_PROXY } from '../desired/workloads.ts';
import type { CdiSpec, Patch } from '../resource.ts';
import { jsonPatch } from './json-patch.ts';
import { mergePatch, strategicPatch } from './merge.ts';

type Customizations = NonNullable<CdiSpec['customizeComponents']>;

interface Edit extends Pick<Patch, 'resourceType' | 'resourceName'> {
  /** The path of the spec field that asks for this edit. */
  field: string;
  apply(object: unknown): unknown;
}

const HASH_ANNOTATION = 'cdi.kubevirt.io/customizer-identifier';

/**
 * Returns a function that applies the patches to an object in the listed order, and then the flags. Both functions
 * throw `InvalidSpec`.
 */
export function customize(customizations: Customizations = {}): (object: Desired) => Desired {
  const edits = [...(customizations.patches ?? []).map(patchEdit), ...flagEdits(customizations.flags)];
  const annotations = { [HASH_ANNOTATION]: hash('sha1', toJson(customizations)) };

  return (object) => {
    const { kind, manifest } = object;
    const chosen = edits.filter(
      ({ resourceType, resourceName }) =>
        matches(resourceType, kind.kind) && matches(resourceName, manifest.metadata.name),
    );
    if (chosen.length === 0) return object;

    // The copy goes through JSON, so that a patch sees no `undefined`, and no value that two places share.
    let patched: unknown = parseJson(toJson({ apiVersion: kind.apiVersion, kind: kind.kind, ...manifest }));
    const identity = structuredClone(identityOf(object, patched));
    for (const edit of chosen) {
      try {
        patched = edit.apply(patched);
      } catch (error) {
        throw invalidSpec(edit.field, `it does not fit ${describe(object)}: ${messageOf(error)}`);
      }
      if (!isDeepStrictEqual(identityOf(object, patched), identity)) {
        throw invalidSpec(edit.field, `it changes the kind, name, namespace or selector of ${describe(object)}`);
      }
    }
    return { kind, manifest: mergePatch(patched, { metadata: { annotations } }) as Manifest };
  };
}

function patchEdit({ type, patch: text, ...target }: Patch, index: number): Edit {
  const field = `spec.customizeComponents.patches[${index}]`;
  let patch: unknown;
  try {
    patch = parseJson(text);
  } catch (error) {
    throw invalidSpec(field, `the patch is not JSON: ${messageOf(error)}`);
  }
  if (type === 'json') {
    if (!Array.isArray(patch)) throw invalidSpec(field, 'a json patch is a list of operations');
    return { ...target, field, apply: (object) => jsonPatch(object, patch) };
  }
  if (type !== 'merge' && type !== 'strategic') {
    throw invalidSpec(field, `the type is "${type}", and must be json, merge or strategic`);
  }
  if (!isRecord(patch)) throw invalidSpec(field, `a ${type} patch is an object`);
  const merge = type === 'merge' ? mergePatch : strategicPatch;
  return { ...target, field, apply: (object) => merge(object, structuredClone(patch)) };
}

function flagEdits(flags: Customizations['flags'] = {}): Edit[] {
  const deployments = { api: API_SERVER, controller: CONTROLLER, uploadProxy: UPLOAD_PROXY };
  return Object.entries(deployments).flatMap(([component, name]) => {
    const given = flags[component as keyof typeof deployments] ?? {};
    // Sorted, since a new order would restart the pods.
    const args = Object.keys(given)
      .toSorted()
      .flatMap((flag) => [`-${flag.toLowerCase()}`, ...(given[flag] ? [given[flag]] : [])]);
    if (args.length === 0) return [];
    return {
      resourceType: Deployment.kind,
      resourceName: name,
      field: `spec.customizeComponents.flags.${component}`,
      apply: (object: unknown) =>
        strategicPatch(object, { spec: { template: { spec: { containers: [{ name, args }] } } } }),
    };
  });
}

function matches(pattern: string, value: string): boolean {
  return pattern === '*' || pattern.toLowerCase() === value.toLowerCase();
}

/**
 * The fields that a patch may not change. A new name would make a different object, and a Deployment's selector is
 * immutable.
 */
function identityOf({ kind }: Desired, object: unknown): unknown[] {
  const { kind: kindName, metadata, spec } = (object ?? {}) as Record<string, Record<string, unknown> | undefined>;
  return [kindName, metadata?.name, metadata?.namespace, kind === Deployment && spec?.selector];
}
