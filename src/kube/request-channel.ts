import { channel } from 'node:diagnostics_channel';

export interface ApiRequest {
  method: string;
  /** With its query. */
  path: string;
  server: URL;
  /** `undefined` if no reply came. */
  status: number | undefined;
  /** By `performance.now()`. */
  startedAt: number;
}

/** Told of each request to the API server once it is answered, in the async context of the caller. */
export const requestChannel = channel('evenkeel:api-request');

/** Returns the function that stops listening. */
export function onApiRequest(listener: (request: ApiRequest) => void): () => void {
  const subscriber = (message: unknown): void => listener(message as ApiRequest);
  requestChannel.subscribe(subscriber);
  return () => requestChannel.unsubscribe(subscriber);
}
