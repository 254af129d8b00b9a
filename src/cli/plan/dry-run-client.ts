import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { strategyAtFault } from '../../engine/worker/immutable.ts';
import { type Call, type ClientScope, type DeleteRequest, KubeClient } from '../../kube/client.ts';
import type { Served } from '../../kube/discovery.ts';
import type { Selection } from '../../kube/request-path.ts';
import type { Reply } from '../../kube/transport.ts';
import { asRead } from '../../toolkit/outbound/as-read.ts';
import { timestamp } from '../../model/resource/conditions.ts';
import { ApiError } from '../../model/resource/errors.ts';
import { parseJson, toJson } from '../../model/resource/json.ts';
import { type Kind, refOf } from '../../model/resource/kind.ts';
import { mergePatch, mergePatched, toWire } from '../../model/resource/merge-patch.ts';
import type { KubeObject, ManagedFieldsEntry, Metadata, ObjectName } from '../../model/resource/object.ts';
import type { Draft, Drafts, Stored } from './drafts.ts';
import { withoutFields } from './field-sets.ts';
import type { LiveReads } from './live-reads.ts';

type Written = { metadata: ObjectName & Partial<Metadata> };
type Precondition = Partial<Pick<Metadata, 'uid' | 'resourceVersion'>>;

/**
 * The client of one planned run. Every write goes to the API server as a dry run, which defaults, validates and admits
 * it and stores nothing. The result goes into `drafts`, where the run's later reads and writes find it.
 * Each call is marked with `asRead`, so that neither a dry run nor a renewal of our credentials is held back.
 */
export class DryRunClient extends KubeClient {
  readonly #server: KubeClient;
  readonly #reads: LiveReads;
  readonly #drafts: Drafts;
  readonly #scope: ClientScope;

  constructor(kube: KubeClient, reads: LiveReads, drafts: Drafts, scope: ClientScope = {}) {
    const server = kube.with({ ...scope, dryRun: true });
    super(server, {});
    this.#server = server;
    this.#reads = reads;
    this.#drafts = drafts;
    this.#scope = scope;
  }

