// Whose child an object is. Labels and annotations get copied, so a mark counts only on the object that it names.
import type { ManagedFieldsEntry, Metadata } from './object.ts';
import { controllerOf, labelledOwner, ORIGIN_ANNOTATION, OWNER_UID_LABEL } from './ownership.ts';

/**
 * - `ours`: this controller's child of this very owner.
 * - `former`: made by this controller for an earlier owner of the same name, and since orphaned, retained or restored.
 * - `unclaimed`: nobody's, or a copy of a child.
 * - `theirs`: another owner's, or another controller's child of this owner.
 */
export type Claim = 'ours' | 'former' | 'unclaimed' | 'theirs';

/** One controller at work on one owner. */
export interface Claimant {
  /** The controller's name, and then its earlier names. */
  controllers: readonly string[];
  ref: string;
  uid: string;
}

const MANAGER_PREFIX = 'evenkeel-';

export function managerOf(controllerName: string): string {
  return MANAGER_PREFIX + controllerName;
}

/** The controller behind a field manager. The manager of a shared apply has a slash, and stands for no controller. */
export function controllerBehind(manager: string): string | undefined {
  return manager.startsWith(MANAGER_PREFIX) && !manager.includes('/')
    ? manager.slice(MANAGER_PREFIX.length)
    : undefined;
}

/** The controllers whose managed fields pass `test`. */
export function controllersWith(
  { managedFields = [] }: Metadata,
  test: (entry: ManagedFieldsEntry) => unknown,
): string[] {
  return managedFields.filter(test).flatMap(({ manager }) => controllerBehind(manager) ?? []);
}

/** The value of a child's origin annotation. */
export function originOf(controller: string, ownerRef: string, childRef: string): string {
  return `${controller} ${ownerRef} ${childRef}`;
}

export function claimOn(child: Metadata, childRef: string, claimant: Claimant): Claim {
  const reference = controllerOf(child);
  if (reference && reference.uid !== claimant.uid) return 'theirs';
  const origin = child.annotations?.[ORIGIN_ANNOTATION];
  if (origin && !origin.endsWith(` ${childRef}`)) return 'unclaimed';
  const label = labelledOwner(child);
  if (!origin && !reference && label !== claimant.ref) return label ? 'theirs' : 'unclaimed';

  const { controllers, ref, uid } = claimant;
  // Children from 0.1.0 have no origin, and only their field manager says who made them.
  const makers = origin ? [] : controllersWith(child, ({ operation }) => operation === 'Apply');
  const madeHere = controllers.some((name) => origin === originOf(name, ref, childRef) || makers.includes(name));
  if (madeHere) return reference || child.labels?.[OWNER_UID_LABEL] === uid ? 'ours' : 'former';
  if (origin) return reference || label ? 'theirs' : 'unclaimed';
  if (makers.length > 0) return 'theirs';
  // An operator that this controller has replaced left nothing but its owner references.
  return reference ? 'ours' : 'unclaimed';
}
