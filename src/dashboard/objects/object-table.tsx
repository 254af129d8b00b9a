import { type ReactNode, useEffect, useRef } from 'react';
import type { ObjectList, ObjectRow } from '../../engine/http/api/schemas.ts';
import { counted, nextRunText, objectPath, resultNames, shortKind } from '../../engine/http/api/wording.ts';
import { resultTones, StateBadge, When } from '../parts/badges.tsx';

export function ObjectTable({ list: { objects, now } }: { list: ObjectList }): ReactNode {
  const table = useRef<HTMLTableElement>(null);
  // Each entry of the browser's history remembers the object that was opened from it.
  useEffect(() => {
    const links = [...table.current!.querySelectorAll('a')];
    links.find(({ href }) => href === history.state)?.focus();
  }, []);
  return (
    <table ref={table} className="objects">
      <thead>
        <tr>
          <th>Object</th>
          <th>Kind</th>
          <th>State</th>
          <th>Last result</th>
          <th className="number">Last run</th>
          <th className="number">Next run</th>
        </tr>
      </thead>
      <tbody>
        {objects.map((row) => (
          <tr key={objectPath(row)}>
            <td className="name">
              <a
                className="object"
                href={`#${objectPath(row)}`}
                onClick={({ currentTarget }) => history.replaceState(currentTarget.href, '')}
              >
                {row.namespace && <span className="quiet">{row.namespace}/</span>}
                {row.name}
              </a>
            </td>
            <td title={`${row.kind}, under controller ${row.controller}`}>{shortKind(row.kind)}</td>
            <td>
              <StateBadge {...row} />
            </td>
            <td>
              <LastResult {...row} />
            </td>
            <td className="number quiet">{row.last && <When at={Math.min(row.last.at, now)} now={now} />}</td>
            <td className="number quiet">{nextRunText(row, now)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function LastResult({ last, state }: ObjectRow): ReactNode {
  if (!last) return <span className="quiet">{state === 'unknown' ? 'Unknown' : 'None on record'}</span>;
  const { result, reason, failures = 0 } = last;
  const isFailure = result === 'failed' || result === 'stalled';
  const count = isFailure ? failures > 1 && `×${failures}` : `after ${counted(failures, 'failure')}`;
  return (
    <>
      <span className={`text ${resultTones[result]}`}>{resultNames[result]}</span>
      {failures > 0 && <span className="quiet"> {count}</span>} {reason && <code>{reason}</code>}
    </>
  );
}
