import type { Logger } from 'pino';
import type { Controller } from '../../model/controller/controller.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasStatus } from '../../model/resource/errors.ts';
import type { Kind } from '../../model/resource/kind.ts';
import type { Masker } from '../../toolkit/masking/masker.ts';
import type { IntendedWrite } from './fights.ts';
import type { Observations } from './observations.ts';
import type { Freshness } from './reads/shared-replies.ts';
import type { Sharing } from './reads/sharing.ts';

/** What the parts of one run share. */
export interface RunScope {
  readonly controller: Controller;
  /** The controller's name, and then the earlier ones that `replaces` gives. */
  readonly names: readonly string[];
  readonly key: string;
  readonly kube: KubeClient;
  readonly observations: Observations;
  /** Without it, every read is sent by itself. */
  readonly sharing: Sharing | undefined;
  readonly freshness: Freshness;
  readonly masker: Masker;
  readonly writes: IntendedWrite[];
  readonly log: Logger;
  /** What the install is limited to, if it is. */
  readonly namespaces: readonly string[] | undefined;
  readonly now: () => Date;
  /** Throws once the run may start nothing new. */
  check(): void;
  /** Whether gateways see changes to this kind in this namespace. */
  watches(kind: Kind, namespace: string | undefined): boolean;
}

/** Enough to win against a steady stream of other writes. After that, the whole run is tried again. */
const CONFLICT_ATTEMPTS = 8;

export function isConflict(error: unknown): boolean {
  return hasStatus(error, 409) && error.reason === 'Conflict';
}

/** `attempt` must read afresh whenever `retrying` is true. */
export async function retryOnConflict<T>(attempt: (retrying: boolean) => Promise<T>): Promise<T> {
  for (let attempts = 1; ; attempts++) {
    try {
      return await attempt(attempts > 1);
    } catch (error) {
      if (!isConflict(error) || attempts === CONFLICT_ATTEMPTS) throw error;
    }
  }
}
