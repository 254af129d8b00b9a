import { CircleAlert, CircleCheck, Clock, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ObjectList, Overview, Problem } from '../../engine/http/api/schemas.ts';
import { counted } from '../../engine/http/api/wording.ts';
import { useLive, useOverview } from '../api.ts';
import { ObjectTable } from '../objects/object-table.tsx';
import { Callout, Loading } from '../parts/panels.tsx';
import { objectsPath } from '../route.ts';
import { ControllerCard } from './controller-card.tsx';
import { Processes, Watches } from './fleet.tsx';

const FAILING_SHOWN = 4;

export function OverviewPage(): ReactNode {
  const { data, error } = useOverview();
  if (!data) return !error && <Loading />;
  const { problems, controllers } = data;
  const objects = controllers.reduce((sum, controller) => sum + (controller.objects ?? 0), 0);
  return (
    <>
      <title>{problems.length > 0 ? `(${problems.length}) evenkeel` : 'evenkeel'}</title>
      <h1 className="unseen">Overview</h1>
      {problems.length > 0 ? (
        <Trouble {...data} />
      ) : error ? null : data.counting ? (
        <Callout tone="busy" icon={Clock}>
          The objects are still being counted.
        </Callout>
      ) : (
        <Callout tone="good" icon={CircleCheck}>
          <strong>Nothing needs attention.</strong> {counted(objects, 'object')} under{' '}
          {counted(controllers.length, 'controller')}.
        </Callout>
      )}
      {controllers.map((controller) => (
        <ControllerCard key={controller.name} controller={controller} />
      ))}
      <div className="columns">
        <Processes members={data.members} />
        <Watches watches={data.watches} />
      </div>
    </>
  );
}

function Trouble({ problems }: Overview): ReactNode {
  return (
    <section className="card trouble" aria-label="Needs attention">
      <ul>
        {problems.map((problem, index) => (
          <ProblemLine key={linkKeyOf(problem) ?? index} {...problem} />
        ))}
      </ul>
      {problems.some(({ state }) => state === 'failing') && <FirstFailing />}
    </section>
  );
}

/** A line with a link stays the same element as others come and go, so that the focus or a click lands on no other. */
function linkKeyOf({ message, controller, state, result, reason }: Problem): string | undefined {
  return (state ?? result) && `${controller} ${reason} ${message.replaceAll(/[\d,]/g, '')}`;
}

function ProblemLine({ severity, message, example, controller, state, result, reason }: Problem): ReactNode {
  return (
    <li className={severity === 'error' ? 'bad' : 'warn'}>
      {severity === 'error' ? <CircleAlert aria-label="Error" /> : <TriangleAlert aria-label="Warning" />}
      <span>
        {message}
        {example && <span className="example quiet">{example}</span>}
      </span>
      {(state ?? result) && <a href={`#${objectsPath({ controller, state, result, reason })}`}>Show</a>}
    </li>
  );
}

function FirstFailing(): ReactNode {
  const { data } = useLive<ObjectList>(objectsPath({ state: 'failing', limit: FAILING_SHOWN }), 2000);
  return data && data.total > 0 && <ObjectTable list={data} />;
}
