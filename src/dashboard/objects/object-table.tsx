import type { ReactNode } from 'react';
import type { ObjectList, ObjectRow } from '../../engine/http/api/schemas.ts';
import { nextRunText, objectPath, resultNames, shortKind } from '../../engine/http/api/wording.ts';
import { resultTones, StateBadge, When } from '../parts/badges.tsx';

export function ObjectTable({ list: { objects, now } }: { list: ObjectList }): ReactNode {
  return (
    <table className="objects">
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
              <a className="object" href={`#${objectPath(row)}`}>
                {row.namespace && <span className="quiet">{row.namespace}/</span>}
                {row.name}
              </a>
            </td>
            <td title={`${row.kind}, under controller ${row.controller}`}>{shortKind(row.kind)}</td>
            <td>
              <StateBadge state={row.state} />
            </td>
            <td>
              <LastResult last={row.last} />
            </td>
            <td className="number quiet">{row.last && <When at={Math.min(row.last.at, now)} now={now} />}</td>
            <td className="number quiet">{nextRunText(row, now)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function LastResult({ last }: Pick<ObjectRow, 'last'>): ReactNode {
  if (!last) return <span className="quiet">Not run yet</span>;
  const { result, reason, failures = 0 } = last;
  return (
    <>
      <span className={`text ${resultTones[result]}`}>{resultNames[result]}</span>
      {failures > 1 && <span className="quiet"> ×{failures}</span>} {reason && <code>{reason}</code>}
    </>
  );
}
