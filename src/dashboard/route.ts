import { useSyncExternalStore } from 'react';

export type Filters = Record<string, string | number | undefined>;

/** In the query of the address, after the token of a sign-in link was refused. */
export const OLD_LINK = 'old-link';

function subscribe(onChange: () => void): () => void {
  addEventListener('hashchange', onChange);
  return () => removeEventListener('hashchange', onChange);
}

/** Every view lives in the fragment, so links to it work behind any proxy or port-forward. */
export function useRoute(): { path: string; query: URLSearchParams } {
  const [path, query] = useSyncExternalStore(subscribe, () => location.hash.slice(1)).split('?');
  return { path: path || '/', query: new URLSearchParams(query) };
}

export function navigate(to: string, { replace = false } = {}): void {
  history[replace ? 'replaceState' : 'pushState'](null, '', `#${to}`);
  // At once, where the browser's own event would come after the next key press and move the caret.
  dispatchEvent(new HashChangeEvent('hashchange'));
}

/** Below `/api`, and the page's own route as well. */
export function objectsPath(filters?: Filters): string {
  return `/objects${queryOf(filters)}`;
}

export function queryOf(filters: Filters = {}): string {
  const given = Object.entries(filters).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `?${new URLSearchParams(given)}` : '';
}
