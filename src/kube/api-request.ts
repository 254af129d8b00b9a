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

/** Told of each request of one client once it is answered, in the async context of the caller. */
export type RequestListener = (request: ApiRequest) => void;
