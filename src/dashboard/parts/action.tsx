import { useMutation } from '@tanstack/react-query';
import { type LucideIcon, Pause, Play, RotateCw } from 'lucide-react';
import { createContext, type ReactNode, use, useEffect, useState } from 'react';
import type { Queued } from '../../engine/http/api/schemas.ts';
import { counted } from '../../engine/http/api/wording.ts';
import { queries, request, RequestError, useSession } from '../api.ts';
import { type Filters, queryOf } from '../route.ts';

const NOTICE_MS = 5000;
const Notify = createContext<(text: string) => void>(() => {});

function useNotify(): (text: string) => void {
  return use(Notify);
}

/** Shows how the last action went. */
export function Notices({ children }: { children: ReactNode }): ReactNode {
  const [notice, setNotice] = useState('');
  useEffect(() => {
    const timer = setTimeout(() => setNotice(''), NOTICE_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  return (
    <Notify value={setNotice}>
      {children}
      <div className="notice" role="status">
        {notice}
      </div>
    </Notify>
  );
}

interface ActionProps<Reply> {
  path: string;
  icon: LucideIcon;
  children: string;
  /** Added to the button's name, for those who cannot see what it is next to. */
  subject: string;
  said: (reply: Reply) => string;
  primary?: boolean;
}

export function Action<Reply>({ path, icon: Icon, children, subject, said, primary }: ActionProps<Reply>): ReactNode {
  const notify = useNotify();
  const mayAct = useSession()?.right === 'act';
  const action = useMutation({
    mutationFn: (asked: string) => request<Reply>('POST', asked),
    onSuccess: (reply) => notify(said(reply)),
    onError: (error) =>
      notify(
        error instanceof RequestError && error.status === 0
          ? `${error.message} The action may still take effect.`
          : error.message,
      ),
    onSettled: () => queries.invalidateQueries(),
  });
  // Pause turns into Resume with the first new answer, and is pending until the last.
  const isPending = action.isPending && action.variables === path;
  return (
    <button
      className={primary ? 'primary' : undefined}
      disabled={!mayAct}
      aria-busy={isPending}
      aria-label={`${children}: ${subject}`}
      title={mayAct ? undefined : 'This token can look but not act'}
      // The second click of a double click could land on the button that has taken this one's place.
      onClick={({ detail: clicks }) => isPending || clicks > 1 || action.mutate(path)}
    >
      <Icon /> {children}
    </button>
  );
}

/** `path` is that of an object or a controller. */
export function PauseAction({ path, subject, paused }: { path: string; subject: string; paused: boolean }): ReactNode {
  return (
    <Action<{ paused: boolean }>
      path={`${path}/${paused ? 'resume' : 'pause'}`}
      icon={paused ? Play : Pause}
      subject={subject}
      primary={paused}
      said={(reply) => (reply.paused ? `Paused ${subject}. Changes will wait for it.` : `Resumed ${subject}.`)}
    >
      {paused ? 'Resume' : 'Pause'}
    </Action>
  );
}

export function RetryAction({ controller, filters }: { controller: string; filters?: Filters }): ReactNode {
  return (
    <Action<Queued>
      path={`/controllers/${controller}/retry${queryOf(filters)}`}
      icon={RotateCw}
      subject={controller}
      said={({ queued }) => `Queued ${counted(queued, 'failing object')}.`}
    >
      Retry failing
    </Action>
  );
}
