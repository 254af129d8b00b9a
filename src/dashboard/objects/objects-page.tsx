import { ChevronLeft, ChevronRight, Clock, Inbox, Search, SearchX, X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect } from 'react';
import type { ObjectList } from '../../engine/http/api/schemas.ts';
import { resultNames, unlistedText } from '../../engine/http/api/wording.ts';
import { RequestError, useLive, useOverview } from '../api.ts';
import { RetryAction } from '../parts/action.tsx';
import { states } from '../parts/badges.tsx';
import { Callout, Empty, Loading } from '../parts/panels.tsx';
import { type Filters, navigate, objectsPath } from '../route.ts';
import { stepThroughObjects } from '../shortcuts.ts';
import { ObjectTable } from './object-table.tsx';

const PAGE = 50;
const STATES = ['failing', 'waiting', 'running', 'scheduled', 'paused', 'deleting', 'idle'] as const;
const RESULTS = ['done', 'waiting', 'failed', 'stalled'] as const;

export function ObjectsPage({ query }: { query: URLSearchParams }): ReactNode {
  const filters = Object.fromEntries(query);
  const { search = '', controller = '', namespace = '', state, result = '', reason, name: exactName } = filters;
  const controllers = useOverview().data?.controllers ?? [];
  const {
    data: answer,
    error,
    isPlaceholderData,
  } = useLive<ObjectList>(objectsPath({ ...filters, limit: PAGE }), 2000, { keepPrevious: true });
  const pathWith = (change: Filters): string => objectsPath({ ...filters, offset: undefined, ...change });
  const filtered = Object.values(filters).some(Boolean);
  // The gateway's refusal says more than an older list does.
  const data = error instanceof RequestError && error.status > 0 ? undefined : answer;
  const isPastTheEnd = data && !isPlaceholderData && data.total > 0 && data.objects.length === 0;
  const lastPage = isPastTheEnd && pathWith({ offset: Math.floor((data.total - 1) / PAGE) * PAGE });
  useEffect(() => {
    if (lastPage) navigate(lastPage, { replace: true });
  }, [lastPage]);

  return (
    <>
      <title>Objects · evenkeel</title>
      <h1 className="unseen">Objects</h1>
      <search className="filters">
        <label className="search">
          <Search />
          <input
            id="search"
            type="search"
            aria-label="Search"
            placeholder="Search by namespace/name"
            maxLength={320}
            autoComplete="off"
            spellCheck={false}
            value={search}
            onChange={({ target }) => navigate(pathWith({ search: target.value }), { replace: true })}
            onKeyDown={leaveForResults}
          />
        </label>
        <input
          aria-label="Namespace"
          placeholder="Namespace"
          size={14}
          autoComplete="off"
          spellCheck={false}
          value={namespace}
          onChange={({ target }) => navigate(pathWith({ namespace: target.value.trim() }), { replace: true })}
        />
        <select
          aria-label="Controller"
          value={controller}
          onChange={({ target }) => navigate(pathWith({ controller: target.value }))}
        >
          <option value="">All controllers</option>
          {controllers.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <select
          aria-label="Last result"
          value={result}
          onChange={({ target }) => navigate(pathWith({ result: target.value }))}
        >
          <option value="">Any result</option>
          {RESULTS.map((name) => (
            <option key={name} value={name}>
              {resultNames[name]}
            </option>
          ))}
        </select>
        <nav className="segments" aria-label="State">
          {[undefined, ...STATES].map((name) => (
            <a key={name ?? ''} href={`#${pathWith({ state: name })}`} aria-current={name === state}>
              {name ? states[name].label : 'All'}
            </a>
          ))}
        </nav>
        {Object.entries({ reason, name: exactName, state: state === 'contested' && state }).map(
          ([filter, value]) =>
            value && (
              <button
                key={filter}
                aria-label={`Remove the filter ${value}`}
                onClick={() => navigate(pathWith({ [filter]: undefined }))}
              >
                {value} <X />
              </button>
            ),
        )}
        {state === 'failing' && controller && (
          <RetryAction controller={controller} filters={{ search, namespace, name: exactName, result, reason }} />
        )}
      </search>
      {!data && !error && <Loading />}
      {!data && error && (
        <Empty icon={SearchX} title={error.message}>
          <a href="#/objects">Show all objects</a>
        </Empty>
      )}
      {data?.unlisted && (
        <Callout tone="warn" icon={Clock}>
          {unlistedText(data.unlisted)}
        </Callout>
      )}
      {data && (data.objects.length > 0 || (data.total === 0 && !data.unlisted)) && (
        <section className="card" aria-label="Objects">
          {data.objects.length > 0 ? (
            <>
              <ObjectTable list={data} />
              <Pages
                offset={Number(filters.offset ?? 0)}
                total={data.total}
                go={(offset) => navigate(pathWith({ offset }))}
              />
            </>
          ) : filtered ? (
            <Empty icon={SearchX} title="No object matches">
              <a href="#/objects">Show all objects</a>
            </Empty>
          ) : (
            <Empty icon={Inbox} title="No objects yet">
              Apply one, and it appears here.
            </Empty>
          )}
        </section>
      )}
    </>
  );
}

function leaveForResults(event: KeyboardEvent): void {
  if (event.key !== 'ArrowDown' && event.key !== 'Enter') return;
  event.preventDefault();
  stepThroughObjects(1);
}

function Pages({ offset, total, go }: { offset: number; total: number; go: (offset: number) => void }): ReactNode {
  const [first, last, all] = [offset + 1, Math.min(total, offset + PAGE), total].map((n) => n.toLocaleString('en'));
  return (
    <footer className="pages">
      <span className="quiet" aria-live="polite">
        {first}–{last} of {all}
      </span>
      <button
        className="icon"
        aria-label="Previous page"
        disabled={offset === 0}
        onClick={() => go(Math.max(0, offset - PAGE))}
      >
        <ChevronLeft />
      </button>
      <button
        className="icon"
        aria-label="Next page"
        disabled={offset + PAGE >= total}
        onClick={() => go(offset + PAGE)}
      >
        <ChevronRight />
      </button>
    </footer>
  );
}
