import { StringDecoder } from 'node:string_decoder';
import type { Dispatcher } from 'undici';

export interface Exchanged extends Pick<Dispatcher.ResponseData, 'statusCode' | 'headers'> {
  text: string;
}

/** Ends a caller's requests. `check` throws once no new request may start, even if the signal has yet to fire. */
export interface Guard {
  readonly signal: AbortSignal;
  check?(): void;
}

/**
 * One request and its whole reply. undici's `request` builds a stream for each reply, which costs more than the rest
 * of a small exchange. It also could not ask the guard again when a queued request finally gets its connection.
 */
export function exchange(
  dispatcher: Dispatcher,
  options: Dispatcher.DispatchOptions,
  guard: Guard | undefined,
): Promise<Exchanged> {
  const { promise, resolve, reject } = Promise.withResolvers<Exchanged>();
  const decoder = new StringDecoder();
  let text = '';
  let head: Omit<Exchanged, 'text'>;
  let started: Dispatcher.DispatchController | undefined;
  const fail = (error: unknown): void => {
    guard?.signal.removeEventListener('abort', onAbort);
    reject(error);
  };
  const onAbort = (): void => {
    fail(guard!.signal.reason);
    started?.abort(guard!.signal.reason as Error);
  };
  guard?.signal.addEventListener('abort', onAbort);

  dispatcher.dispatch(options, {
    onRequestStart(controller) {
      started = controller;
      guard?.signal.throwIfAborted();
      guard?.check?.();
    },
    onResponseStart(_controller, statusCode, headers) {
      head = { statusCode, headers };
    },
    onResponseData(_controller, chunk) {
      text += decoder.write(chunk);
    },
    onResponseEnd() {
      guard?.signal.removeEventListener('abort', onAbort);
      resolve({ ...head, text: text + decoder.end() });
    },
    onResponseError: (_controller, error) => fail(error),
  });
  return promise;
}
