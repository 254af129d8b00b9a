import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { request, RequestError, signIn } from './api.ts';
import { navigate, OLD_LINK, useRoute } from './route.ts';

export function SignIn(): ReactNode {
  const fromOldLink = useRoute().query.has(OLD_LINK);
  const { mutate, error, isPending } = useMutation({
    mutationFn: (token: string) => request('GET', '/session', token).then(() => signIn(token)),
    onMutate: () => fromOldLink && navigate('/', { replace: true }),
  });
  const refused = error instanceof RequestError && error.status === 401;
  return (
    <main className="sign-in">
      <form className="card" action={(form) => mutate((form.get('token') as string).trim())}>
        <h1 className="brand">
          <img src="assets/icon.svg" alt="" /> evenkeel
        </h1>
        <label htmlFor="token">Token</label>
        <input
          id="token"
          name="token"
          type="password"
          autoComplete="current-password"
          pattern="\s*[!-~]+\s*"
          required
          autoFocus
        />
        {fromOldLink && (
          <p className="bad text" role="alert">
            That sign-in link is out of date. A gateway without a token of its own prints a new link at each start.
          </p>
        )}
        {error && (
          <p className="bad text" role="alert">
            {refused ? 'That token is wrong.' : error.message}
          </p>
        )}
        <button className="primary" disabled={isPending}>
          Sign in
        </button>
        <p className="quiet">
          Use <code>EVENKEEL_TOKEN</code> or <code>EVENKEEL_READ_TOKEN</code>. If the gateway was started without one,
          open the link that it printed.
        </p>
      </form>
    </main>
  );
}
