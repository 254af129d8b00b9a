import { subscribe } from 'node:diagnostics_channel';
import type { ClientRequest } from 'node:http';
import type { ClientHttp2Session, OutgoingHttpHeaders } from 'node:http2';
import { duplexPair } from 'node:stream';

export interface HttpRequest {
  method: string;
  origin: string;
  /** With its query. A request through a proxy has a whole URL here. */
  path: string;
}

/** Called in the async context of whoever makes the request. An error stops the request, which then fails with it. */
export type Inspector = (request: HttpRequest) => Error | undefined;

/** Shows `inspect` every request of this thread's HTTP clients before any of it is sent. This cannot be undone. */
export async function inspectHttpRequests(inspect: Inspector): Promise<void> {
  inspectUndici(inspect);
  inspectHttp1(inspect);
  await inspectHttp2(inspect);
}

/** Every copy of undici publishes on this channel, the one behind Node's `fetch` too, whichever dispatcher is used. */
function inspectUndici(inspect: Inspector): void {
  subscribe('undici:request:create', (message) => {
    const { request } = message as { request: HttpRequest };
    const error = inspect(request);
    if (!error) return;
    // A subscriber cannot throw. undici calls this method just before it writes, and gives the request up if it throws.
    const refuse = (): never => {
      throw error;
    };
    // It is `onConnect` up to undici 7, and `onRequestStart` from undici 8.
    Object.assign(request, { onConnect: refuse, onRequestStart: refuse });
  });
}

/** `node:http` and `node:https` publish from the request's constructor, before it has been given a socket. */
function inspectHttp1(inspect: Inspector): void {
  subscribe('http.client.request.created', (message) => {
    const { request } = message as { request: ClientRequest };
    const { method, protocol, host, path } = request;
    const error = inspect({ method, origin: `${protocol}//${String(request.getHeader('host') ?? host)}`, path });
    if (error) request.on('error', ignore).destroy(error);
  });
}

/** `node:http2` publishes only after it has queued the headers, which is too late, so its `request` is wrapped. */
async function inspectHttp2(inspect: Inspector): Promise<void> {
  const { connect } = await import('node:http2');
  // Node does not export the class of sessions. This one, on a stream that leads nowhere, is made only to find it.
  const sample = connect('http://unused.invalid', { createConnection: () => duplexPair()[0] }).on('error', ignore);
  const prototype = Object.getPrototypeOf(sample) as { request: ClientHttp2Session['request'] };
  sample.destroy();

  // undici's requests were inspected when they were made. It opens their streams later, in another async context.
  let fromUndici = false;
  subscribe('undici:client:sendHeaders', (message) => {
    fromUndici = /^:method: /m.test((message as { headers: string }).headers);
    queueMicrotask(() => (fromUndici = false));
  });

  const { request } = prototype;
  prototype.request = function (this: ClientHttp2Session, headers, options) {
    const error = fromUndici ? undefined : inspect(describeHttp2(this, headers));
    fromUndici = false;
    if (!error) return request.call(this, headers, options);
    // Node destroys a stream whose signal is already aborted, and sends nothing for it.
    return request.call(this, headers, { ...options, signal: AbortSignal.abort(error) }).on('error', ignore);
  };
}

/** The headers are an object, or a flat list of names and values. */
function describeHttp2(
  session: ClientHttp2Session,
  headers: OutgoingHttpHeaders | readonly string[] = {},
): HttpRequest {
  const flat: unknown[] = Array.isArray(headers) ? headers : Object.entries(headers).flat();
  const header = (name: string): string | undefined => {
    const index = flat.findIndex((item, at) => at % 2 === 0 && String(item).toLowerCase() === name);
    return index < 0 ? undefined : (flat[index + 1] as string | undefined);
  };
  // A session has no public field for the authority that it was opened with, and no socket until it has connected.
  const key = Object.getOwnPropertySymbols(session).find(({ description }) => description === 'authority');
  const authority = header(':authority') ?? String(key ? Reflect.get(session, key) : 'unknown');
  const scheme = header(':scheme') ?? (session.encrypted === false ? 'http' : 'https');
  return { method: header(':method') ?? 'GET', origin: `${scheme}://${authority}`, path: header(':path') ?? '/' };
}

/** A stopped request that nobody listens to must not end the process. */
function ignore(): void {}
