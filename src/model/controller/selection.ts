// What `select` means for a controller: which objects are watched, which its handlers see, and which it may still hold.
import { ReconcileError } from '../resource/errors.ts';
import type { Kind } from '../resource/kind.ts';
import type { Metadata } from '../resource/object.ts';
import { CHILDREN_FINALIZER } from '../resource/ownership.ts';
import { isResource } from '../resource/resource.ts';
import { intersect, matchesLabels, type ParsedSelector, textOf } from '../resource/selector.ts';
import { type Controller, declaredKinds, needsWitness, watchedKinds } from './controller.ts';

/** The objects that any of these selectors selects. `undefined` is all objects of the kind. */
export type View = readonly ParsedSelector[] | undefined;

/** By kind ID, for the kinds that are selected. */
const views = new WeakMap<Controller, Record<'declared' | 'watched', Map<string, View>>>();

function viewsOf(controller: Controller): Record<'declared' | 'watched', Map<string, View>> {
  let known = views.get(controller);
  if (!known) {
    const watched = unions([controller.resource, ...watchedKinds(controller)]);
    views.set(controller, (known = { declared: unions(declaredKinds(controller)), watched }));
  }
  return known;
}

function unions(kinds: readonly Kind[]): Map<string, View> {
  const selected = [...Map.groupBy(kinds, ({ id }) => id)].filter(([, all]) => all.every(({ selector }) => selector));
  return new Map(
    selected.map(([id, all]) => [id, [...new Map(all.map(({ selector }) => [textOf(selector!), selector!])).values()]]),
  );
}

export function watchedView(controller: Controller, { id }: Pick<Kind, 'id'>): View {
  return viewsOf(controller).watched.get(id);
}

/** What a handler's read sees: all that the controller declares of the kind, narrowed by the selector of `kind` itself. */
export function readView(controller: Controller, { id, selector }: Kind): View {
  const declared = viewsOf(controller).declared.get(id);
  if (!selector) return declared;
  const isCovered = declared?.some((one) => textOf(one) === textOf(selector)) ?? true;
  return isCovered ? [selector] : declared!.map((one) => intersect(one, selector));
}

export function isSameView(one: View, other: View): boolean {
  return one === other || one?.map(textOf).join('|') === other?.map(textOf).join('|');
}

/** Whether gateways see every object that a read of this kind can. They do not if `peeks` has more of it than the other lists. */
export function watchesAllReads(controller: Controller, { id }: Kind): boolean {
  const { declared, watched } = viewsOf(controller);
  return !watched.has(id) || isSameView(declared.get(id), watched.get(id));
}

/** No gateway would see the drift of a child that has the wrong labels. */
export function requireSelectedChild(
  controller: Controller,
  kind: Kind,
  labels: Metadata['labels'],
  ref: string,
): void {
  const view = watchedView(controller, kind);
  if (!view || view.some(({ requirements }) => matchesLabels(requirements, labels))) return;
  const message = `${ref} would not be watched, as its labels are outside the selection (${view.map(textOf).join(' or ')}). Give it labels that are selected`;
  throw new ReconcileError({ reason: 'NotSelected', message, object: ref, permanent: true });
}

/** Whether it ever puts a finalizer on an object. */
export function holdsObjects(controller: Controller): boolean {
  return controller.finalize !== undefined || needsWitness(controller);
}

/** The finalizer for labelled children is shared between controllers, so only a run can tell whose that is. */
export function mayBeHeld(controller: Controller, { finalizers = [] }: Metadata): boolean {
  return (
    finalizers.includes(controller.finalizer) || (finalizers.includes(CHILDREN_FINALIZER) && needsWitness(controller))
  );
}

/** The status of a resource of our own is its controllers' output. That of any other kind is news, if others write it. */
export function wakesOnStatus({ resource }: Controller): boolean {
  return !isResource(resource) && !resource.ignoresStatus;
}
