import type { Cause, QueueStatus } from '../../../queue/records.ts';
import type { CauseView, ObjectRow } from './schemas.ts';
import { counted, durationText, refText, relativeText } from './wording.ts';

export function explained(cause: Cause): CauseView {
  return { ...cause, explanation: explanationOf(cause) };
}

function explanationOf({ type, ref, by, deleted, statusOnly }: Cause): string {
  const other = refText(ref ?? '');
  const author = by ? ` by ${by}` : '';
  const happened = deleted ? 'was deleted' : `was changed${author}`;
  switch (type) {
    case 'edit':
      return deleted ? 'It was deleted' : `It was created or edited${author}`;
    case 'child':
      return `${other}, which it owns, ${happened}`;
    case 'read':
      if (statusOnly) return `The status of ${other} was changed`;
      return `${other}, which it had read, ${happened}`;
    case 'timer':
      return 'Its timer came due';
    case 'retry':
      return 'A retry after a failure';
    case 'conflict':
      return 'Its last run met a write conflict';
    case 'interrupted':
      return 'Its last run was cut short';
    case 'resync':
      return 'A resync found that it may have missed a change';
    case 'rollout':
      return "The controller's code or settings changed";
    case 'enqueued':
      return `${other} asked for it`;
    case 'admission':
      return `A request${author} to change it was admitted`;
    case 'event':
      return `An event was pushed${by ? `: ${by}` : ''}`;
    case 'source':
      return "The controller's source named it";
    case 'manual':
      return 'Somebody asked for a run';
    default:
      return `${String(type)} ${other}${author}`.trim();
  }
}

/** The answer to "why is it stuck?", or to why it is not. */
export function diagnosisOf(row: ObjectRow, status: QueueStatus, runningSince: number | undefined): string {
  const { now, waiting, members } = status;
  const { state, running, nextRunAt, contested, last } = row;
  const due = nextRunAt !== undefined && nextRunAt <= now;
  const failed = last?.failures ? `It has failed ${counted(last.failures, 'time')} in a row. ` : '';
  const hasWorker = members.some(({ role }) => role === 'worker');
  if (state === 'paused') return 'It is paused. No handler runs for it, not even to delete it, until it is resumed.';
  if (status.paused && !running) return `${failed}Its controller is paused${due ? ', so its next run is held' : ''}.`;
  if ((running || due) && !hasWorker) return `${failed}It is due, and no worker is alive to run it.`;
  if (running) {
    return `${failed}It is running${runningSince ? `, and has been for ${durationText(Math.max(0, now - runningSince))}` : ''}.`;
  }
  if (due) return `${failed}It is waiting for its turn, in a queue of ${counted(Math.max(1, waiting), 'object')}.`;

  const next = nextRunAt === undefined ? undefined : relativeText(nextRunAt, now);
  const onChange = 'when it changes, or something that it owns or reads does';
  if (!last) return 'It has not run yet.';
  if (contested) {
    const { ref, field, manager } = contested;
    const what = `${field ? `${field} of ` : ''}${refText(ref)}`;
    return `${failed}It is backing off, because ${manager ?? 'somebody else'} keeps changing ${what} back.${next ? ` It runs again ${next}.` : ''}`;
  }
  if (last.result === 'stalled') return `It failed in a way that a retry cannot mend. It runs again ${onChange}.`;
  if (last.result === 'failed') return `${failed}${next ? `The next try is ${next}.` : ''}`.trim();
  return `${last.result === 'waiting' ? 'It is not ready yet' : 'Its last run went well'}. It runs again ${next ?? onChange}.`;
}
