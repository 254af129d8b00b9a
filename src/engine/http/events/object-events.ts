import { z } from 'zod';
import type { Controller } from '../../../model/controller/controller.ts';
import type { PushedEvent } from '../../../model/controller/pushed-events.ts';
import type { Cause } from '../../../queue/records.ts';
import { kindId, refOf } from '../../../model/resource/kind.ts';
import { type Metadata, type ObjectName, parseKey } from '../../../model/resource/object.ts';
import { ownerKey, ownerOf } from '../../../model/resource/ownership.ts';
import { checked, WATCH_TYPE } from './decode.ts';

/** An object that an event is about. The event is a reason to look at it, and nothing else of it is kept. */
export interface Mention {
  id: string;
  metadata: ObjectName & Pick<Metadata, 'labels' | 'annotations' | 'ownerReferences'>;
  /** With it, a run that has seen this version, or wrote it, is not repeated. */
  version: string | undefined;
}

export interface Wake {
  name: ObjectName;
  cause: Omit<Cause, 'type'>;
}

const typed = { apiVersion: z.string().max(320), kind: z.string().max(63) };
const named = { name: z.string().min(1).max(253), namespace: z.string().max(63).optional() };
const texts = z.record(z.string(), z.string()).optional();

const reference = z.object({ ...typed, ...named });
const resource = z.object({
  ...typed,
  metadata: z.object({
    ...named,
    resourceVersion: z.string().max(64).optional(),
    labels: texts,
    annotations: texts,
    ownerReferences: z
      .array(z.object({ ...typed, name: named.name, uid: z.string(), controller: z.boolean().optional() }))
      .optional(),
  }),
});

const KNATIVE = 'dev.knative.apiserver.';
const ACTIONS = ['add', 'update', 'delete'];
const REFERENCE_TYPES = new Set(ACTIONS.map((action) => `${KNATIVE}ref.${action}`));
const RESOURCE_TYPES = new Set([
  ...ACTIONS.map((action) => `${KNATIVE}resource.${action}`),
  ...['added', 'modified', 'deleted'].map((action) => WATCH_TYPE + action),
]);

/** The object in a watch event, or in an event of Knative's ApiServerSource in either of its modes. */
export function mentionIn({ type, data }: PushedEvent): Mention | undefined {
  if (REFERENCE_TYPES.has(type)) {
    const { apiVersion, kind, ...metadata } = checked(reference, data, 'an object reference');
    return { id: kindId(apiVersion, kind), metadata, version: undefined };
  }
  if (!RESOURCE_TYPES.has(type)) return undefined;
  const { apiVersion, kind, metadata } = checked(resource, data, 'a Kubernetes object');
  // A deletion may carry the last version that the object had, which a run has seen.
  const version = /\.deleted?$/.test(type) ? undefined : metadata.resourceVersion;
  return { id: kindId(apiVersion, kind), metadata, version };
}

/** The object itself if the controller reconciles it, and its owner if the controller reconciles that. */
export function wakesFor({ resource, owns, anyKind }: Controller, { id, metadata, version }: Mention): Wake[] {
  // With no version, nothing tells the queue that what it remembers of a child is out of date.
  const cause = { ref: refOf({ id }, metadata), version, verify: version === undefined || undefined };
  const owned = anyKind || owns.some((kind) => kind.id === id);
  const owner = owned ? ownerKey(ownerOf(metadata as Metadata), resource, resource.scope === 'Namespaced') : undefined;
  return [
    ...(id === resource.id ? [{ name: metadata, cause }] : []),
    ...(owner === undefined ? [] : [{ name: parseKey(owner), cause }]),
  ];
}
