import type { Logger } from 'pino';
import type { KubeObject } from '../../model/resource/object.ts';

/** An object as it was before a gateway changed it. */
export interface Replaced {
  kind: string;
  metadata: Pick<KubeObject['metadata'], 'name' | 'managedFields'>;
}

/** An upgrade and its rollback may each need one. */
const TOO_MANY = 3;
const WINDOW_MS = 10 * 60_000;

/** Warns, at most once in ten minutes for each object, when a gateway has to put the same object right again and again. */
export class Repairs {
  readonly #log: Logger;
  readonly #windows = new Map<string, { since: number; count: number }>();

  constructor(log: Logger) {
    this.#log = log;
  }

  add({ kind, metadata }: Replaced): void {
    const object = `${kind} ${metadata.name}`;
    const open = this.#windows.get(object);
    const window = open && performance.now() - open.since < WINDOW_MS ? open : { since: performance.now(), count: 0 };
    this.#windows.set(object, window);
    if (++window.count !== TOO_MANY) return;
    const managers = [...new Set(metadata.managedFields?.map(({ manager }) => manager))];
    this.#log.warn(
      { managers },
      `Another writer keeps changing the ${object}, and requests may fail or go unreviewed until it is put back each time. ` +
        "Make that writer leave the gateways' fields alone.",
    );
  }
}
