import { memo, type ReactNode } from 'react';
import type { Activity, ControllerView } from '../../engine/http/api/schemas.ts';
import { counted, durationText } from '../../engine/http/api/wording.ts';
import { useLive } from '../api.ts';
import { PauseAction, RetryAction } from '../parts/action.tsx';
import { Badge, states } from '../parts/badges.tsx';
import { type Filters, objectsPath } from '../route.ts';
import { Chart, type Line } from './chart.tsx';

const [TEAL, VIOLET, RED] = ['#14a3b0', '#8b7cf0', '#e5565b'];
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export function ControllerCard({ controller }: { controller: ControllerView }): ReactNode {
  const { name, kind, paused, objects, workers, failing = 0, notReady, deleting } = controller;
  const link = (filters: Filters, text: string): ReactNode => (
    <a href={`#${objectsPath({ controller: name, ...filters })}`}>{text}</a>
  );
  return (
    <section className="card controller" aria-label={`Controller ${name}`}>
      <header>
        <h2>{name}</h2>
        {paused && <Badge tone="warn">Paused</Badge>}
        <span className="quiet about">
          {kind} · {link({}, objects === undefined ? 'not listed yet' : counted(objects, 'object'))}
          {!!notReady && <> · {link({ result: 'waiting' }, `${notReady.toLocaleString('en')} not ready`)}</>}
          {!!deleting && <> · {link({ state: 'deleting' }, `${deleting.toLocaleString('en')} being deleted`)}</>}
          {workers !== undefined && ` · ${counted(workers, 'worker')}`}
        </span>
        <span className="actions">
          {failing > 0 && <RetryAction controller={name} />}
          <PauseAction path={`/controllers/${name}`} subject={name} paused={paused === true} />
        </span>
      </header>
      <div className="figures">
        <div className="counts">
          {(['waiting', 'running', 'scheduled', 'failing'] as const).map((state) => (
            <a
              key={state}
              className={controller[state] ? states[state].tone : 'none'}
              href={`#${objectsPath({ controller: name, state })}`}
            >
              <b>{controller[state]?.toLocaleString('en') ?? '?'}</b> {states[state].label}
            </a>
          ))}
        </div>
        <Charts name={name} />
      </div>
    </section>
  );
}

/** Counts change every second, and these are drawn only when their own data does. */
const Charts = memo(({ name }: { name: string }): ReactNode => {
  const { data, error } = useLive<Activity>(`/controllers/${name}/activity`, 5000);
  if (error) return <p className="calm">The charts cannot be read</p>;
  const points = data?.points;
  if (!points?.some(({ runMs }) => runMs))
    return <p className="calm">{points && 'No runs to chart in the last ten minutes'}</p>;
  const times = points.map(({ at }) => at);
  const rates = [
    { label: 'all', colour: TEAL, values: points.map(({ runsPerSecond }) => runsPerSecond) },
    {
      label: 'failed',
      colour: RED,
      onlyAboveZero: true,
      values: points.map(({ failuresPerSecond }) => failuresPerSecond),
    },
  ];
  const quantiles = (measure: 'waitMs' | 'runMs'): Line[] => [
    { label: 'p50', colour: TEAL, values: points.map((point) => point[measure]?.[0] ?? null) },
    { label: 'p95', colour: VIOLET, values: points.map((point) => point[measure]?.[1] ?? null) },
  ];
  return (
    <>
      <Chart title="Runs a second" times={times} lines={rates} format={(rate) => compact.format(rate)} />
      <Chart title="Queue wait" times={times} lines={quantiles('waitMs')} format={durationText} />
      <Chart title="Run time" times={times} lines={quantiles('runMs')} format={durationText} />
    </>
  );
});
