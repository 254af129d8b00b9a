import { ArrowUpRight, Keyboard, LogOut, SunMoon } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { signOut, useSession } from './api.ts';
import { Badge } from './parts/badges.tsx';
import { navigate } from './route.ts';
import { onKey, shortcuts, switchTheme } from './shortcuts.ts';

const healths = {
  live: <Badge tone="good">Live</Badge>,
  outage: <Badge tone="bad">Outage</Badge>,
  disconnected: <Badge tone="bad">Disconnected</Badge>,
};

export function Header({ path, health }: { path: string; health: keyof typeof healths }): ReactNode {
  const session = useSession();
  const help = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);

  return (
    <header className="top">
      <a className="brand" href="#/" aria-label="evenkeel">
        <img src="assets/icon.svg" alt="" /> evenkeel
      </a>
      <nav aria-label="Views">
        <a href="#/" aria-current={path === '/' && 'page'}>
          Overview
        </a>
        <a href="#/objects" aria-current={path.includes('/objects') && 'page'}>
          Objects
        </a>
        <button onClick={() => navigate('/queues')}>
          Raw queues <ArrowUpRight />
        </button>
      </nav>
      <div className="tools">
        {session?.right === 'read' && <Badge tone="plain">Read only</Badge>}
        {healths[health]}
        <button
          id="help"
          className="icon wide-only"
          title="Keys"
          aria-label="Keys"
          onClick={() => help.current!.showModal()}
        >
          <Keyboard />
        </button>
        <button className="icon" title="Light or dark" aria-label="Light or dark" onClick={switchTheme}>
          <SunMoon />
        </button>
        <button className="icon" title="Sign out" aria-label="Sign out" onClick={signOut}>
          <LogOut />
        </button>
      </div>
      <dialog ref={help} className="card" aria-label="Keys" closedby="any">
        <h2>Keys</h2>
        <dl>
          {Object.entries(shortcuts).map(([key, { does }]) => (
            <div key={key}>
              <dt>
                <kbd>{key}</kbd>
              </dt>
              <dd>{does}</dd>
            </div>
          ))}
        </dl>
        <form method="dialog">
          <span className="quiet">evenkeel {session?.version}</span>
          <button>Close</button>
        </form>
      </dialog>
    </header>
  );
}
