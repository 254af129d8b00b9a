import { setTimeout } from 'node:timers/promises';
import type { KubeClient } from '../../kube/client.ts';
import type { Controller } from '../../model/controller/controller.ts';
import { holdsObjects, mayBeHeld } from '../../model/controller/selection.ts';
import { keyOf } from '../../model/resource/object.ts';
import type { Reflector } from './reflector.ts';

/** The outbox sends no change while it waits for a page, so it is never kept for longer than this. */
const PATIENCE_MS = 25;
/** Pages this small are collected while they are young. Those of the usual size raise the gateway's peak by 20 MiB. */
const PAGE_SIZE = 100;

/**
 * The keys of objects that are outside the selection and still have the controller's finalizer. No watch shows them,
 * Redis may have forgotten them, and the API server cannot select by finalizer. So this reads the metadata of the whole
 * kind, a page at a time, and keeps none of it. It gives `later` after a failure, and then starts again.
 */
export async function* straysOf(
  kube: KubeClient,
  controller: Controller,
  reflector: Reflector,
): AsyncGenerator<string[] | 'later'> {
  const { kind, namespace } = reflector;
  if (!kind.selector || !holdsObjects(controller)) return;
  let pages: ReturnType<KubeClient['pages']> | undefined;
  while (reflector.basis === 'list') {
    pages ??= kube.pages(kind, { namespace, metadataOnly: true, pageSize: PAGE_SIZE });
    const next = pages.next().catch(() => 'failed' as const);
    let page: Awaited<typeof next> | undefined;
    while (!(page = await Promise.race([next, setTimeout(PATIENCE_MS, undefined)]))) yield [];
    if (page === 'failed') {
      // The reflector meets the same faults, and reports them.
      pages = undefined;
      yield 'later';
    } else if (page.done) return;
    else {
      const held = page.value.items.filter(({ metadata }) => mayBeHeld(controller, metadata));
      yield held.map(({ metadata }) => keyOf(metadata)).filter((key) => !reflector.objects.has(key));
    }
  }
}
