import type { RedisConnection } from '../../../queue/connection.ts';
import type { QueueStatus } from '../../../queue/records.ts';
import type { EventHandler } from '../../gateway/event-handler.ts';
import type { Gateway } from '../../gateway/gateway.ts';
import type { ControllerView, MemberView, Overview, Problem } from './schemas.ts';
import { counted, shortKind } from './wording.ts';

export async function overviewOf(gateway: Gateway, redis: RedisConnection, migrations: Problem[]): Promise<Overview> {
  const statuses = await Promise.all(gateway.handlers.map(({ queue }) => queue.inspect.status()));
  const controllers = gateway.handlers.map((handler, index) => controllerView(handler, statuses[index]!));
  const problems = [
    ...gatewayProblems(gateway, redis),
    ...migrations,
    ...controllers.flatMap((controller, index) => controllerProblems(controller, statuses[index]!)),
  ];
  return {
    now: await redis.now(),
    demand: controllers.reduce((sum, { demand }) => sum + demand, 0),
    problems: problems.toSorted((a, b) => Number(b.severity === 'error') - Number(a.severity === 'error')),
    controllers,
    members: membersOf(controllers, statuses),
    watches: gateway.reflectors.map(({ name, state, objects }) => ({
      name,
      phase: state.phase,
      objects: objects.size,
    })),
  };
}

function controllerView(
  handler: EventHandler,
  { now: _now, members, releases, ...counts }: QueueStatus,
): ControllerView {
  const { name, resource } = handler.controller;
  return {
    name,
    kind: resource.id,
    plural: resource.plural,
    namespaced: resource.scope === 'Namespaced',
    ...counts,
    ...handler.countObjects(),
    version: releases?.current.version,
    workers: members.filter(({ role }) => role === 'worker').length,
  };
}

/** Each controller keeps its own list of the processes that serve it. */
function membersOf(controllers: ControllerView[], statuses: QueueStatus[]): MemberView[] {
  const entries = statuses.flatMap(({ members }, index) =>
    members.map((member) => ({ ...member, name: controllers[index]!.name })),
  );
  return [...Map.groupBy(entries, ({ role, id }) => `${role} ${id}`)]
    .toSorted(([a], [b]) => a.localeCompare(b))
    .map(([, served]) => ({
      id: served[0]!.id,
      role: served[0]!.role,
      controllers: served.map(({ name, version, detail }) => ({ ...detail, name, version })),
    }));
}

function gatewayProblems(gateway: Gateway, { problem }: RedisConnection): Problem[] {
  const unwatched = gateway.problems();
  const problems: Problem[] = gateway.reflectors
    .filter(({ name }) => name in unwatched)
    .map(({ name, state }) =>
      'problem' in state
        ? { severity: 'error', message: `${name} is not being watched. ${state.problem}` }
        : { severity: 'warning', message: `${name} is not being watched yet: ${unwatched[name]}.` },
    );
  const { state } = gateway.pauses;
  if ('problem' in state) {
    problems.push({ severity: 'warning', message: `Cannot tell which controllers are paused. ${state.problem}` });
  }
  if (problem) problems.push({ severity: 'error', message: `Redis refuses work: ${problem}` });
  return problems;
}

function controllerProblems(view: ControllerView, { members }: QueueStatus): Problem[] {
  const { name: controller, paused, demand, workers, failing, waiting, pausedObjects } = view;
  const objects = (count: number): string =>
    `${counted(count, `${shortKind(view.kind)} object`)} ${count === 1 ? 'is' : 'are'}`;
  const replaced = members.filter(({ role, version }) => role === 'worker' && view.version && version !== view.version);
  const found: [holds: boolean, Problem['severity'], message: string, state?: Problem['state']][] = [
    [demand > 0 && workers === 0, 'error', `${objects(demand)} due, and no worker is alive.`, 'waiting'],
    [failing > 0, 'error', `${objects(failing)} failing.`, 'failing'],
    [paused, 'warning', `Controller ${controller} is paused. ${objects(waiting)} waiting.`, 'waiting'],
    [pausedObjects > 0, 'warning', `${objects(pausedObjects)} paused.`, 'paused'],
    [
      replaced.length > 0,
      'warning',
      `${counted(replaced.length, 'worker')} of ${controller} ${replaced.length === 1 ? 'has' : 'have'} been replaced by newer code or settings, and ${replaced.length === 1 ? 'starts' : 'start'} no runs.`,
    ],
  ];
  return found
    .filter(([holds]) => holds)
    .map(([, severity, message, state]) => ({ severity, message, controller, state }));
}
