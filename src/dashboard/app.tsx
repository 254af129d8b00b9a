import { Compass, KeyRound, Unplug } from 'lucide-react';
import { type ReactNode, useLayoutEffect } from 'react';
import { useOverview, useToken } from './api.ts';
import { Header } from './header.tsx';
import { ObjectPage } from './objects/object-page.tsx';
import { ObjectsPage } from './objects/objects-page.tsx';
import { OverviewPage } from './overview/overview-page.tsx';
import { Notices } from './parts/action.tsx';
import { Callout, Empty } from './parts/panels.tsx';
import { RawQueues } from './raw-queues.tsx';
import { OLD_LINK, useRoute } from './route.ts';
import { SignIn } from './sign-in.tsx';

export function App(): ReactNode {
  const token = useToken();
  return token ? <Dashboard key={token} /> : <SignIn />;
}

function Dashboard(): ReactNode {
  const { path, query } = useRoute();
  const { data, error, dataUpdatedAt } = useOverview();
  const offset = query.get('offset');
  // Before a list gives the keyboard back its place, which scrolls there.
  useLayoutEffect(() => {
    scrollTo(0, 0);
  }, [path, offset]);
  const allOutages = data?.problems.filter(({ outage }) => outage) ?? [];
  // These two say it themselves.
  const outages = error || path === '/' || path === '/queues' ? [] : allOutages;
  return (
    <Notices>
      <Header path={path} health={error ? 'disconnected' : allOutages.length > 0 ? 'outage' : 'live'} />
      <main className={error ? 'stale' : undefined}>
        {error && (
          <Callout tone="bad" icon={Unplug} role="alert">
            <strong>{error.message}</strong> Trying again.
            {dataUpdatedAt > 0 && ` What you see is from ${new Date(dataUpdatedAt).toLocaleTimeString()}.`}
          </Callout>
        )}
        {outages.map(({ message }) => (
          <Callout key={message} tone="bad" icon={Unplug} role="alert">
            <strong>{message}</strong>
          </Callout>
        ))}
        {query.has(OLD_LINK) && (
          <Callout tone="warn" icon={KeyRound} role="alert">
            That sign-in link is out of date. You are still signed in.
          </Callout>
        )}
        <View path={path} query={query} />
      </main>
    </Notices>
  );
}

function View({ path, query }: { path: string; query: URLSearchParams }): ReactNode {
  if (path === '/') return <OverviewPage />;
  if (path === '/queues') return <RawQueues to={query.get('to') ?? ''} />;
  if (path === '/objects') return <ObjectsPage query={query} />;
  if (/^\/controllers\/[\w-]+\/objects\/[\w-]+\/[^/\\]+$/.test(path)) return <ObjectPage key={path} path={path} />;
  return (
    <Empty icon={Compass} title="There is no such page">
      <a href="#/">Go to the overview</a>
    </Empty>
  );
}
