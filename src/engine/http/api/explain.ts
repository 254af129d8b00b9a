import type { Cause, RunResult } from '../../../queue/records.ts';
import type { QueueStatus } from '../../../queue/views.ts';
import { currentWorkers } from '../../../queue/releases.ts';
import type { Live } from './live.ts';
import type { CauseView, ObjectRow } from './schemas.ts';
import { counted, durationText, refText, relativeText } from './wording.ts';

/** `isSelected` says that the cause may come from the watch of a selection, which reports leaving it as a deletion. */
export function explained(cause: Cause, isSelected: boolean): CauseView {
  return {
    ...cause,
    explanation: explanationOf(cause, isSelected ? 'was deleted or left the selection' : 'was deleted'),
  };
}

function explanationOf({ type, ref, by, deleted, deleting, pause, statusOnly }: Cause, went: string): string {
  const other = refText(ref ?? '');
  const author = by ? ` by ${by}` : '';
  const happened = deleted ? went : deleting ? 'is being deleted' : `was ${pause ?? 'changed'}${author}`;
  switch (type) {
    case 'edit':
      if (deleted) return `It ${went}`;
      return deleting ? 'Its deletion was requested' : `It was ${pause ?? 'created or edited'}${author}`;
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

interface Circumstances extends Pick<Live, 'heldBy' | 'exists'> {
  now: number;
  status: QueueStatus | undefined;
  runningSince: number | undefined;
  /** The controller reconciles only a selection of its kind. */
  isSelected: boolean;
  /** Redis can be read, but not written. */
  refusesWork: boolean;
  /** The finalizers that a pause of the object keeps in place. */
  ownFinalizers: string[];
}

/** The answer to "why is it stuck?", or to why it is not. */
export function diagnosisOf(row: ObjectRow, circumstances: Circumstances): string {
  const { state, deletingSince, missing, last } = row;
  const { now, heldBy, status } = circumstances;
  const holders = heldBy?.length ? `, and it is held by ${heldBy.join(', ')}` : '';
  const deletion = deletingSince ? `Its deletion was requested ${ago(deletingSince, now)}${holders}. ` : '';
  if (state === 'paused') {
    const effect = deletion
      ? pausedDeletionOf(circumstances)
      : 'No handler runs for it, not even to delete it, until it is resumed.';
    return `${deletion}It is paused. ${effect} ${failuresOf(row, now)}`.trim();
  }
  if (state === 'deleting' && last?.result !== 'waiting') return deletion.trim();
  const progress = status ? progressOf(row, status, circumstances) : 'Without Redis, nothing is known of its runs.';
  return `${missing ? whereaboutsOf(circumstances) : deletion}${progress}`;
}

function pausedDeletionOf({ exists, heldBy = [], ownFinalizers }: Circumstances): string {
  if (exists === undefined) return 'Its finalizers cannot be read, so it is not known whether that holds the deletion.';
  return heldBy.some((name) => ownFinalizers.includes(name))
    ? 'Resuming it lets the deletion go ahead.'
    : 'No controller of this gateway holds the deletion.';
}

/** Of an object that fails, and is in none of the gateway's watches. */
function whereaboutsOf({ exists, isSelected }: Circumstances): string {
  if (exists === false) return 'It no longer exists, and its cleanup is not finished. ';
  return exists && isSelected ? "It is outside the controller's selection. " : 'This gateway does not see it. ';
}

function ago(time: number | undefined, now: number): string {
  return relativeText(Math.min(time ?? now, now), now);
}

function failuresOf({ last }: ObjectRow, now: number): string {
  if (!last?.failures) return '';
  const times = last.failures === 1 ? 'once,' : `${counted(last.failures, 'time')} in a row, first`;
  return `It has failed ${times} ${ago(last.failingSince, now)}. `;
}

function progressOf(row: ObjectRow, status: QueueStatus, { runningSince, refusesWork }: Circumstances): string {
  const { now, waiting, members, releases } = status;
  const { running, nextRunAt, contested, last } = row;
  const due = nextRunAt !== undefined && nextRunAt <= now;
  const failed = failuresOf(row, now);
  const hasWorker = members.some(({ role }) => role === 'worker');
  if (refusesWork) return `${failed}Redis refuses work, so no run can start or be recorded.`;
  if (status.paused && !running) return `${failed}Its controller is paused${due ? ', so its next run is held' : ''}.`;
  if ((running || due) && !hasWorker) return `${failed}It is due, and no worker is alive to run it.`;
  if (running) {
    return `${failed}It is running${runningSince ? `, and has been for ${durationText(Math.max(0, now - runningSince))}` : ''}.`;
  }
  if (due && currentWorkers(members, releases?.current.version).length === 0)
    return `${failed}It is due, and no worker of the current version is alive to run it.`;
  if (due) return `${failed}It is waiting for its turn, in a queue of ${counted(Math.max(1, waiting), 'object')}.`;

  const next = nextRunAt === undefined ? undefined : relativeText(nextRunAt, now);
  const onChange = 'when it changes, or something that it owns or reads does';
  if (!last) return 'No run of it is on record.';
  if (contested) {
    const { ref, field, manager } = contested;
    const what = `${field ? `${field} of ` : ''}${refText(ref)}`;
    return `${failed}It is backing off, because ${manager ?? 'somebody else'} keeps changing ${what} back.${next ? ` It runs again ${next}.` : ''}`;
  }
  if (last.result === 'stalled') return `${failed}A retry cannot mend that. It runs again ${onChange}.`;
  if (last.result === 'failed') return `${failed}${next ? `The next try is ${next}.` : ''}`.trim();
  const outcomes: Partial<Record<RunResult, string>> = {
    done: 'Its last run went well. ',
    waiting: `It is not ready yet, as was first found ${ago(last.waitingSince, now)}. `,
  };
  return `${outcomes[last.result] ?? failed}It runs again ${next ?? onChange}.`;
}
