import { AsyncLocalStorage } from 'node:async_hooks';
import { readChannel, type ReadMark } from '../../toolkit/outbound/as-read.ts';
import { MASK } from '../../toolkit/masking/masked-logger.ts';
import { type HttpRequest, inspectHttpRequests } from './http-clients.ts';

type Listener = (description: string) => void;

/** CONNECT only opens a tunnel through a proxy, and each request in the tunnel is inspected by itself. */
const SENT_METHODS = new Set(['GET', 'HEAD', 'CONNECT']);

const runs = new AsyncLocalStorage<Listener>();
const readMarks = new AsyncLocalStorage<ReadMark>();
/** Requests that no run made, such as those of a module while it loads, or of a timer that it set. */
const strays = new Set<string>();
let holds = 0;
let inspecting: Promise<void> | undefined;

/**
 * Stops every HTTP request of this thread that could change something, unless `asRead` marks it. The function that it
 * returns ends the hold, and lists the stopped requests that no run made.
 */
export async function holdBackRequests(): Promise<() => string[]> {
  holds++;
  if (!inspecting) readChannel.bindStore(readMarks);
  await (inspecting ??= inspectHttpRequests(inspect));
  return () => {
    const stopped = [...strays];
    if (--holds === 0) strays.clear();
    return stopped;
  };
}

/** Tells `listener` of each request that is stopped in `run`. What `run` leaves behind is stopped even after the hold. */
export function withStoppedRequests<T>(listener: Listener, run: () => T): T {
  return readMarks.run({ open: false }, () => runs.run(listener, run));
}

function inspect({ method, origin, path }: HttpRequest): Error | undefined {
  const listener = runs.getStore();
  if ((!listener && holds === 0) || SENT_METHODS.has(method.toUpperCase()) || readMarks.getStore()?.open)
    return undefined;
  const url = URL.parse(path.startsWith('/') ? `${origin}${path}` : path);
  const target = `${method} ${url?.origin ?? origin}`;
  // A query often holds a token, and so may a path. Only a run knows which values to mask in it.
  if (listener) listener(target + withoutTokens(url?.pathname ?? ''));
  else strays.add(target);
  return new Error(`evenkeel plan did not send ${target}. If the request changes nothing, wrap it in asRead.`);
}

/** A webhook's URL often comes from a setting, which no mask knows. Its token is long, and mixes both cases. */
function withoutTokens(path: string): string {
  return path.replaceAll(/[\w-]{20,}/g, (word) => (/[a-z]/.test(word) && /[A-Z]/.test(word) ? MASK : word));
}
