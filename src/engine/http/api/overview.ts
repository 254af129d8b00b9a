import type { QueueStatus } from '../../../queue/views.ts';
import { currentWorkers } from '../../../queue/releases.ts';
import type { EventHandler } from '../../gateway/event-handler.ts';
import { type Census, censusOf, STUCK_MS } from './census.ts';
import type { ApiOptions } from './mount.ts';
import { controllerProblems, dataLossProblems, watchProblems, workerProblems } from './problems.ts';
import { Recent } from './recent.ts';
import { within } from '../../../toolkit/abort.ts';
import type { ControllerView, MemberView, Overview, Problem } from './schemas.ts';
import { apiServerProblem, fromRedis, hasListed, ifRedisIsAway, isListed, Refusal } from './sources.ts';

const PROBE_FRESH_MS = 500;
/** How long a page waits for the objects to be counted, and how long somebody who has asked to wait does. */
const CENSUS_MS = { brief: 100, patient: 10_000 };

interface Findings {
  statuses?: QueueStatus[] | undefined;
  censuses?: Census[] | undefined;
  apiProblem?: string | undefined;
  redisProblem?: string | undefined;
}

/** The state of the whole. It asks the API server and counts objects only while somebody is looking. */
export class Overviews {
  readonly #options: ApiOptions;
  readonly #apiProblem: Recent<string | undefined>;
  readonly #censuses: Recent<Census>[];

  constructor(options: ApiOptions) {
    const { gateway, kube } = options;
    this.#options = options;
    this.#apiProblem = new Recent(
      () => apiServerProblem(kube),
      () => PROBE_FRESH_MS,
    );
    this.#censuses = gateway.handlers.map((handler) => censusOf(handler, kube));
  }

  /** For scalers, which ask all day, and must get no number rather than a wrong one. */
  async ofQueues(): Promise<Overview & { demand: number }> {
    const { value: statuses, problem } = await this.#statuses();
    // While Redis refuses work, changes wait in the gateways and are in no count.
    const outage = problem ?? this.#refusal;
    if (outage) throw new Refusal(503, outage);
    return { ...this.#assemble({ statuses }), demand: demandOf(statuses!) };
  }

  /** For people: all that is known, whatever is away. */
  async ofEverything(waits: boolean): Promise<Overview> {
    const [{ value: statuses, problem: redisProblem }, apiProblem] = await Promise.all([
      this.#statuses(),
      this.#checkApiServer(),
    ]);
    const counted = statuses && Promise.all(this.#censuses.map((census) => census.get())).catch(ifRedisIsAway);
    const censuses = counted && (await within(waits ? CENSUS_MS.patient : CENSUS_MS.brief, counted));
    const overview = this.#assemble({ statuses, censuses, apiProblem, redisProblem });
    for (const [index, view] of overview.controllers.entries()) view.scheduled = censuses?.[index]!.scheduled;
    return { ...overview, counting: (statuses && !censuses) || undefined };
  }

  /** Set while Redis can be read but not written, as when it is full. Processes then cannot say that they are alive. */
  get #refusal(): string | undefined {
    const { problem } = this.#options.redis;
    return problem && `Redis refuses work: ${problem}`;
  }

  /** A watch may find the server gone before the last check is out of date, and that must be one line too. */
  async #checkApiServer(): Promise<string | undefined> {
    const isInDoubt = this.#options.gateway.reflectors.some(({ state }) => state.phase === 'failing');
    return (await this.#apiProblem.get()) ?? (isInDoubt ? this.#apiProblem.renew() : undefined);
  }

  #statuses(): Promise<{ value?: QueueStatus[]; problem?: string }> {
    const { gateway, redis } = this.#options;
    return fromRedis(redis, () => Promise.all(gateway.handlers.map(({ queue }) => queue.inspect.status())));
  }

  #assemble({ statuses, censuses, apiProblem, redisProblem }: Findings): Overview {
    const { gateway, migrations } = this.#options;
    const now = statuses?.[0]?.now ?? Date.now();
    const reports = gateway.handlers.map((handler, index) =>
      this.#reportOn(handler, statuses?.[index], censuses?.[index], now),
    );
    const controllers = reports.map(({ view }) => view);
    const members = statuses && !this.#refusal ? membersOf(controllers, statuses) : undefined;
    const outages = [apiProblem, redisProblem ?? this.#refusal];
    const problems = [
      ...outages.flatMap((message): Problem[] => (message ? [{ severity: 'error', message, outage: true }] : [])),
      // Every watch fails with the API server, which would only repeat that.
      ...(apiProblem ? [] : watchProblems(gateway)),
      ...dataLossProblems(gateway.handlers),
      ...migrations(),
      ...workerProblems(members ?? []),
      ...reports.flatMap((report) => report.problems),
    ];
    return {
      now,
      demand: statuses && demandOf(statuses),
      problems: problems.toSorted((a, b) => Number(b.severity === 'error') - Number(a.severity === 'error')),
      controllers,
      members,
      watches: gateway.reflectors.map(({ name, state, objects, basis }) => ({
        name,
        phase: apiProblem && state.phase === 'watching' ? 'failing' : state.phase,
        objects: isListed({ basis }) ? objects.size : undefined,
      })),
    };
  }

  #reportOn(
    handler: EventHandler,
    status: QueueStatus | undefined,
    census: Census | undefined,
    now: number,
  ): { view: ControllerView; problems: Problem[] } {
    const { name, resource } = handler.controller;
    const { now: _now, members: heard, releases, ...counts }: Partial<QueueStatus> = status ?? {};
    const members = this.#refusal ? undefined : heard;
    const deletions = deletionTimesOf(handler);
    const view: ControllerView = {
      name,
      kind: resource.id,
      plural: resource.plural,
      namespaced: resource.scope === 'Namespaced',
      ...counts,
      ...(hasListed(handler) && { ...handler.countObjects(), deleting: deletions.length }),
      // Redis has only a copy of the record, which a wipe loses.
      paused: status?.paused || (this.#options.gateway.pauses.stateOf(name)?.paused ?? status?.paused),
      notReady: census?.notReady,
      versions: census?.versions,
      version: releases?.current.version,
      workers: members && currentWorkers(members, releases?.current.version).length,
    };
    const stuckDeleting = deletions.filter((at) => now - at > STUCK_MS).length;
    return { view, problems: controllerProblems(view, { members: members ?? [], census, stuckDeleting }) };
  }
}

function demandOf(statuses: QueueStatus[]): number {
  return statuses.reduce((sum, { demand }) => sum + demand, 0);
}

function deletionTimesOf({ primaryReflectors }: EventHandler): number[] {
  const times: number[] = [];
  for (const { objects } of primaryReflectors) {
    for (const { deletionTimestamp } of objects.values())
      if (deletionTimestamp) times.push(Date.parse(deletionTimestamp));
  }
  return times;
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
