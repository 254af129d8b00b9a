import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { queries, request, RequestError, signIn } from './api.ts';
import { App } from './app.tsx';
import { navigate, OLD_LINK } from './route.ts';

/** The token leaves the address at once, so that a link copied from there is safe to share. */
async function takeToken(): Promise<void> {
  const token = /^#token=(.+)/.exec(location.hash)?.[1];
  if (!token) return;
  navigate('/', { replace: true });
  // A gateway that does not answer has said nothing against the token.
  const refused = await request('GET', '/session', token).then(
    () => false,
    (error: unknown) => error instanceof RequestError && error.status === 401,
  );
  if (refused) navigate(`/?${OLD_LINK}`, { replace: true });
  else signIn(token);
}

addEventListener('hashchange', () => void takeToken());
void takeToken().then(() =>
  createRoot(document.getElementById('root')!).render(
    <QueryClientProvider client={queries}>
      <App />
    </QueryClientProvider>,
  ),
);
