import type { ReactNode } from 'react';
import type { ObjectDetail } from '../../engine/http/api/schemas.ts';
import { counted } from '../../engine/http/api/wording.ts';
import { Badge, When } from '../parts/badges.tsx';
import { Panel } from '../parts/panels.tsx';

export function Events({ events, eventsCount, eventsProblem, now }: ObjectDetail): ReactNode {
  return (
    <Panel title="Events" aside="newest first">
      {events.length === 0 && <p className="note">{eventsProblem ?? 'The cluster has none for it.'}</p>}
      <ul className="conditions">
        {events.map(({ type, reason, message, from, count, at }, index) => (
          <li key={index}>
            <div className="line">
              <Badge tone={type === 'Warning' ? 'warn' : 'plain'}>{type}</Badge>
              {reason && <code>{reason}</code>}
              {count > 1 && <span className="quiet">×{count}</span>}
              <span className="quiet end">
                {from && `${from} · `}
                <When at={Math.min(at, now)} now={now} />
              </span>
            </div>
            {message && <p className="message">{message}</p>}
          </li>
        ))}
        {eventsCount > events.length && (
          <li className="quiet">{counted(eventsCount - events.length, 'older Event')}</li>
        )}
      </ul>
    </Panel>
  );
}
