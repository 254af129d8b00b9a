/** Words and paths that the API, the page and the terminal share. It runs in a browser too. */
import type { MemberView, ObjectRow, RunView, Link } from './schemas.ts';

/** Stands for the namespace of a cluster-scoped object in a path. No namespace can have this name. */
export const NO_NAMESPACE = '-';

/** Holds the pass for the raw queues. */
export const PASS_COOKIE = 'evenkeel-pass';

export const resultNames: Record<RunView['result'], string> = {
  done: 'Done',
  waiting: 'Not ready',
  failed: 'Failed',
  stalled: 'Stalled',
  conflict: 'Write conflict',
  paused: 'Skipped',
  handedBack: 'Handed back',
  gone: 'Released',
};

/** Below `/api`, and the page's own route as well. */
export function objectPath({
  controller,
  namespace,
  name,
}: Pick<ObjectRow, 'controller' | 'namespace' | 'name'>): string {
  return `/controllers/${controller}/objects/${namespace ?? NO_NAMESPACE}/${encodeURIComponent(name)}`;
}

/** `Zone`, from `Zone.dns.openstack.org`. */
export function shortKind(kindId: string): string {
  return kindId.split('.')[0]!;
}

/** `Deployment default/web`, from `Deployment.apps/default/web`. */
export function refText(ref: string): string {
  const [kind, ...key] = ref.split('/');
  return `${shortKind(kind!)} ${key.join('/')}`.trim();
}

/** What follows the kind, for something that an object owns or reads. */
export function linkText({ namespace, name, selective }: Link): string {
  if (name) return namespace ? `${namespace}/${name}` : name;
  return `${selective ? 'some, by label' : 'all'}${namespace ? ` in ${namespace}` : ''}`;
}

export function writeText({ action, ref }: RunView['writes'][number]): string {
  return action === 'status' ? 'its status' : `${action} ${refText(ref)}`;
}

export function errorText({ step, object, field }: NonNullable<RunView['error']>): string {
  return `in step ${step}${object ? `, on ${refText(object)}` : ''}${field ? `, at ${field}` : ''}`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

export function durationText(milliseconds: number): string {
  if (milliseconds < 999.5) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 9950) return `${Number((milliseconds / 1000).toFixed(1))} s`;
  return spanText(milliseconds);
}

/** `3 min ago` or `in 12 s`. */
export function relativeText(time: number, now: number): string {
  if (time > now) return `in ${spanText(Math.max(1000, time - now))}`;
  return now - time < 1000 ? 'just now' : `${spanText(now - time)} ago`;
}

function spanText(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 90) return `${seconds} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} d`;
}

export function nextRunText({ state, running, nextRunAt }: ObjectRow, now: number): string {
  if (state === 'paused') return 'when resumed';
  if (state === 'unknown') return 'unknown';
  if (running) return 'running now';
  if (nextRunAt === undefined) return 'on change';
  return nextRunAt <= now ? 'due now' : relativeText(nextRunAt, now);
}

export function loadOf({ controllers }: MemberView): { running: number; concurrency: number } {
  const sum = (field: 'running' | 'concurrency'): number =>
    controllers.reduce((total, entry) => total + (entry[field] ?? 0), 0);
  return { running: sum('running'), concurrency: sum('concurrency') };
}

/** What keeps a worker from starting runs. */
export function restraintOf({ controllers }: MemberView): string | undefined {
  if (controllers.some(({ stopping }) => stopping)) return 'stopping';
  return controllers.some(({ shortOf }) => shortOf) ? 'holding back' : undefined;
}

export function shortVersion(version: string): string {
  return version.slice(0, 6);
}

export const MAY_TAKE_EFFECT = 'It may still take effect.';

export function unlistedText(controllers: string[]): string {
  return `This gateway has not listed the objects of ${controllers.join(', ')} yet.`;
}

export function causeLines({ causes, moreCauses }: Pick<RunView, 'causes' | 'moreCauses'>): string[] {
  return [...causes.map(({ explanation }) => explanation), ...(moreCauses ? [`and at least ${moreCauses} more`] : [])];
}

/** Controllers with other settings have other versions. */
export function versionsOf({ controllers }: MemberView): string {
  return [...new Set(controllers.map(({ version }) => shortVersion(version)))].join(', ');
}
