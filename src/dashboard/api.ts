import { keepPreviousData, QueryCache, QueryClient, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useSyncExternalStore } from 'react';
import type { Overview, Session } from '../engine/http/api/schemas.ts';
import { SIGNED_OUT_COOKIE } from '../engine/http/api/wording.ts';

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
  const headers = { authorization: `Bearer ${token}` };
  const reply = await fetch(`api${path}`, { method, headers, signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => {
    throw new RequestError(0, 'The gateway does not answer.');
  });
  if (reply.ok) return (await reply.json()) as Reply;
  // A proxy in between may answer in HTML.
  const refusal = (await reply.json().catch(() => ({}))) as { message?: string };
  throw new RequestError(reply.status, refusal.message ?? `The gateway answered ${reply.status}.`);
}

/** Asks again and again while the page is visible. The last answer stays through an outage. */
export function useLive<Reply>(path: string, everyMs: number, { keepPrevious = false } = {}): UseQueryResult<Reply> {
  return useQuery({
    queryKey: [path],
    queryFn: () => request<Reply>('GET', path),
    refetchInterval: everyMs,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
  });
}

export function useOverview(): UseQueryResult<Overview> {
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

function storedToken(): string | null {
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

/** Only the gateway can remove the pass for Bull Board, and it may be away. It honours none that comes with this cookie. */
export function markSignedOut(isOut: boolean): void {
  document.cookie = `${SIGNED_OUT_COOKIE}=1; SameSite=Strict; Max-Age=${isOut ? 24 * 3600 : 0}`;
}

export function signOut(): void {
  markSignedOut(true);
  localStorage.removeItem(TOKEN_KEY);
  tokenChanged();
}

/** The browser tells only the other tabs. */
function tokenChanged(): void {
  queries.clear();
  dispatchEvent(new StorageEvent('storage'));
}
