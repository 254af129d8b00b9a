import { keepPreviousData, QueryCache, QueryClient, useQuery } from '@tanstack/react-query';
import { useState, useSyncExternalStore } from 'react';
import type { Overview, Session } from '../engine/http/api/schemas.ts';
import { PASS_COOKIE } from '../engine/http/api/wording.ts';

const TOKEN_KEY = 'evenkeel-token';
const PATIENCE_MS = 8000;

export class RequestError extends Error {
  /** 0 if the gateway did not answer. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export const queries = new QueryClient({
  queryCache: new QueryCache({
    onError: (error) => error instanceof RequestError && error.status === 401 && signOut(),
  }),
  // A gateway on this machine answers even when the browser thinks that it is offline.
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

export async function request<Reply>(method: string, path: string, token = storedToken()): Promise<Reply> {
  const reply = await replyOf(`api${path}`, { method, headers: { authorization: `Bearer ${token}` } });
  return (await reply.json()) as Reply;
}

export async function replyOf(url: string, options?: RequestInit): Promise<Response> {
  const reply = await fetch(url, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => {
    throw new RequestError(0, 'The gateway does not answer.');
  });
  if (reply.ok) return reply;
  const { message } = (await reply.json().catch(() => ({}))) as { message?: string };
  // The status of a proxy's own page says nothing of what was asked for.
  if (!message) throw new RequestError(0, `The gateway does not answer: something in between said ${reply.status}.`);
  throw new RequestError(reply.status, message);
}

interface Answer<Reply> {
  data: Reply | undefined;
  error: Error | null;
  dataUpdatedAt: number;
  /** It answers an earlier question. */
  isPlaceholderData: boolean;
}

/** Asks again and again while the page is visible. The last answer stays through an outage. */
export function useLive<Reply>(path: string, everyMs: number, { keepPrevious = false } = {}): Answer<Reply> {
  const { data, error, dataUpdatedAt, isPlaceholderData } = useQuery({
    queryKey: [path],
    queryFn: () => request<Reply>('GET', path),
    refetchInterval: everyMs,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
  });
  // A query that has never been answered forgets its error each time that it asks again.
  const [failure, setFailure] = useState<{ path: string; error: Error }>();
  if (error && error !== failure?.error) setFailure({ path, error });
  if (failure?.path === path && (data === undefined || isPlaceholderData))
    return { data: undefined, error: failure.error, dataUpdatedAt: 0, isPlaceholderData: false };
  if (failure && !error) setFailure(undefined);
  return { data, error, dataUpdatedAt, isPlaceholderData };
}

export function useOverview(): Answer<Overview> {
  return useLive('/overview', 1000);
}

export function useSession(): Session | undefined {
  return useQuery({
    queryKey: ['/session'],
    queryFn: () => request<Session>('GET', '/session'),
    staleTime: 60_000,
    refetchInterval: ({ state }) => !state.data && 1000,
  }).data;
}

export function storedToken(): string | null {
  return localStorage.getItem(TOKEN_KEY);
}

function subscribe(onChange: () => void): () => void {
  addEventListener('storage', onChange);
  return () => removeEventListener('storage', onChange);
}

export function useToken(): string | null {
  return useSyncExternalStore(subscribe, storedToken);
}

/** Not in a cookie, which the browser would also give to every other port of this host. */
export function signIn(token: string): void {
  localStorage.setItem(TOKEN_KEY, token);
  tokenChanged();
}

/** The page keeps this cookie itself, as only it knows its own address, and signing out must work without the gateway. */
export function keepPass(pass: string | undefined): void {
  const { pathname, protocol } = new URL('queues', location.href);
  const terms = [`Path=${pathname}`, 'SameSite=Strict', protocol === 'https:' && 'Secure', !pass && 'Max-Age=0'];
  document.cookie = [`${PASS_COOKIE}=${pass ?? ''}`, ...terms.filter(Boolean)].join('; ');
}

export function signOut(): void {
  keepPass(undefined);
  localStorage.removeItem(TOKEN_KEY);
  tokenChanged();
}

/** The browser tells only the other tabs. */
function tokenChanged(): void {
  queries.clear();
  dispatchEvent(new StorageEvent('storage'));
}
