// Decides what may be written over. The manifests use names such as `prometheus`, which a user's object may well have.
import {
  type ApplyOptions,
  controllerOf,
  findCondition,
  type Kind,
  type KubeObject,
  type Manifest,
  ReconcileError,
} from 'evenkeel';
import { componentsOf } from './components/place.ts';
import type { DsciContext } from './relations.ts';
import { DSCInitialization } from './resource.ts';

const CONDITION = 'ForeignObjects';

export interface InstallOptions extends Pick<ApplyOptions, 'createOnly'> {
  /** Recognises an object with no owner that this controller or upstream's made, so that it is adopted. */
  isOurs?: (found: KubeObject & Record<string, unknown>) => boolean;
}

/** One run's applies. It remembers the users' objects that it has left alone. */
export class Installer {
  readonly #ctx: DsciContext;
  readonly #leftAlone = new Set<string>();

  constructor(ctx: DsciContext) {
    this.#ctx = ctx;
  }

  /** Returns false if a user's object has the name. The run is then subscribed to it, and follows when it goes. */
  async apply(kind: Kind, manifest: Manifest, { createOnly, isOurs }: InstallOptions = {}): Promise<boolean> {
    const ctx = this.#ctx;
    try {
      await ctx.apply(kind, manifest, { createOnly });
      return true;
    } catch (error) {
      if (!(error instanceof ReconcileError && error.reason === 'NotOwned')) throw error;
    }

    const found = await ctx.get(kind, manifest.metadata);
    if (!found || isPartOfOpenDataHub(found)) {
      await ctx.apply(kind, manifest, { ifForeign: 'share' });
    } else if (!controllerOf(found.metadata) && isOurs?.(found)) {
      await ctx.apply(kind, manifest, { mode: 'adopt' });
    } else {
      const { namespace, name } = found.metadata;
      this.#leftAlone.add(`${kind.kind} ${namespace ? `${namespace}/` : ''}${name}`);
      return false;
    }
    return true;
  }

  /** Names what was left alone in a condition, and in an Event when that changes. */
  report(): void {
    const ctx = this.#ctx;
    if (this.#leftAlone.size === 0) return ctx.removeCondition(CONDITION);
    const objects = [...this.#leftAlone].toSorted().join(', ');
    const message = `Left as found, since somebody else made them: ${objects}. Delete one to get this controller's own`;
    const reason = 'NotOwned';
    if (findCondition(ctx, CONDITION)?.message !== message) ctx.event({ type: 'Warning', reason, message });
    ctx.setCondition({ type: CONDITION, status: 'True', reason, message });
  }
}

/**
 * Upstream's operator labels all that it installs for a component. An object whose owner is another DSCInitialization
 * belongs to a deleted one, and has not been garbage collected yet.
 */
export function isPartOfOpenDataHub({ metadata }: KubeObject): boolean {
  return componentsOf({ metadata }).length > 0 || controllerOf(metadata)?.kind === DSCInitialization.kind;
}
