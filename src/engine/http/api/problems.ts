import type { Member } from '../../../queue/records.ts';
import { currentWorkers } from '../../../queue/releases.ts';
import type { EventHandler } from '../../gateway/event-handler.ts';
import type { Gateway } from '../../gateway/gateway.ts';
import { type Census, STUCK_MS } from './census.ts';
import type { ControllerView, MemberView, Problem } from './schemas.ts';
import { counted, durationText, relativeText, shortKind, shortVersion } from './wording.ts';

const DATA_LOSS_SHOWN_MS = 10 * 60 * 1000;
const STUCK = `for more than ${durationText(STUCK_MS)}`;

/** Watches that fail for one cause are one line. */
export function watchProblems(gateway: Gateway): Problem[] {
  const unwatched = gateway.problems();
  const groups = Map.groupBy(
    gateway.reflectors.filter(({ name }) => name in unwatched),
    ({ name, state }) => ('problem' in state ? `. ${state.problem}` : ` yet: ${unwatched[name]}.`),
  );
  const problems = [...groups].map(([cause, [first, ...others]]): Problem => {
    const subject = others.length > 0 ? `${first!.name} and ${others.length} more are` : `${first!.name} is`;
    return {
      severity: 'problem' in first!.state ? 'error' : 'warning',
      message: `${subject} not being watched${cause}`,
    };
  });
  const { state } = gateway.pauses;
  if ('problem' in state) {
    problems.push({ severity: 'warning', message: `Cannot tell which controllers are paused. ${state.problem}` });
  }
  return problems;
}

export function dataLossProblems(handlers: readonly EventHandler[]): Problem[] {
  const at = Math.max(...handlers.map(({ dataLostAt }) => dataLostAt ?? -Infinity));
  if (Date.now() - at > DATA_LOSS_SHOWN_MS) return [];
  const message = `Redis lost data ${relativeText(at, Date.now())}. Objects were queued again, and earlier runs may be missing from their history.`;
  return [{ severity: 'warning', message }];
}

export function workerProblems(members: MemberView[]): Problem[] {
  return (['memory', 'cpu'] as const).flatMap((resource) => {
    const { length } = members.filter(({ controllers }) => controllers.some(({ shortOf }) => shortOf === resource));
    const message = `${are(length, 'worker')} short of ${resource === 'cpu' ? 'CPU' : resource}, and holding back runs.`;
    return length > 0 ? [{ severity: 'warning', message }] : [];
  });
}

interface Facts {
  members: Member[];
  census: Census | undefined;
  stuckDeleting: number;
}

export function controllerProblems(view: ControllerView, { members, census, stuckDeleting }: Facts): Problem[] {
  const { name: controller, paused, version, demand = 0, workers, failing = 0, waiting, pausedObjects = 0 } = view;
  const { failures = [], otherFailures = 0, stuckNotReady = 0, contested = 0, versions = {} } = census ?? {};
  const noun = `${shortKind(view.kind)} object`;
  const objects = (count: number): string => are(count, noun);
  const haveBeen = (count: number): string => `${counted(count, noun)} ${count === 1 ? 'has' : 'have'} been`;
  const replaced = members.filter(({ role }) => role === 'worker').length - currentWorkers(members, version).length;
  // Replaced workers still finish the runs that they have.
  const [due, needed] = replaced ? [demand - (view.running ?? 0), 'worker of the current version'] : [demand, 'worker'];
  const ran = Object.values(versions).reduce((sum, count) => sum + count, 0);
  const rolledOut = version ? (versions[version] ?? 0) : ran;
  const problems: Problem[] = [];
  const add = (severity: Problem['severity'], holds: unknown, message: string, more?: Partial<Problem>): void => {
    if (holds) problems.push({ severity, message, controller, ...more });
  };

  add('error', due > 0 && workers === 0, `${objects(due)} due, and no ${needed} is alive.`, { state: 'waiting' });
  // The census is a little older than `failing`.
  add('error', failing && failures.length === 0, `${objects(failing)} failing.`, { state: 'failing' });
  for (const { reason, count, key, message } of failures) {
    const example = message && `${key}: ${message}`;
    add('error', failing, `${objects(count)} failing${reason ? ` with ${reason}` : ''}.`, {
      state: 'failing',
      reason,
      example,
    });
  }
  add('error', failing && otherFailures, `${objects(otherFailures)} failing for other reasons.`, { state: 'failing' });
  const held = waiting ? ` ${objects(waiting)} waiting.` : '';
  add('warning', paused, `Controller ${controller} is paused.${held}`, held ? { state: 'waiting' } : {});
  add('warning', pausedObjects, `${objects(pausedObjects)} paused.`, { state: 'paused' });
  add('warning', stuckDeleting, `${haveBeen(stuckDeleting)} in deletion ${STUCK}.`, { state: 'deleting' });
  add('warning', stuckNotReady, `${haveBeen(stuckNotReady)} not ready ${STUCK}.`, { result: 'waiting' });
  add('warning', contested, `${objects(contested)} backing off from a fight with another manager.`, {
    state: 'contested',
  });
  add(
    'warning',
    rolledOut < ran,
    `Version ${shortVersion(version ?? '')} of ${controller} has run ${rolledOut.toLocaleString('en')} of ${counted(ran, 'object')}.`,
  );
  add(
    'warning',
    replaced,
    `${counted(replaced, 'worker')} of ${controller} ${replaced === 1 ? 'has' : 'have'} been replaced by newer code or settings, and ${replaced === 1 ? 'starts' : 'start'} no runs.`,
  );
  return problems;
}

function are(count: number, noun: string): string {
  return `${counted(count, noun)} ${count === 1 ? 'is' : 'are'}`;
}
