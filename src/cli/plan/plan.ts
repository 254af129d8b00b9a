import { setTimeout } from 'node:timers/promises';
import type { Logger } from 'pino';
import { type Controller, isQueued } from '../../model/controller/controller.ts';
import { holdsObjects, mayBeHeld, type View, watchedView } from '../../model/controller/selection.ts';
import { type Environment, settingsOf } from '../../model/controller/settings.ts';
import type { KubeClient } from '../../kube/client.ts';
import { listView } from '../../kube/reading.ts';
import { asRead } from '../../toolkit/outbound/as-read.ts';
import { Lease } from '../../queue/lease.ts';
import { toMilliseconds } from '../../model/resource/duration.ts';
import { type Kind, refOf } from '../../model/resource/kind.ts';
import { keyOf, type KubeObject, type Metadata } from '../../model/resource/object.ts';
import { ownerKey, ownerOf } from '../../model/resource/ownership.ts';
import type { Ending } from '../../engine/worker/ending.ts';
import { SharedReplies } from '../../engine/worker/reads/shared-replies.ts';
import { Run } from '../../engine/worker/run.ts';
import { type Change, changeOf } from './changes.ts';
import { crdHazards, type Hazard } from './crd-changes.ts';
import { type Draft, Drafts } from './drafts.ts';
import { DryRunClient } from './dry-run-client.ts';
import { ExpectedObjects } from './expected-objects.ts';
import { holdBackRequests, withStoppedRequests } from './hold-back.ts';
import { LiveReads } from './live-reads.ts';
import type { Started } from '../../engine/life/calls.ts';
import { withServices } from './services.ts';

export interface PlanOptions {
  controllers: readonly Controller[];
  kube: KubeClient;
  env: Environment;
  namespaces?: readonly string[] | undefined;
  log: Logger;
}

/** What the next run of one object would do. */
export interface PlannedRun {
  controller: string;
  ref: string;
  changes: Change[];
  /** Changes outside Kubernetes, as the handler describes them or as their HTTP method and URL. */
  effects: string[];
  /** Where the plan could not see further. */
  limits: string[];
  failure?: string | undefined;
}

export interface Plan {
  /** What the controllers' CRDs would lose or invalidate, in place of those that are installed. */
  hazards: Hazard[];
  runs: PlannedRun[];
  /** Outside changes that were stopped and that no run made, such as those of a start hook, or of a module while it loads. */
  effects: string[];
  /** Limits that concern no one object. */
  limits: string[];
}

interface Task {
  controller: Controller;
  settings: unknown;
  metadata: Metadata;
  /** The refs of what it owns. */
  children: readonly string[];
}

interface Child {
  kind: Kind;
  metadata: Metadata;
  /** Its owner's key. */
  owner: string;
}

/** A plan is in no hurry, and the cluster has real work to do. */
const RUNS_AT_ONCE = 8;
const CONFLICT_ATTEMPTS = 3;
const EVICTIONS_APART =
  'Pods go by eviction. Each was tried by itself, and a disruption budget may not allow them all.';

/** Runs each object once, by itself, against the cluster as it is now. Nothing is stored, there or anywhere. */
export async function makePlan(options: PlanOptions): Promise<Plan> {
  const release = await holdBackRequests();
  let effects: string[];
  let plan: Plan;
  try {
    // Listing may renew our credentials, with a POST. Runs do not inherit the mark.
    plan = await asRead(() => planControllers(options));
  } finally {
    effects = release();
  }
  return { ...plan, effects: [...plan.effects, ...effects] };
}

