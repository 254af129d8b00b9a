// A create that is safe to repeat. The API server's own `generateName` picks a new name for each request, so a run that
// died before it heard the answer would make a second object. Here the suffix comes from what the object stands for.
import { hash } from 'node:crypto';
import type { CreateOptions, NewManifest } from '../../model/controller/context.ts';
import { ApiError } from '../../model/resource/errors.ts';
import { type Kind, refOf } from '../../model/resource/kind.ts';
import { copyOf } from '../../model/resource/merge-patch.ts';
import type { KubeObject } from '../../model/resource/object.ts';
import { controllerOf, OWNER_UID_LABEL, RETAIN_ANNOTATION } from '../../model/resource/ownership.ts';
import { invalidOptions } from './apply-options.ts';
import { type Applier, notOwned } from './apply.ts';
import type { LabelledChildren } from './labelled-children.ts';
import type { Reads } from './reads/reads.ts';
import type { Primary } from './primary.ts';

/** Kubernetes' own, which spells no words. */
const ALPHABET = 'bcdfghjklmnpqrstvwxz2456789';
/** Twice Kubernetes' length, since two keys with one suffix would pass for the same object. */
const SUFFIX_LENGTH = 10;
/** Names often end up in labels, as a Job's does. */
const MAX_NAME_LENGTH = 63;

export function generatedName(prefix: string, ownerRef: string, key: string): string {
  const bytes = hash('sha256', JSON.stringify([ownerRef, prefix, key]), 'buffer').subarray(0, SUFFIX_LENGTH);
  const suffix = Array.from(bytes, (byte) => ALPHABET[byte % ALPHABET.length]).join('');
  return prefix.slice(0, MAX_NAME_LENGTH - SUFFIX_LENGTH) + suffix;
}

export async function create(
  {
    reads,
    applier,
    primary,
    labelled,
  }: { reads: Reads; applier: Applier; primary: Primary; labelled: LabelledChildren },
  kind: Kind,
  manifest: NewManifest,
  { key, ...options }: CreateOptions = {},
): Promise<KubeObject> {
  const { generateName, name: given, ...metadata } = manifest.metadata;
  const problem =
    !generateName === !given
      ? 'give either metadata.name or metadata.generateName'
      : given && key !== undefined
        ? 'key is for generateName, and has no effect on a name'
        : !given && (typeof key !== 'string' || !key)
          ? 'generateName needs the option "key": text that says which object this is, the same in every run that wants it'
          : undefined;
  if (problem) throw invalidOptions(`Cannot create ${kind.kind}: ${problem}`);

  const name = given || generatedName(generateName!, primary.ref, key!);
  const named = { ...manifest, metadata: { ...metadata, name } };
  const isOurs = (object: KubeObject): boolean =>
    options.under ? controllerOf(object.metadata)?.uid === options.under.metadata.uid : reads.owns(object);
  const where = await reads.locate(kind, named.metadata);
  const ref = refOf(kind, where);
  const found = reads.latest.lacks(ref) ? undefined : await reads.get(kind, where);
  if (found && isOurs(found)) {
    // An owner that has left its selection and come back has lost its note of such children.
    const { labels, annotations } = found.metadata;
    const isLabelled = labels?.[OWNER_UID_LABEL] && !controllerOf(found.metadata) && !annotations?.[RETAIN_ANNOTATION];
    if (isLabelled && !primary.hasLeft) await labelled.record(kind);
    return found;
  }

  let made: KubeObject | undefined;
  await applier.apply(kind, named, { ...options, createOnly: true }, (object) => (made = object));
  if (made) reads.created.set(ref, copyOf(made));
  const stored = made ?? (await reads.fetch(kind, where, true));
  if (!stored) throw new ApiError({ status: 409, reason: 'Conflict', message: `${ref} was deleted`, object: ref });
  if (!isOurs(stored)) throw notOwned(ref, reads.describe(kind, stored.metadata));
  return reads.validated(kind, stored, true);
}
