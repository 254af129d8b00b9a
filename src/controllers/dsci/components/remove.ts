import type { KubeObject } from 'evenkeel';
import { type DsciContext, REMOVABLE_KINDS } from '../relations.ts';
import { kindOf, type Rendered } from '../sources/rendered.ts';
import { holdsTelemetryChoice } from './install.ts';
import { componentsOf } from './place.ts';
import type { Plan } from './plan.ts';

type Reference = { apiVersion: string; kind: string; name: string };

/** Objects of these kinds hold users' data, and are never deleted. */
const KEPT_KINDS = ['PersistentVolumeClaim', 'PersistentVolume', 'Namespace', 'CustomResourceDefinition'];

/**
 * Lists the objects of unwatched kinds in `status.relatedObjects` before they are written, so that they can be found
 * and deleted even after the manifests have dropped them.
 */
export async function recordUnwatched(plan: Plan, ctx: DsciContext): Promise<void> {
  const unwatched = unwatchedIn(plan);
  if (unwatched.length === 0) return;
  const references = [...(ctx.status.relatedObjects ?? []), ...unwatched];
  const byName = new Map(references.map((object) => [`${object.apiVersion} ${object.kind} ${object.name}`, object]));
  ctx.status.relatedObjects = [...byName.values()];
  await ctx.saveStatus();
}

/**
 * Deletes the owned objects that the plan no longer has. An object is kept if it is labelled for a component that the
 * plan leaves out.
 */
export async function removeUnwanted(plan: Plan, ctx: DsciContext): Promise<void> {
  const wanted = Object.values(plan).flat();
  const noted = ctx.status.relatedObjects?.filter(isUnwatched) ?? [];
  const kinds = new Map([...noted.map(kindOf), ...REMOVABLE_KINDS].map((kind) => [kind.id, kind]));
  const stillThere = unwatchedIn(plan);

  for (const kind of kinds.values()) {
    const keep = wanted.filter((object) => kindOf(object).id === kind.id).map(({ metadata }) => metadata);
    const spare = (object: KubeObject): boolean => {
      if (holdsTelemetryChoice(object)) return true;
      const components = componentsOf(object);
      const spared = components.length === 0 || components.some((component) => !Object.hasOwn(plan, component));
      if (spared && isUnwatched(object)) stillThere.push(referenceTo(object));
      return spared;
    };
    await ctx.prune(kind, { namespace: '*', keep, spare });
  }
  ctx.status.relatedObjects = stillThere.length > 0 ? stillThere : undefined;
}

function unwatchedIn(plan: Plan): Reference[] {
  return Object.values(plan).flat().map(referenceTo).filter(isUnwatched);
}

function referenceTo({ apiVersion, kind, metadata }: Rendered): Reference {
  return { apiVersion, kind, name: metadata.name };
}

function isUnwatched({ apiVersion, kind }: Pick<Reference, 'apiVersion' | 'kind'>): boolean {
  const { id } = kindOf({ apiVersion, kind });
  return !KEPT_KINDS.includes(kind) && !REMOVABLE_KINDS.some((watched) => watched.id === id);
}
