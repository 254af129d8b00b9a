import { setTimeout } from 'node:timers/promises';
import { backoffMs } from '../toolkit/backoff.ts';
import { ApiError, hasStatus, messageOf } from '../model/resource/errors.ts';
import type { Kind } from '../model/resource/kind.ts';
import type { KubeObject } from '../model/resource/object.ts';
import type { KubeClient, Page } from './client.ts';
import type { Selection } from './request-path.ts';

export type WatchState =
  | { phase: 'listing' | 'watching' | 'absent' }
  | { phase: 'forbidden' | 'failing'; problem: string };

export interface WatchListener {
  /** Every object that exists now, to replace what the listener knew. It must read all the pages. */
  replace(pages: AsyncIterable<Page>): Promise<void>;
  change(object: KubeObject, deleted: boolean): void;
  state(state: WatchState): void;
}

/** The server ends a watch after this long and up to a third more, so one that hangs in silence is soon found out. */
const WATCH_SECONDS = 30;
/** A watch that ends sooner than this is counted as a failure, so that it is not reopened in a tight loop. */
const HEALTHY_WATCH_MS = 1000;
const MAX_RETRY_MS = 3000;

/**
 * Lists a kind and follows its changes until `signal` is aborted. A broken watch resumes from the last version seen;
 * only a version that the server has forgotten costs a new list.
 */
export async function listAndWatch(
  kube: KubeClient,
  kind: Kind,
  selection: Selection,
  listener: WatchListener,
  signal: AbortSignal,
): Promise<void> {
  const client = kube.with({ guard: { signal } });
  let version: string | undefined;
  let failures = 0;

  async function* pages(): AsyncGenerator<Page> {
    let listed: string | undefined;
    for await (const page of client.pages(kind, selection)) {
      listed = page.resourceVersion;
      yield page;
    }
    version = listed;
  }

  while (!signal.aborted) {
    let openedAt = Infinity;
    try {
      if (version === undefined) await listener.replace(pages());
      const seconds = Math.round(WATCH_SECONDS * (1 + Math.random() / 3));
      const events = await client.watch(kind, selection, version!, seconds);
      openedAt = performance.now();
      listener.state({ phase: 'watching' });
      for await (const { type, object } of events) {
        if (type !== 'BOOKMARK') listener.change(object, type === 'DELETED');
        version = object.metadata.resourceVersion;
      }
    } catch (error) {
      if (signal.aborted) return;
      const state = stateAfter(error);
      if (state.phase === 'listing' || state.phase === 'absent') version = undefined;
      listener.state(state);
    }
    failures = performance.now() - openedAt > HEALTHY_WATCH_MS ? 0 : failures + 1;
    if (failures > 0)
      await setTimeout(backoffMs(failures, 100, MAX_RETRY_MS), undefined, { signal }).catch(() => undefined);
  }
}

function stateAfter(error: unknown): WatchState {
  // 504 is how the server says that our version is ahead of its own, as after a restore.
  if (hasStatus(error, 410) || (hasStatus(error, 504) && /too large resource version/i.test(error.message))) {
    return { phase: 'listing' };
  }
  if (error instanceof ApiError && error.reason === 'KindNotServed') return { phase: 'absent' };
  return { phase: hasStatus(error, 403) ? 'forbidden' : 'failing', problem: messageOf(error) };
}
