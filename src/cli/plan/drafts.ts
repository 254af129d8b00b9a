import { isDeepStrictEqual } from 'node:util';
import type { Served } from '../../kube/discovery.ts';
import type { Selection } from '../../kube/request-path.ts';
import { CustomResourceDefinition, Namespace } from '../../model/resource/builtin.ts';
import { hasStatus } from '../../model/resource/errors.ts';
import { type Kind, type ObjectOf, refOf } from '../../model/resource/kind.ts';
import { toWire } from '../../model/resource/merge-patch.ts';
import { isRecord, type KubeObject } from '../../model/resource/object.ts';
import { intersect, matchesLabels, parseSelector } from '../../model/resource/selector.ts';

export type Stored = KubeObject<{ status?: unknown }>;

/** An object that a run has written to. `undefined` stands for "absent". */
export interface Draft {
  kind: Kind;
  ref: string;
  live: Stored | undefined;
  planned: Stored | undefined;
  /** The live object would be deleted, so `planned`, if there is one, is a new object of the same name. */
  deleted?: boolean;
  /** It would go by an eviction. */
  evicted?: boolean;
  /** Why the API server could not check the write. */
  unchecked?: string | undefined;
}

/** What one run has written, which the API server has forgotten and the run must still see. */
export class Drafts {
  /** By ref, what the API server last showed the run. */
  readonly seen = new Map<string, Stored | undefined>();
  readonly #drafts = new Map<string, Draft>();
  #versions = 0;

  get all(): Draft[] {
    return [...this.#drafts.values()];
  }

  get(ref: string): Draft | undefined {
    return this.#drafts.get(ref);
  }

  /** A dry run keeps the old version, and the engine goes by versions, so an object that changes gets a made-up one. */
  store(draft: Draft, next: Stored | undefined): Stored | undefined {
    const { planned } = draft;
    if (next && planned && isDeepStrictEqual(comparable(planned), comparable(next))) return toWire(planned);
    const resourceVersion = `planned-${++this.#versions}`;
    const stored = next && toWire({ ...next, metadata: { ...next.metadata, resourceVersion } });
    this.#drafts.set(draft.ref, { ...draft, planned: stored });
    return stored && toWire(stored);
  }

  /** A list as it would be after these writes. */
  overlay(kind: Kind, listed: KubeObject[], selection: Selection): KubeObject[] {
    const planned = this.all.flatMap(
      (draft) => (draft.kind.id === kind.id && draft.planned?.kind === kind.kind && draft.planned) || [],
    );
    return [
      ...listed.filter(({ metadata }) => !this.#drafts.has(refOf(kind, metadata))),
      ...toWire(planned.filter((object) => selects(selection, object))),
    ];
  }

  createsNamespace(name: string | undefined): boolean {
    const draft = name === undefined ? undefined : this.get(refOf(Namespace, { name }));
    return draft?.planned !== undefined && !draft.live;
  }

  /** An object that the run has only planned, and that this refusal misses, as a Pod's misses its ServiceAccount. */
  missedBy(error: unknown): Stored | undefined {
    if (!hasStatus(error, 403, 404)) return undefined;
    const isMissed = ({ metadata }: Stored): boolean => error.message.includes(`"${metadata.name}" not found`);
    return this.all.find(({ live, planned }) => !live && planned && isMissed(planned))?.planned;
  }

  /** How the kind would be served, if the run has written its CRD. */
  serving(kind: Kind): Served | undefined {
    for (const draft of this.#drafts.values()) {
      if (draft.kind.id !== CustomResourceDefinition.id) continue;
      const spec = (draft.planned as ObjectOf<typeof CustomResourceDefinition> | undefined)?.spec;
      if (spec?.group !== kind.group || spec.names.kind !== kind.kind) continue;
      const version = spec.versions.find(({ name, served }) => served && kind.versions.includes(name));
      return (
        version && {
          apiVersion: `${spec.group}/${version.name}`,
          plural: spec.names.plural,
          namespaced: spec.scope === 'Namespaced',
          hasStatus: version.subresources?.status !== undefined,
        }
      );
    }
    return undefined;
  }
}

function comparable({ metadata, ...body }: Stored): unknown {
  const managedFields = metadata.managedFields
    ?.map(({ time: _time, ...entry }) => JSON.stringify(entry))
    .toSorted((a, b) => a.localeCompare(b));
  return toWire({ ...body, metadata: { ...metadata, resourceVersion: undefined, managedFields } });
}

function selects({ namespace, within, ...selector }: Selection, object: Stored): boolean {
  const { requirements, fieldTerms } = intersect(parseSelector(selector), within);
  const has = (path: string, value: string): boolean => {
    const found = path.split('.').reduce<unknown>((part, step) => (isRecord(part) ? part[step] : undefined), object);
    // The API server leaves an empty field out of the object, and still selects by it.
    return found === undefined ? ['', 'false', '0'].includes(value) : `${found as string}` === value;
  };
  return (
    (namespace === undefined || namespace === object.metadata.namespace) &&
    matchesLabels(requirements, object.metadata.labels) &&
    fieldTerms.every(({ field, operator, value }) => has(field, value) === (operator === '='))
  );
}
