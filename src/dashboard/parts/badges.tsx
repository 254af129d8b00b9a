import type { ReactNode } from 'react';
import type { ObjectRow, RunView } from '../../engine/http/api/schemas.ts';
import { relativeText } from '../../engine/http/api/wording.ts';

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'plain';

export const states: Record<ObjectRow['state'], { label: string; tone: Tone }> = {
  waiting: { label: 'Waiting', tone: 'busy' },
  running: { label: 'Running', tone: 'busy' },
  scheduled: { label: 'Scheduled', tone: 'plain' },
  failing: { label: 'Failing', tone: 'bad' },
  paused: { label: 'Paused', tone: 'warn' },
  deleting: { label: 'Being deleted', tone: 'warn' },
  unknown: { label: 'Unknown', tone: 'plain' },
  idle: { label: 'Idle', tone: 'plain' },
};

export const resultTones: Record<RunView['result'], Tone> = {
  done: 'good',
  waiting: 'warn',
  failed: 'bad',
  stalled: 'bad',
  conflict: 'plain',
  paused: 'plain',
  handedBack: 'plain',
  gone: 'plain',
};

export function Badge({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function StateBadge({ state, deletingSince, missing }: ObjectRow): ReactNode {
  const shown = [states[state]];
  if (deletingSince && state !== 'deleting') shown.push(states.deleting);
  if (missing) shown.push({ label: 'Missing', tone: 'warn' });
  return shown.map(({ label, tone }) => (
    <Badge key={label} tone={tone}>
      {label}
    </Badge>
  ));
}

/** `now` is the server's, as the browser's clock may be wrong. */
export function When({ at, now }: { at: number; now: number }): ReactNode {
  if (Number.isNaN(at)) return null;
  const date = new Date(at);
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {relativeText(at, now)}
    </time>
  );
}
