import split from 'split2';
import { ApiError, ifAbsent } from '../model/resource/errors.ts';
import { parseJson, toJson } from '../model/resource/json.ts';
import { type Kind, refOf } from '../model/resource/kind.ts';
import type { KubeObject, ObjectName } from '../model/resource/object.ts';
import { isVersioned } from '../model/resource/versions/versions.ts';
import type { RequestListener } from './api-request.ts';
import type { ClientScope, DeleteRequest, Page, WatchEvent } from './client-types.ts';
import { Discovery, type Served } from './discovery.ts';
import { acceptOf, pathOf, type Query, type Selection, selectorsOf } from './request-path.ts';
import { refusal, type Status, statusOf } from './refusal.ts';
import { Notes } from './notes.ts';
import { kindToApply, kindToSelect, kindToWrite, patchConverted, received, toSend } from './stored-version.ts';
import { type Reply, type Request, Transport } from './transport.ts';
import { warningsIn } from './warnings.ts';

export type { ClientScope, DeleteRequest, Page, WatchEvent };

type Named = { metadata: ObjectName };
export type Call = Omit<Request, 'path' | 'guard'> & {
  verb: string;
  subresource?: string | undefined;
  query?: Query;
};

/** Pages are sized by the last one of their kind, as objects range from bytes to a megabyte and a page is in memory several times over. */
const FIRST_PAGE_SIZE = 250;
export const PAGE_BYTES = 1_500_000;
/** The API server reads an apply as YAML, which refuses or folds these characters unless they are escaped. */
const UNSAFE_IN_YAML = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** Objects as plain JSON over pooled connections. A kind that the cluster lacks reads as empty and cannot be written. */
export class KubeClient {
  /** Shared by every view. */
  readonly notes: Notes;
  readonly #transport: Transport;
  readonly #discovery: Discovery;
  readonly #scope: ClientScope;

  protected constructor(base: Transport | KubeClient, scope: ClientScope) {
    const isView = base instanceof KubeClient;
    this.#transport = isView ? base.#transport : base;
    this.#discovery = isView ? base.#discovery : new Discovery(base);
    this.notes = isView ? base.notes : new Notes();
    this.#scope = isView ? { ...base.#scope, ...scope } : scope;
  }

  /** `kubeconfig` is a list of files, as in KUBECONFIG. Without it, the pod's service account is used. */
  static async connect(kubeconfig: string | undefined, onRequest?: RequestListener): Promise<KubeClient> {
    return new KubeClient(await Transport.open(kubeconfig, onRequest), { manager: 'evenkeel' });
  }

  /** @internal */
  get problem(): string | undefined {
    return this.#transport.problem;
  }

  /** A view on the same connections. */
  with(scope: ClientScope): KubeClient {
    return new KubeClient(this, scope);
  }

  resolve(kind: Kind, { fresh = false } = {}): Promise<Served | undefined> {
    if (fresh) this.#discovery.forget(kind);
    return this.#discovery.resolve(kind);
  }

  /** As `resolve`, for callers that cannot do without the kind. */
  async require(kind: Kind): Promise<Served> {
    const served = await this.resolve(kind);
    if (served) return served;
    await this.#discovery.refuseOtherVersions(kind);
    const message = `The cluster does not serve ${kind.kind} (${kind.apiVersion}). Install its CRD.`;
    throw new ApiError({ status: 404, reason: 'KindNotServed', message, object: kind.id });
  }

  async get(kind: Kind, name: ObjectName): Promise<KubeObject | undefined> {
    const reply = await this.#call(kind, name, { verb: 'get', method: 'GET' }).catch(ifAbsent);
    return reply && received(kind, reply.body);
  }

  async list(kind: Kind, selection: Selection = {}): Promise<KubeObject[]> {
    const pages = await Array.fromAsync(this.pages(kind, selection)).catch(ifAbsent);
    return pages?.flatMap((page) => page.items) ?? [];
  }

