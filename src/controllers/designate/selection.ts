import { controllerOf, type KubeObject, ReconcileError } from 'evenkeel';
import { DEFAULT_ANNOTATION, Designate, DESIGNATE_ANNOTATION, MIRRORED_LABEL } from './resources.ts';

type Annotated = { metadata: Pick<KubeObject['metadata'], 'name' | 'annotations' | 'deletionTimestamp'> };

/**
 * A mirrored Zone is overwritten with what Designate holds. Any other Zone is declared: its spec is written to
 * Designate.
 */
export function isMirrored({
  metadata,
}: {
  metadata: Pick<KubeObject['metadata'], 'labels' | 'ownerReferences'>;
}): boolean {
  const owner = controllerOf(metadata);
  return (
    metadata.labels?.[MIRRORED_LABEL] === 'true' ||
    (owner?.kind === Designate.kind && owner.apiVersion === Designate.apiVersion)
  );
}

export function isDefault({ metadata }: Annotated): boolean {
  return metadata.annotations?.[DEFAULT_ANNOTATION] === 'true';
}

/** Which of the Designates in its namespace a Zone may mean. It has a Designate only if there is exactly one. */
function candidatesFor<D extends Annotated>({ metadata }: Annotated, designates: readonly D[]): D[] {
  const live = designates.filter((designate) => !designate.metadata.deletionTimestamp);
  const named = (name: string | undefined): D[] => live.filter((designate) => designate.metadata.name === name);
  const chosen = metadata.annotations?.[DESIGNATE_ANNOTATION];
  if (chosen) return named(chosen);
  // The upstream operator reads this annotation from the Zone, as a name.
  const upstreamChoice = named(metadata.annotations?.[DEFAULT_ANNOTATION]);
  return upstreamChoice.length ? upstreamChoice : live.filter(isDefault);
}

export function designateFor<D extends Annotated>(zone: Annotated, designates: readonly D[]): D | undefined {
  const candidates = candidatesFor(zone, designates);
  return candidates.length === 1 ? candidates[0] : undefined;
}

export function requireDesignate<D extends Annotated>(zone: Annotated, designates: readonly D[]): D {
  const candidates = candidatesFor(zone, designates);
  if (candidates.length > 1) {
    const names = candidates.map(({ metadata }) => metadata.name).join(', ');
    const message = `Several Designates are marked default (${names}). Choose one with ${DESIGNATE_ANNOTATION}.`;
    throw new ReconcileError({ reason: 'AmbiguousDesignate', message, permanent: true });
  }
  if (candidates[0]) return candidates[0];
  const chosen = zone.metadata.annotations?.[DESIGNATE_ANNOTATION];
  const message = chosen
    ? `This namespace has no Designate named "${chosen}".`
    : `No Designate in this namespace is marked default. Mark one, or name one with ${DESIGNATE_ANNOTATION}.`;
  throw new ReconcileError({ reason: 'NoDesignate', message, permanent: true });
}
