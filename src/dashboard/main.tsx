import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { queries, signIn } from './api.ts';
import { App } from './app.tsx';
import { navigate } from './route.ts';

/** The token leaves the address at once, so that a link copied from there is safe to share. */
function takeToken(): void {
  const token = /^#token=(.+)/.exec(location.hash)?.[1];
  if (!token) return;
  signIn(token);
  navigate('/', { replace: true });
}

takeToken();
addEventListener('hashchange', takeToken);
createRoot(document.getElementById('root')!).render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
);