  override with(scope: ClientScope): KubeClient {
    return new DryRunClient(this.#server, this.#reads, this.#drafts, { ...this.#scope, ...scope });
  }

  override async resolve(kind: Kind, options?: { fresh?: boolean }): Promise<Served | undefined> {
    return (await asRead(() => this.#server.resolve(kind, options))) ?? this.#drafts.serving(kind);
  }

  override async get(kind: Kind, name: ObjectName): Promise<KubeObject | undefined> {
    const ref = refOf(kind, name);
    this.#drafts.seen.delete(ref);
    const { planned } = await this.#draft(kind, name);
    return planned && toWire(planned);
  }

  override async list(kind: Kind, selection: Selection = {}): Promise<KubeObject[]> {
    this.#scope.guard?.check?.();
    return this.#drafts.overlay(kind, await this.#reads.list(kind, selection), selection);
  }

  /** Apart from its own dry runs, a run makes only Events this way, and they are no part of a plan. */
  override async create(kind: Kind, object: Written): Promise<KubeObject> {
    return this.#scope.dryRun ? asRead(() => this.#server.create(kind, object)) : (object as KubeObject);
  }

  override async apply(kind: Kind, object: Written): Promise<{ object: KubeObject; created: boolean }> {
    const draft = await this.#draft(kind, object.metadata, object.metadata);
    const { planned } = draft;
    const live = draft.deleted ? undefined : draft.live;
    const { uid, resourceVersion } = live?.metadata ?? {};
    const sent = { ...object, metadata: { ...object.metadata, uid, resourceVersion } };
    let unchecked = await this.#obstacle(draft, object.metadata);
    let isPatched = false;
    const answer = unchecked
      ? await this.#guess(kind, sent)
      : await asRead(() => this.#server.apply(kind, sent)).then(
          ({ object: applied }) => applied,
          (error: unknown) => {
            const missed = this.#drafts.missedBy(error);
            if (missed) {
              unchecked = `${missed.kind} ${missed.metadata.name} does not exist yet`;
              return this.#guess(kind, sent);
            }
            isPatched = true;
            return this.#withoutLeftover(draft, sent, error);
          },
        );

    let next = answer;
    if (planned && planned !== live) {
      const { uid: keptUid, creationTimestamp } = planned.metadata;
      next = mergePatched(planned, mergePatch(live ?? {}, answer) ?? {});
      next.metadata = { ...next.metadata, uid: keptUid, creationTimestamp };
      if (live && !isPatched) next = await this.#afterTakeOver(draft, next, answer);
    }
    return { object: this.#drafts.store({ ...draft, unchecked }, next)!, created: !planned };
  }

  override async patch(kind: Kind, name: ObjectName, patch: object, subresource?: string): Promise<KubeObject> {
    const { metadata } = patch as Partial<Written>;
    const draft = await this.#draft(kind, name, metadata);
    if (!draft.planned) throw refusal(404, 'NotFound', draft.ref);
    const wanted = mergePatched(draft.planned, patch);
    const next = await this.#patchedTo(draft, wanted, subresource);
    if (metadata?.managedFields) next.metadata = { ...next.metadata, managedFields: metadata.managedFields };
    const goes = next.metadata.deletionTimestamp && metadata?.finalizers?.length === 0;
    return this.#drafts.store(goes ? { ...draft, deleted: true } : draft, goes ? undefined : next) ?? next;
  }

  override async delete(
    kind: Kind,
    name: ObjectName,
    request: DeleteRequest = {},
  ): Promise<'gone' | 'terminating' | 'absent'> {
    const draft = await this.#draft(kind, name, request.preconditions);
    const { live, planned } = draft;
    if (!planned) return 'absent';
    if (live && !draft.deleted)
      await asRead(() => this.#server.delete(kind, name, { ...request, preconditions: { uid: live.metadata.uid } }));
    return this.#remove(draft, planned);
  }

  /** A run stops before any exec but one that only reads, so all that is left to plan here are evictions and scales. */
  override async send(kind: Kind, name: Partial<ObjectName>, call: Call): Promise<Reply> {
    const send = (): Promise<Reply> => asRead(() => this.#server.send(kind, name, call));
    if (call.subresource === 'scale') return this.#scale(kind, name as ObjectName, call);
    if (call.subresource !== 'eviction') return send();
    const draft = await this.#draft(kind, name as ObjectName);
    if (!draft.planned) throw refusal(404, 'NotFound', draft.ref);
    const reply = draft.live ? await send() : replyOf({});
    this.#remove({ ...draft, evicted: true }, draft.planned);
    return reply;
  }

  /** A scale is drafted as an object of its own, since the right to scale gives none to read what is scaled. */
  async #scale(kind: Kind, name: ObjectName, call: Call): Promise<Reply> {
    const ref = `${refOf(kind, name)}/scale`;
    const send = async (changed: Partial<Call>): Promise<Stored> =>
      parseJson((await asRead(() => this.#server.send(kind, name, { ...call, ...changed }))).text) as Stored;
    const drafted = this.#drafts.get(ref);
    const live = drafted?.live ?? (await send({ method: 'GET', body: undefined }));
    if (!call.body) return replyOf(drafted?.planned ?? live);
    const { spec } = parseJson(call.body) as { spec: unknown };
    const { spec: accepted } = (await send({ body: toJson({ spec }) })) as Stored & { spec?: unknown };
    const next = { ...live, spec: accepted };
    return replyOf(this.#drafts.store(drafted ?? { kind, ref, live, planned: live }, next));
  }

  /** The API server has forgotten that the run took the default over, so a patch removes it in the apply's place. */
  #withoutLeftover(draft: Draft, sent: Written, error: unknown): Promise<Stored> {
    const { live, planned } = draft;
    const strategy = strategyAtFault(error, sent);
    if (!strategy || !live || isDeepStrictEqual(planned?.metadata.managedFields, live.metadata.managedFields))
      throw error;
    const wanted = mergePatched(mergePatched(live, toWire(sent)), { spec: { [strategy]: { rollingUpdate: null } } });
    return this.#patchedTo(draft, wanted);
  }

  #remove(draft: Draft, planned: Stored): 'gone' | 'terminating' {
    const lingers = Boolean(planned.metadata.finalizers?.length);
    const terminating = { ...planned, metadata: { deletionTimestamp: timestamp(), ...planned.metadata } };
    this.#drafts.store({ ...draft, deleted: draft.deleted || !lingers }, lingers ? terminating : undefined);
    return lingers ? 'terminating' : 'gone';
  }

  /** Preconditions are checked here, as the API server knows nothing of the versions that the run has made. */
  async #draft(kind: Kind, name: ObjectName, expected: Precondition = {}): Promise<Draft> {
    this.#scope.guard?.check?.();
    const { seen } = this.#drafts;
    const ref = refOf(kind, name);
    const fits = (object: Stored | undefined): boolean =>
      !object ||
      (['uid', 'resourceVersion'] as const).every((key) => !expected[key] || expected[key] === object.metadata[key]);
    if (!this.#drafts.get(ref) && !(seen.has(ref) && fits(seen.get(ref))))
      seen.set(ref, await this.#reads.get(kind, name));
    const draft = this.#drafts.get(ref) ?? { kind, ref, live: seen.get(ref), planned: seen.get(ref) };
    if (!fits(draft.planned)) throw refusal(409, 'Conflict', ref);
    return draft;
  }

  /** What keeps the API server from trying a write: something that it needs would come from an earlier one. */
  async #obstacle({ kind, live, deleted }: Draft, { namespace }: ObjectName): Promise<string | undefined> {
    if (!(await asRead(() => this.#server.resolve(kind)))) return `the cluster does not serve ${kind.kind} yet`;
    if (this.#drafts.createsNamespace(namespace)) return `namespace ${namespace} does not exist yet`;
    return live && deleted ? 'the object that it replaces still exists' : undefined;
  }

  async #guess(kind: Kind, object: Written): Promise<Stored> {
    const { apiVersion } = await this.require(kind);
    const metadata = { ...object.metadata, uid: randomUUID(), resourceVersion: '', creationTimestamp: timestamp() };
    return toWire({ apiVersion, kind: kind.kind, ...object, metadata });
  }

  /** The API server has only the live object, so it is sent the whole way from there to `wanted` as one patch. */
  async #patchedTo({ kind, live, deleted }: Draft, wanted: Stored, subresource?: string): Promise<Stored> {
    if (!live || deleted) return wanted;
    const { uid, resourceVersion, generation, managedFields } = live.metadata;
    const metadata = { ...wanted.metadata, resourceVersion, generation, managedFields };
    const whole = mergePatch(live, toWire({ ...wanted, metadata })) ?? {};
    const patch = { ...whole, metadata: { ...(whole.metadata as object), uid, resourceVersion } };
    const answer: Stored = await asRead(() => this.#server.patch(kind, live.metadata, patch, subresource));
    if (subresource) return { ...wanted, status: answer.status };
    return (await this.require(kind)).hasStatus ? { ...answer, status: wanted.status } : answer;
  }

  /** A take-over gives this manager another's fields, and the apply then drops those that it does not set. */
  async #afterTakeOver(draft: Draft, applied: Stored, answer: Stored): Promise<Stored> {
    const isOurs = ({ manager, operation, subresource }: ManagedFieldsEntry): boolean =>
      manager === this.#scope.manager && operation === 'Apply' && !subresource;
    const before = draft.planned!.metadata.managedFields ?? [];
    const kept = [...before.filter((entry) => !isOurs(entry)), ...(answer.metadata.managedFields ?? []).filter(isOurs)];
    const given = before.find(isOurs)?.fieldsV1 ?? {};
    const pruned = withoutFields(
      applied,
      given,
      kept.map(({ fieldsV1 = {} }) => fieldsV1),
    ) as Stored;
    // The API server fills in the defaults of what was dropped.
    return mergePatch(applied, pruned) ? this.#patchedTo(draft, pruned) : applied;
  }
}

function replyOf(body: unknown): Reply {
  return { status: 200, text: toJson(body), headers: {} };
}

function refusal(status: number, reason: string, ref: string): ApiError {
  return new ApiError({ status, reason, message: `${ref} is not as the run last saw it`, object: ref });
}