  async *pages(kind: Kind, selection: Selection, firstLimit = Infinity): AsyncGenerator<Page> {
    kind = kindToSelect(kind, selection);
    const { apiVersion, namespaced } = await this.require(kind);
    const headers = acceptOf(selection, 'PartialObjectMetadataList');
    let next: string | undefined;
    const { pageSizes } = this.notes;
    const form = `${kind.id} ${selection.metadataOnly ?? false}`;
    do {
      const limit = Math.min(
        next ? Infinity : firstLimit,
        selection.pageSize ?? Infinity,
        pageSizes.get(form) ?? FIRST_PAGE_SIZE,
      );
      const query = { ...selectorsOf(selection), limit, continue: next };
      const { body, length } = await this.#call<{
        items: KubeObject[] | null;
        metadata: { resourceVersion: string; continue?: string; remainingItemCount?: number };
      }>(kind, selection, { verb: 'list', method: 'GET', headers, query });
      // Lists of built-in kinds leave these two out of their items.
      const items = (body.items ?? []).map((item) =>
        received(kind, Object.assign(item, { apiVersion, kind: kind.kind }), selection.metadataOnly),
      );
      const { resourceVersion, remainingItemCount: remaining } = body.metadata;
      next = body.metadata.continue;
      if (items.length > 0) pageSizes.set(form, Math.ceil((items.length * PAGE_BYTES) / length));
      this.#scope.onList?.(resourceVersion);
      yield { items, namespaced, resourceVersion, bytes: length, continues: Boolean(next), remaining };
    } while (next);
  }

  /** Resolves once the server has accepted the watch. The events end after `seconds`, and an error event throws. */
  async watch(
    kind: Kind,
    selection: Selection,
    resourceVersion: string,
    seconds: number,
  ): Promise<AsyncIterable<WatchEvent>> {
    kind = kindToSelect(kind, selection);
    const query = {
      ...selectorsOf(selection),
      watch: true,
      allowWatchBookmarks: true,
      resourceVersion,
      timeoutSeconds: seconds,
    };
    const attempt = { verb: 'watch', object: kind.id };
    const { statusCode, headers, body } = await this.#transport.watch(
      {
        method: 'GET',
        path: pathOf(await this.require(kind), selection, undefined, query),
        headers: acceptOf(selection, 'PartialObjectMetadata'),
        guard: this.#scope.guard,
      },
      (seconds + 5) * 1000,
    );
    this.#warn(kind, headers);
    if (statusCode !== 200) {
      throw await this.#refusal(kind, statusOf({ status: statusCode, text: await body.text() }), attempt);
    }
    const events = split((line) => {
      const event = parseJson(line) as WatchEvent | { type: 'ERROR'; object: Status };
      if (event.type === 'ERROR') throw refusal(event.object, attempt);
      if (event.type !== 'BOOKMARK') event.object = received(kind, event.object, selection.metadataOnly);
      return event;
    });
    body.on('error', (error) => events.destroy(error));
    return body.pipe(events).on('close', () => body.destroy());
  }

  async create(kind: Kind, object: Named): Promise<KubeObject> {
    const where = { namespace: object.metadata.namespace };
    kind = kindToWrite(kind, object);
    const { body } = await this.#write(
      kind,
      where,
      'create',
      'POST',
      'application/json',
      await this.#typed(kind, object),
    );
    return received(kind, body);
  }

  /** Server-side apply, which takes the fields that it sets from any other manager. */
  async apply(
    kind: Kind,
    object: Named,
    reply: Pick<Selection, 'metadataOnly'> = {},
  ): Promise<{ object: KubeObject; created: boolean }> {
    kind = kindToApply(kind, object, (await this.require(kind)).apiVersion);
    const text = (await this.#typed(kind, object)).replaceAll(
      UNSAFE_IN_YAML,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
    const { status, body } = await this.#write(
      kind,
      object.metadata,
      'apply',
      'PATCH',
      'application/apply-patch+yaml',
      text,
      {
        query: { force: true },
        headers: acceptOf(reply, 'PartialObjectMetadata'),
      },
    );
    return { object: received(kind, body, reply.metadataOnly), created: status === 201 };
  }

  /** A JSON merge patch. With `metadata.resourceVersion` in it, it fails with 409 unless that version is current. */
  async patch(kind: Kind, name: ObjectName, patch: object, subresource?: string): Promise<KubeObject> {
    const send = async (as: Kind, body: object, part?: string): Promise<KubeObject> =>
      (
        await this.#write(as, name, 'patch', 'PATCH', 'application/merge-patch+json', toJson(body), {
          subresource: part,
        })
      ).body;
    if (!isVersioned(kind)) return send(kind, patch, subresource);
    const { apiVersion } = await this.require(kind);
    const get = async (): Promise<KubeObject> => (await this.#call(kind, name, { verb: 'get', method: 'GET' })).body;
    return received(kind, await patchConverted(kind, patch, subresource, { apiVersion, get, patch: send }));
  }

  /** `gone` if the object went at once, `terminating` if it may linger. */
  async delete(kind: Kind, name: ObjectName, request: DeleteRequest = {}): Promise<'gone' | 'terminating' | 'absent'> {
    // A delete that has a body takes its options from there alone: dryRun in the query would be ignored.
    const dryRun = this.#scope.dryRun ? ['All'] : undefined;
    const text = toJson({ ...request, propagationPolicy: request.propagationPolicy ?? 'Background', dryRun });
    const call = {
      verb: 'delete',
      method: 'DELETE',
      headers: { 'content-type': 'application/json' },
      body: text,
    } as const;
    const reply = await this.#call(kind, name, call).catch(ifAbsent);
    if (!reply) return 'absent';
    return reply.body.kind === 'Status' ? 'gone' : 'terminating';
  }

  close(): Promise<void> {
    return this.#transport.close();
  }

  async #typed(kind: Kind, object: Named): Promise<string> {
    return toJson(toSend(kind, object, (await this.require(kind)).apiVersion));
  }

  #write(
    kind: Kind,
    name: Partial<ObjectName>,
    verb: string,
    method: Request['method'],
    contentType: string,
    body: string,
    { query, subresource, headers }: Pick<Call, 'query' | 'subresource' | 'headers'> = {},
  ): Promise<{ status: number; body: KubeObject }> {
    const typed = { ...headers, 'content-type': contentType };
    return this.#call(kind, name, { verb, method, headers: typed, body, subresource, query });
  }

  async #call<Body = KubeObject>(
    kind: Kind,
    name: Partial<ObjectName>,
    call: Call,
  ): Promise<{ status: number; body: Body; length: number }> {
    const { status, text } = await this.send(kind, name, call);
    return { status, body: parseJson(text) as Body, length: text.length };
  }

  /** Any request about an object or a kind, such as those of subresources.ts. A refusal is thrown. */
  async send(kind: Kind, name: Partial<ObjectName>, { verb, subresource, query, ...request }: Call): Promise<Reply> {
    const { method, body } = request;
    const { strict, manager: fieldManager, dryRun, guard } = this.#scope;
    // Unless told to ignore unknown fields, the server parses the body a second time to look for them.
    if (method === 'POST' || method === 'PATCH')
      query = { ...query, fieldValidation: strict ? 'Strict' : 'Ignore', fieldManager, dryRun: dryRun && 'All' };
    const path = pathOf(await this.require(kind), name, subresource, query);
    let reply: Reply | undefined;
    try {
      reply = await this.#transport.send({ ...request, path, guard });
    } finally {
      this.#scope.onCall?.({ kind, name, writes: method !== 'GET', bytes: reply?.text.length ?? 0 });
    }
    this.#warn(kind, reply.headers);
    if (reply.status >= 200 && reply.status < 300) return reply;
    throw await this.#refusal(kind, statusOf(reply), {
      verb,
      object: name.name === undefined ? kind.id : refOf(kind, name as ObjectName),
      confidential: kind.id === 'Secret' && body !== undefined,
    });
  }

  #warn(kind: Kind, headers: Reply['headers']): void {
    const { onWarning } = this.#scope;
    for (const warning of warningsIn(headers)) {
      const message = `The API server warns about ${kind.id}: ${warning}`;
      if (onWarning && this.notes.isNews(message)) onWarning(message);
    }
  }

  /** A 404 that names no object is about the path. It counts as "absent" only if discovery agrees that the kind is gone. */
  async #refusal(kind: Kind, status: Status, attempt: Parameters<typeof refusal>[1]): Promise<ApiError> {
    if (status.code !== 404 || status.details?.name) return refusal(status, attempt);
    this.#discovery.forget(kind);
    await this.require(kind);
    return refusal({ ...status, code: 503, reason: 'ServiceUnavailable' }, attempt);
  }
}
