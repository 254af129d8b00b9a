/**
 * The number of the layout: which keys there are, and what they hold. Raise it with any change that a process of the
 * layout before would misread. Redis is no store of record, so a new layout starts empty and is never migrated.
 */
export const LAYOUT = 2;

/** Where one controller's keys are. lua/store.lua has the rest of their names. */
export interface KeySpace {
  base: string;
  /** Says whose layout the live workers have. This name must never change. */
  layout: string;
  /** The start of BullMQ's keys. */
  jobs: string;
}

/** The braces are a hash tag, which keeps all of a controller's keys on one shard of a Redis Cluster. */
export function keySpaceOf(prefix: string, controller: string): KeySpace {
  const tagged = `${prefix}:{${controller}}`;
  return { base: `${tagged}:${LAYOUT}:`, layout: `${tagged}:layout`, jobs: `${tagged}:${LAYOUT}:jobs` };
}

/** Holds the ID of the Kubernetes cluster that the prefix serves. */
export function clusterKeyOf(prefix: string): string {
  return `${prefix}:cluster`;
}

/** Nothing is ever published here. Redis shows that a worker's connection is open by counting it as a listener. */
export function presenceChannelOf(prefix: string, worker: string): string {
  return `${prefix}:worker:${worker}`;
}