async function planControllers(options: PlanOptions): Promise<Plan> {
  const { kube, env, namespaces, log } = options;
  const controllers = options.controllers.filter(isQueued);
  const allSettings = controllers.map((controller) => settingsOf(controller, env));
  const plan: Plan = { ...(await crdHazards(options)), runs: [], effects: [] };
  const replies = new SharedReplies();
  for (const [index, controller] of controllers.entries()) {
    const { resource } = controller;
    const served = resource.inMemory ? { namespaced: false } : await kube.resolve(resource);
    if (!served) {
      plan.limits.push(`The cluster does not serve ${resource.kind} (${resource.apiVersion}), so none was run.`);
      continue;
    }
    const children = await childrenOf(controller, served.namespaced, options);
    const byOwner = Map.groupBy(children, ({ owner }) => owner);
    const settings = allSettings[index];
    const objects = resource.inMemory ? [resource.inMemory] : await objectsToRun(controller, options);
    const tasks = objects.map(({ metadata }) => ({
      controller,
      settings,
      metadata,
      children: byOwner.get(keyOf(metadata))?.map((child) => refOf(child.kind, child.metadata)) ?? [],
    }));
    const toRead = [...tasks.map(({ metadata }) => ({ kind: resource, metadata })), ...children];
    const expected = [...Map.groupBy(toRead, ({ kind }) => kind)].map(
      ([kind, group]) =>
        new ExpectedObjects(
          kube,
          kind,
          group.map(({ metadata }) => metadata),
        ),
    );
    const runs = await withServices({ controller, settings, kube, namespaces, log }, plan.effects, (started) =>
      paced(controller, tasks, (task) =>
        planRun({ ...task, started, reads: new LiveReads(kube, replies, expected) }, options),
      ),
    );
    plan.runs = plan.runs.concat(runs);
  }
  return plan;
}

function listAll(kind: Kind, view: View, { kube, namespaces }: PlanOptions): Promise<KubeObject[]> {
  return listView(kube, namespaces, kind, { metadataOnly: true }, view);
}

/** Those that are selected, and those that have left the selection and are yet to lose the finalizer. */
async function objectsToRun(controller: Controller, options: PlanOptions): Promise<KubeObject[]> {
  const { resource } = controller;
  const selected = await listAll(resource, resource.selector && [resource.selector], options);
  if (!resource.selector || !holdsObjects(controller)) return selected;
  const uids = new Set(selected.map(({ metadata }) => metadata.uid));
  const all = await listAll(resource, undefined, options);
  return all.filter(({ metadata }) => uids.has(metadata.uid) || mayBeHeld(controller, metadata));
}

/** What gateways would have recorded, and `ctx.prune` goes by. */
async function childrenOf(controller: Controller, namespaced: boolean, options: PlanOptions): Promise<Child[]> {
  const { resource, owns } = controller;
  const lists = owns.map(async (kind) =>
    (await listAll(kind, watchedView(controller, kind), options)).flatMap(({ metadata }) => {
      const owner = ownerKey(ownerOf(metadata), resource, namespaced);
      return owner === undefined ? [] : { kind, metadata, owner };
    }),
  );
  return (await Promise.all(lists)).flat();
}

/** Handlers still read outside systems, so the controller's own bounds hold. */
async function paced<T>(controller: Controller, tasks: Task[], run: (task: Task) => Promise<T>): Promise<T[]> {
  const { concurrency, rateLimit } = controller;
  const gapMs = rateLimit ? toMilliseconds(rateLimit.per, 'rateLimit.per') / rateLimit.max : 0;
  const results: T[] = [];
  const remaining = tasks.entries();
  let nextStart = 0;
  async function work(): Promise<void> {
    for (const [index, task] of remaining) {
      const waitMs = Math.max(0, nextStart - performance.now());
      nextStart = performance.now() + waitMs + gapMs;
      if (waitMs > 0) await setTimeout(waitMs);
      results[index] = await run(task);
    }
  }
  await Promise.all(Array.from({ length: Math.min(concurrency, RUNS_AT_ONCE) }, work));
  return results;
}

