import { type OutboundRequest, ReconcileError } from 'evenkeel';
import { z } from 'zod';
import { exchange, type Reply, unreachable } from './exchange.ts';
import type { Session } from './keystone.ts';

const pageSchema = z.object({
  links: z.object({ next: z.string().nullish() }).optional(),
  metadata: z.object({ total_count: z.number().optional() }).optional(),
});
const faultSchema = z
  .object({
    type: z.string().optional(),
    message: z.string().optional(),
    errors: z.object({ errors: z.array(z.object({ message: z.string() })) }).optional(),
  })
  .catch({});

export interface Caller {
  signal?: AbortSignal;
  mask?: (secret: string) => void;
}

interface Answer extends Reply {
  error: () => ReconcileError;
}

type Method = NonNullable<OutboundRequest['method']>;

const MAX_QUOTED_LENGTH = 200;

/** Requests under Designate's `/zones`, in one scope and for one run. Every failure is a `ReconcileError` that is safe to show. */
export class DesignateClient {
  readonly scope: string;
  readonly #session: Session;
  readonly #caller: Caller;

  constructor(session: Session, scope: string, caller: Caller) {
    this.scope = scope;
    this.#session = session;
    this.#caller = caller;
  }

  async request<Schema extends z.ZodType>(
    method: Method,
    path: string,
    schema: Schema,
    body?: object,
  ): Promise<z.output<Schema>> {
    return parse(schema, await this.#send(method, path, body));
  }

  /** Undefined when the name is taken. */
  async create<Schema extends z.ZodType>(
    path: string,
    schema: Schema,
    body: object,
  ): Promise<z.output<Schema> | undefined> {
    const answer = await this.#send('POST', path, body);
    return answer.status === 409 ? undefined : parse(schema, answer);
  }

  async delete(path: string): Promise<void> {
    await this.request('DELETE', path, z.unknown()).catch(ifGone);
  }

  /** Gives each item once, and Designate's own count of them. */
  async readPages<Item extends { id: string }>(
    path: string,
    itemsSchema: z.ZodType<Item[]>,
    filter: Record<string, string> = {},
  ): Promise<{ items: Item[]; count: number | undefined }> {
    const items = new Map<string, Item>();
    const markers = new Set<string>();
    const query = new URLSearchParams({ limit: 'max', ...filter });
    for (;;) {
      const answer = await this.#send('GET', `${path}?${query.toString()}`);
      for (const item of parse(itemsSchema, answer)) items.set(item.id, item);
      const { links, metadata } = parse(pageSchema, answer);
      if (!links?.next) return { items: [...items.values()], count: metadata?.total_count };
      // The link's host is whatever the request's Host header or a proxy said.
      const marker = URL.parse(links.next, 'https://designate.invalid')?.searchParams.get('marker');
      if (!marker || markers.has(marker)) throw unreachable("Designate's link to the next page leads nowhere.");
      markers.add(marker);
      query.set('marker', marker);
    }
  }

  async #send(method: Method, path: string, body?: object, isRetry = false): Promise<Answer> {
    const { token, endpoint, scope } = await this.#session.login();
    this.#caller.mask?.(token);
    if (scope !== this.scope) {
      throw new ReconcileError({ reason: 'ScopeChanged', message: `A new login gave scope ${scope}.` });
    }
    const { allow, cloud } = this.#session;
    const request = { method, allow, tls: cloud.tls, signal: this.#caller.signal, headers: { 'x-auth-token': token } };
    const reply = await exchange(`${endpoint}/zones${path}`, request, body);
    if (reply.status === 401 && !isRetry) {
      this.#session.forget(token);
      return this.#send(method, path, body, true);
    }
    const { type, message, errors } = reply.status < 300 ? {} : faultSchema.parse(reply.json);
    const error = (): ReconcileError => {
      const detail = [type, message ?? errors?.errors[0]?.message].filter(Boolean).join(': ');
      const quoted = detail.replaceAll(token, '***').slice(0, MAX_QUOTED_LENGTH);
      const text = `Designate answered ${reply.status} to ${method}${quoted && ` (${quoted})`}.`;
      return new DesignateError(reasonFor(method, reply.status, type), text, reply.status === 404 ? type : undefined);
    };
    return { ...reply, error };
  }
}

class DesignateError extends ReconcileError {
  /** With a 404, Designate's name for what it lacks. A proxy's 404 has none. */
  readonly missing: string | undefined;

  constructor(reason: string, message: string, missing: string | undefined) {
    super({ reason, message });
    this.missing = missing;
  }
}

/** For `catch`. Gives undefined only when Designate itself says that the zone or record set is not there. */
export function ifGone(error: unknown): undefined {
  if (error instanceof DesignateError && ['zone_not_found', 'recordset_not_found'].includes(error.missing ?? ''))
    return undefined;
  throw error;
}

export function pathOf(...parts: string[]): string {
  return parts.map((part) => `/${encodeURIComponent(part)}`).join('');
}

function parse<Schema extends z.ZodType>(schema: Schema, answer: Answer): z.output<Schema> {
  if (answer.status >= 300) throw answer.error();
  const parsed = schema.safeParse(answer.json);
  if (!parsed.success) throw unreachable(`Designate answered ${answer.status} with a body that is not as expected.`);
  return parsed.data;
}

function reasonFor(method: Method, status: number, fault: string | undefined): string {
  if (fault === 'illegal_child' || fault === 'illegal_parent') return 'Rejected';
  if (status === 400 && method !== 'GET') return 'Rejected';
  if (status === 401) return 'AuthenticationFailed';
  if (status === 403) return 'Forbidden';
  return status === 413 ? 'QuotaExceeded' : 'Unreachable';
}
