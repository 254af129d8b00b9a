import { setTimeout } from 'node:timers/promises';
import { ApiError, ConfigMap } from 'evenkeel';
import type { TestCluster } from 'evenkeel/testing';
import { pool, Probe } from '../support/probe.ts';
import type { Random } from './random.ts';

export const namespaces = ['left', 'right'];
export const copiesNamespace = pool.namespace;
/** What the pool is known to hold. It only rises. */
export const poolState = { value: 0 };

/** What was done to one object, and so what should be true of it in the end. */
export interface Life {
  name: string;
  namespace: string;
  spec: {
    value: string;
    delayMs: number;
    failRate: number;
    computeMs?: number;
    pool?: number;
    periodMs?: number;
    source?: string;
    copyTo?: string;
    finalized: boolean;
  };
  source: string;
  deleted: boolean;
  steps: { at: number; did: string }[];
}

/** Every step can be repeated, so one that an outage leaves in doubt is sent again until it is certain. */
async function certainly(step: () => Promise<unknown>): Promise<boolean> {
  for (;;) {
    try {
      await step();
      return true;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.reason === 'AlreadyExists') return true;
      if (error.reason === 'NotFound') return false;
      await setTimeout(200);
    }
  }
}

export function plan(name: string, random: Random, { slow = false } = {}): Life {
  const spec = {
    value: '0',
    delayMs: random.chance(slow ? 0.3 : 0.03) ? random.between(2000, slow ? 9000 : 4500) : random.between(0, 150),
    computeMs: random.chance(0.01) ? random.pick([50, 100, 100, 1000]) : undefined,
    pool: random.chance(0.1) ? 0 : undefined,
    failRate: random.chance(0.2) ? 0.3 : 0,
    periodMs: random.chance(0.02) ? 1000 : undefined,
    source: random.chance(0.3) ? `${name}-source` : undefined,
    copyTo: random.chance(0.1) ? copiesNamespace : undefined,
    finalized: random.chance(0.2),
  };
  return { name, namespace: random.pick(namespaces), spec, source: '', deleted: false, steps: [] };
}

/** A short burst of changes, after which the object goes quiet: a later edit would hide a lost one. */
export async function live(cluster: TestCluster, life: Life, random: Random): Promise<void> {
  const { name, namespace, spec } = life;
  const at = { name, namespace };
  const perform = async (did: string, step: () => Promise<unknown>) => {
    if (await certainly(step)) life.steps.push({ at: Date.now(), did });
  };
  await perform('create', () => cluster.create(Probe, { metadata: at, spec }));
  for (let step = 1, steps = random.between(3, 12); step <= steps; step++) {
    await setTimeout(random.chance(0.5) ? random.between(0, 30) : random.between(30, 400));
    const value = `${step}`;
    const action = random.pick(['edit', 'edit', 'edit', 'drift', 'remove child', 'edit source']);
    const child = spec.copyTo && random.chance(0.5) ? { name, namespace: spec.copyTo } : at;
    if (action === 'drift') {
      await perform(`drift in ${child.namespace}`, () =>
        cluster.patch(ConfigMap, child, { data: { value: `drift ${step}` } }),
      );
    } else if (action === 'remove child') {
      await perform(`remove child in ${child.namespace}`, () => cluster.delete(ConfigMap, child));
    } else if (action === 'edit source' && spec.source) {
      life.source = value;
      const source = { metadata: { name: spec.source, namespace }, data: { value } };
      await perform(`source ${value}`, () => cluster.kube.apply(ConfigMap, source));
    } else {
      spec.value = value;
      if (spec.pool !== undefined) spec.pool = poolState.value;
      await perform(`edit ${value}`, () => cluster.patch(Probe, at, { spec: { value, pool: spec.pool } }));
    }
  }
  if (random.chance(0.25)) await end(cluster, life);
}

export async function end(cluster: TestCluster, life: Life): Promise<void> {
  life.deleted = true;
  await certainly(async () => {
    // Without a precondition, the API server can miss a finalizer. Making up for that takes a record that a wipe would lose.
    const resourceVersion = life.spec.finalized
      ? (await cluster.get(Probe, life))?.metadata.resourceVersion
      : undefined;
    await cluster.kube.delete(Probe, life, { preconditions: { resourceVersion } });
  });
  life.steps.push({ at: Date.now(), did: 'delete' });
}

/** Raises the number in the pool, which wakes every object that reads it. */
export async function raisePool(cluster: TestCluster): Promise<void> {
  const value = poolState.value + 1;
  await certainly(async () => {
    // The precondition keeps a request that was delayed from setting the number back.
    const resourceVersion = (await cluster.get(ConfigMap, pool))?.metadata.resourceVersion;
    await cluster.kube.apply(ConfigMap, { metadata: { ...pool, resourceVersion }, data: { value: `${value}` } } as any);
  });
  poolState.value = value;
}