async function planRun(
  task: Task & { started: Started | undefined; reads: LiveReads },
  options: PlanOptions,
  attempt = 1,
): Promise<PlannedRun> {
  const { controller, settings, started, reads, metadata, children } = task;
  const { kube, namespaces, log, controllers } = options;
  const drafts = new Drafts();
  const lease = new Lease(() => true);
  const effects: string[] = [];
  const woken = new Set<string>();
  // The rest of the run depends on the answer. Without its lease it can do nothing more, even if it catches the error.
  const stopAt = (description: string): void => {
    effects.push(description);
    lease.lose();
  };
  const run = new Run(
    {
      controller,
      settings,
      ...started,
      namespaces,
      log,
      kube: new DryRunClient(kube, reads, drafts),
      enqueue: (kind, key) => Promise.resolve(void woken.add(`${kind.id}/${key}`)),
      beforeEffect: stopAt,
      queueTime: Date.now,
    },
    {
      key: keyOf(metadata),
      lease,
      causes: [{ type: 'manual', verify: true }],
      last: undefined,
      interruptions: 0,
      isCulprit: false,
      observed: { known: new Map(), children: new Map(children.map((ref) => [ref, ''])), topics: new Map() },
      requestedAt: 0,
      freshAfter: 0,
      due: 0,
      subscribe: () => Promise.resolve(0),
    },
  );
  const ending = await withStoppedRequests(
    (request) => {
      // A client that retries sends the same request again.
      if (!effects.includes(request)) stopAt(request);
    },
    () => run.execute(),
  );
  if (ending.type === 'conflict' && attempt < CONFLICT_ATTEMPTS) return planRun(task, options, attempt + 1);

  const mask = (text: string): string => run.mask(text);
  const ref = refOf(controller.resource, metadata);
  const changes = drafts.all.flatMap((draft) => changeOf(draft, mask) ?? []);
  const limits = [
    ...(effects.length > 0 ? ['The run stops at the outside change, as the rest depends on its answer.'] : []),
    ...(changes.length > 0 || ending.type === 'paused' ? limitsOf(ending) : []),
    ...(woken.size > 0 ? [`It would wake ${[...woken].join(', ')}. Those runs may do more.`] : []),
    ...followers(drafts.all, ref, controllers),
    ...(drafts.all.some(({ evicted }) => evicted) ? [EVICTIONS_APART] : []),
    ...(changes.some(({ action }) => action === 'delete') ? ['Whatever a deleted object owns would go with it.'] : []),
  ];
  const failure =
    ending.type === 'failed'
      ? `${ending.error.reason}: ${ending.error.message}`
      : ending.type === 'conflict' && effects.length === 0
        ? 'Conflict: its objects kept changing while it was planned'
        : undefined;
  return {
    controller: controller.name,
    ref,
    changes,
    effects: effects.map(mask),
    limits: limits.map(mask),
    failure: failure && mask(failure),
  };
}

function limitsOf(ending: Ending): string[] {
  if (ending.type === 'paused') return ['It is paused, so no handler ran.'];
  if (ending.type !== 'waiting') return [];
  return [
    `The run would then wait (${[ending.reason, ending.message].filter(Boolean).join(': ')}). Later runs may do more.`,
  ];
}

/** A write wakes whoever reconciles or reads that kind, and those runs would start from a cluster that does not exist. */
function followers(drafts: readonly Draft[], primary: string, controllers: readonly Controller[]): string[] {
  const written = new Set(drafts.filter(({ ref }) => ref !== primary).map(({ kind }) => kind.id));
  const [primaryKind] = primary.split('/');
  const names = controllers
    .filter(isQueued)
    .filter(({ resource, reads, edits }) => {
      const readsOne = [...reads, ...edits].some(({ id }) => written.has(id));
      return written.has(resource.id) || (resource.id !== primaryKind && readsOne);
    })
    .map(({ name }) => name);
  return names.length > 0 ? [`These writes may wake controller ${names.join(', ')}. Those runs may do more.`] : [];
}

/** 1 is left for a plan that could not be made at all. */
export function exitCodeOf({ hazards, runs, effects: strays }: Plan): number {
  if (hazards.length > 0 || runs.some(({ failure }) => failure)) return 3;
  if (strays.length > 0) return 2;
  return runs.some(({ changes, effects }) => changes.length + effects.length > 0) ? 2 : 0;
}
