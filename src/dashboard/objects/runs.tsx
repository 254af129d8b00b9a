import { Fragment, type ReactNode } from 'react';
import type { ObjectDetail, RunView } from '../../engine/http/api/schemas.ts';
import { causeLines, counted, durationText, errorText, resultNames, writeText } from '../../engine/http/api/wording.ts';
import { resultTones, When } from '../parts/badges.tsx';
import { Panel } from '../parts/panels.tsx';

export function Runs({ runs, omittedRuns, pending, queueProblem, now }: ObjectDetail): ReactNode {
  return (
    <Panel title="Recent runs" aside="newest first">
      {runs.length + pending.length === 0 && <p className="note">{queueProblem ?? 'None is on record.'}</p>}
      <ol className="runs">
        {pending.length > 0 && (
          <li className="next">
            <b>Next run</b>
            <dl>
              <Why causes={pending} />
            </dl>
          </li>
        )}
        {runs.map((run, index) => (
          <Fragment key={index}>
            {omittedRuns > 0 && index === runs.length - 1 && (
              <li className="next quiet">{counted(omittedRuns, 'more failure')}</li>
            )}
            <Run run={run} now={now} />
          </Fragment>
        ))}
      </ol>
    </Panel>
  );
}

function Run({ run, now }: { run: RunView; now: number }): ReactNode {
  const { result, reason, startedAt, durationMs, waitedMs, worker, writes, writeCount, error, traceId } = run;
  return (
    <li className={resultTones[result]}>
      <div className="line">
        <b className="text">{resultNames[result]}</b>
        {reason && <code>{reason}</code>}
        {error && <span className="quiet">{errorText(error)}</span>}
        <span className="quiet end" title={`On ${worker}`}>
          waited {durationText(waitedMs)} · took {durationText(durationMs)} ·{' '}
          <When at={Math.min(startedAt, now)} now={now} />
        </span>
      </div>
      <dl>
        <Why {...run} />
        {writeCount > 0 && (
          <>
            <dt>Wrote</dt>
            <dd className="writes">
              {writes.map((write, index) => (
                <span key={index}>{writeText(write)}</span>
              ))}
              {writeCount > writes.length && <span>{writeCount - writes.length} more</span>}
            </dd>
          </>
        )}
        {traceId && (
          <>
            <dt>Trace</dt>
            <dd>
              <code>{traceId}</code>
            </dd>
          </>
        )}
      </dl>
    </li>
  );
}

function Why(run: Pick<RunView, 'causes' | 'moreCauses'>): ReactNode {
  return (
    <>
      <dt>Why</dt>
      <dd>
        {causeLines(run).map((explanation, index) => (
          <div key={index}>{explanation}</div>
        ))}
      </dd>
    </>
  );
}
