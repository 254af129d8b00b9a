import type { WorkQueue } from '../../queue/work-queue.ts';
import { type Kind, refOf } from '../../model/resource/kind.ts';
import { keyOf, plausibleName } from '../../model/resource/object.ts';
import { sameContent } from './changes.ts';
import type { AdmissionRequest } from './request.ts';

/** For each controller in each gateway. Past it hints are dropped, which loses nothing but the name of who asked. */
const MAX_PER_SECOND = 250;
const MAX_UNANSWERED = 1000;
const MAX_USER_LENGTH = 256;

/** Tells one controller's queue of admitted requests, without ever being waited for. */
export class Hints {
  readonly #kind: Kind;
  readonly #queue: WorkQueue;
  #second = 0;
  #sent = 0;
  #unanswered = 0;

  constructor(kind: Kind, queue: WorkQueue) {
    this.#kind = kind;
    this.#queue = queue;
  }

  add({ operation, namespace, object, old, userInfo }: AdmissionRequest): void {
    const name = plausibleName(this.#kind.scope === 'Namespaced', { namespace, name: object.metadata.name });
    if (!name || !this.#hasRoom()) return;
    // The watch would have nothing to say of it, so the hint would be the cause of a run.
    if (operation === 'UPDATE' && sameContent(object, old!)) return;

    const replaced = old?.metadata.resourceVersion;
    this.#sent++;
    this.#unanswered++;
    void this.#queue
      .hint({
        key: keyOf(name),
        ref: refOf(this.#kind, name),
        replaces: typeof replaced === 'string' ? replaced.slice(0, 32).toWellFormed() : undefined,
        by: userInfo.username.slice(0, MAX_USER_LENGTH).toWellFormed(),
      })
      // The connection has reported it.
      .catch(() => undefined)
      .finally(() => this.#unanswered--);
  }

  #hasRoom(): boolean {
    const second = Math.floor(performance.now() / 1000);
    if (second !== this.#second) [this.#second, this.#sent] = [second, 0];
    return this.#sent < MAX_PER_SECOND && this.#unanswered < MAX_UNANSWERED;
  }
}
