import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { queries, request, RequestError, signIn, storedToken } from './api.ts';
import { App } from './app.tsx';
import { navigate, OLD_LINK } from './route.ts';

/** The token leaves the address at once, so that a link copied from there is safe to share. */
async function takeToken(): Promise<void> {
  const token = /^#token=(.+)/.exec(location.hash)?.[1];
  if (!token) return;
  navigate('/', { replace: true });
  await tryToken(token);
}

async function tryToken(token: string): Promise<void> {
  const status = await request('GET', '/session', token).then(
    () => 200,
    (error: unknown) => (error instanceof RequestError ? error.status : 0),
  );
  if (status === 401) navigate(`/?${OLD_LINK}`, { replace: true });
  else if (status === 200 || !storedToken()) signIn(token);
  // A gateway that does not answer has not said which of the two tokens is good.
  else setTimeout(() => void tryToken(token), 1000);
}

addEventListener('hashchange', () => void takeToken());
void takeToken().then(() =>
  createRoot(document.getElementById('root')!).render(
    <QueryClientProvider client={queries}>
      <App />
    </QueryClientProvider>,
  ),
);
