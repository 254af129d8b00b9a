import { CircleAlert, CircleCheck, CirclePause, Clock, Ghost, type LucideIcon, RotateCw, Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ObjectDetail } from '../../engine/http/api/schemas.ts';
import { shortKind } from '../../engine/http/api/wording.ts';
import { RequestError, useLive, useOverview } from '../api.ts';
import { Action, PauseAction } from '../parts/action.tsx';
import { Badge, StateBadge, type Tone, When } from '../parts/badges.tsx';
import { Callout, Empty, Loading, Panel } from '../parts/panels.tsx';
import { objectsPath } from '../route.ts';
import { Events } from './events.tsx';
import { Runs } from './runs.tsx';
import { Links } from './links.tsx';

export function ObjectPage({ path }: { path: string }): ReactNode {
  const { data, error, dataUpdatedAt } = useLive<ObjectDetail>(path, 1000);
  const overview = useOverview();
  if (error instanceof RequestError && error.status === 404) {
    return (
      <Empty icon={Ghost} title={error.message}>
        <a href="#/objects">Show all objects</a>
      </Empty>
    );
  }
  if (!data)
    return error ? (
      <Empty icon={Unplug} title={error.message}>
        Trying again.
      </Empty>
    ) : (
      <Loading />
    );
  const { controller, kind, namespace, name, state, diagnosis, message, missing, last } = data;
  const [tone, icon] = moodOf(data, overview.data?.problems.some(({ outage }) => outage) === true);
  return (
    <>
      <title>{`${name} · evenkeel`}</title>
      <div className="heading">
        <div>
          <nav className="quiet" aria-label="Place">
            <a href={`#${objectsPath({ controller })}`}>{kind}</a>
            {namespace && (
              <>
                {' '}
                / <a href={`#${objectsPath({ controller, namespace })}`}>{namespace}</a>
              </>
            )}
          </nav>
          <h1>
            {name} <StateBadge {...data} />
          </h1>
        </div>
        <span className="actions">
          {state !== 'paused' && (
            <Action
              path={`${path}/requeue`}
              icon={RotateCw}
              subject={name}
              said={() => `Queued ${shortKind(kind)} ${name}.`}
              primary
            >
              Run now
            </Action>
          )}
          {!missing && <PauseAction path={path} subject={name} paused={state === 'paused'} />}
        </span>
      </div>
      <Callout tone={error ? 'plain' : tone} icon={error ? Unplug : icon}>
        {error && !overview.error && (
          <p>
            {error.message} What you see is from {new Date(dataUpdatedAt).toLocaleTimeString()}.
          </p>
        )}
        <strong>{diagnosis}</strong>
        {message && (
          <p className="message">
            <code>{last?.reason}</code> {message}
          </p>
        )}
      </Callout>
      <div className="columns uneven">
        <Runs {...data} />
        <div className="stack">
          <Links {...data} />
          <Conditions {...data} />
          <Events {...data} />
        </div>
      </div>
    </>
  );
}

function moodOf({ state, last, deletingSince, contested }: ObjectDetail, isOutage: boolean): [Tone, LucideIcon] {
  if (state === 'failing') return ['bad', CircleAlert];
  if (state === 'paused') return ['warn', CirclePause];
  if (deletingSince || contested) return ['warn', Clock];
  if (state === 'running' || state === 'waiting') return ['busy', Clock];
  return last?.result === 'done' ? [isOutage ? 'plain' : 'good', CircleCheck] : ['warn', Clock];
}

function Conditions({ conditions, conditionsProblem, deletingSince, now }: ObjectDetail): ReactNode {
  return (
    <Panel title="Conditions" aside="live from the cluster">
      {conditions.length === 0 && <p className="note">{conditionsProblem ?? 'It has none.'}</p>}
      <ul className="conditions">
        {conditions.map(({ type, status, reason, message, lastTransitionTime }, index) => (
          <li key={index}>
            <div className="line">
              <b>{type}</b>
              <Badge tone={deletingSince && toneOf(type, status) === 'good' ? 'plain' : toneOf(type, status)}>
                {status ?? 'Unknown'}
              </Badge>
              {reason && <code>{reason}</code>}
              <span className="quiet end">
                {lastTransitionTime && <When at={Math.min(now, Date.parse(lastTransitionTime))} now={now} />}
              </span>
            </div>
            {message && <p className="message">{message}</p>}
          </li>
        ))}
      </ul>
    </Panel>
  );
}

/** `True` is good news for some types and bad for others, so only those with a settled meaning get a colour. */
function toneOf(type: string, status: string | undefined): Tone {
  if (/(Ready|Available)$/.test(type)) return status === 'True' ? 'good' : status === 'False' ? 'bad' : 'plain';
  return /^(Stalled|Degraded)$/.test(type) && status === 'True' ? 'bad' : 'plain';
}
