import type { Logger } from 'pino';
import { type Controller, needsWitness } from '../../model/controller/controller.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { WorkItem } from '../../queue/consumer.ts';
import { timestamp } from '../../model/resource/conditions.ts';
import { toWire } from '../../model/resource/merge-patch.ts';
import { type KubeObject, parseKey } from '../../model/resource/object.ts';
import { sendEvents } from './events.ts';
import type { Ending } from './ending.ts';
import type { Opened } from './run.ts';
import { findVanished, type Identity, liveUidOf, remainsOf, unfinalized } from './vanished.ts';

/** What a cleanup needs from the run that it is part of. */
export interface CleaningRun {
  readonly controller: Controller;
  readonly item: WorkItem;
  readonly kube: KubeClient;
  log(): Logger;
  open(stored: KubeObject): Opened;
  finalize(opened: Opened, withChildren: boolean): Promise<Ending>;
}

/** Does what the finalizers of a vanished object would have done, had they held it. */
export class Cleanup {
  /** That of the object that is gone, until it has been cleaned up after. */
  identity: Identity | undefined;
  readonly #run: CleaningRun;

  constructor(run: CleaningRun) {
    this.#run = run;
  }

  /**
   * `successor` has the object's name now, and `status` is what this run could not write. It ends as `gone` once nothing
   * is left to do.
   */
  async after(identity: Identity, successor: KubeObject | undefined, status?: object): Promise<Ending> {
    const { controller, item, kube } = this.#run;
    const { key, causes, interruptions } = item;
    // A run that died left no record, and may have got as far as a finalizer or a witness.
    const deletion =
      interruptions > 0 && causes.find(({ ref, deleted }) => deleted && ref === `${controller.resource.id}/${key}`);
    const uid = identity.uid ?? (deletion ? deletion.deleted : undefined);
    if (!uid || uid === successor?.metadata.uid) return { type: 'gone' };
    if (!identity.labelled && !identity.witness && !identity.heldAt && !deletion) return { type: 'gone' };

    const name = parseKey(key);
    const vanished = (this.identity = { ...identity, uid });
    if (!successor && (await liveUidOf(kube, controller.resource, name)) === uid) return { type: 'conflict' };
    const isDue = controller.finalize && (identity.heldAt || deletion);
    const copy = isDue ? await findVanished(kube, controller, name, vanished, causes, this.#run.log()) : undefined;
    const stored = copy ?? remainsOf(controller, name, vanished);
    const deleting = { ...stored, metadata: { ...stored.metadata, deletionTimestamp: timestamp() } };
    const opened = this.#run.open(status ? toWire({ ...deleting, status }) : deleting);
    const { scope, primary, ctx } = opened;
    primary.detached = true;
    if (identity.witness || (deletion && needsWitness(controller))) ctx.witness.state = 'unsure';
    try {
      // What an earlier owner left is for its successor to take back, unless a delete is known to have been cut short.
      const ending = await this.#run.finalize(opened, copy !== undefined || !successor);
      if (ending.type === 'gone') {
        unfinalized(controller).delete(uid);
        this.identity = {};
      }
      return ending;
    } finally {
      if (copy && this.identity === vanished) unfinalized(controller).set(uid, toWire({ ...copy, status: ctx.status }));
      await sendEvents(scope, kube, primary, ctx.events);
    }
  }
}
