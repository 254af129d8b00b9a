import { type Condition, findCondition } from '../resource/conditions.ts';
import type { Kind } from '../resource/kind.ts';
import type { KubeObject } from '../resource/object.ts';
import type { StatusContext } from './context.ts';
import type { Outcome } from './outcome.ts';

type ReadyContext = Pick<StatusContext<Kind>, 'setCondition' | 'removeCondition' | 'event'> & {
  status: { conditions?: Condition[] };
};

/**
 * The default `report`: a `Ready` condition, with `Reconciling` or `Stalled` beside it while it is false, as kstatus
 * and Flux read them. A failure also gives a Warning Event when its reason is new.
 */
export function reportReady(outcome: Outcome, ctx: ReadyContext, { metadata }: KubeObject): void {
  const { reason, message } = outcome;
  if (outcome.type === 'failed' && findCondition(ctx, 'Ready')?.reason !== reason) {
    ctx.event({ type: 'Warning', reason, message });
  }
  const detail = { reason, message, observedGeneration: metadata.generation };
  ctx.setCondition({ type: 'Ready', status: outcome.type === 'done' ? 'True' : 'False', ...detail });

  const stalled = outcome.type === 'failed' && outcome.permanent;
  for (const [type, holds] of [
    ['Reconciling', outcome.type !== 'done' && !stalled],
    ['Stalled', stalled],
  ] as const) {
    if (holds) ctx.setCondition({ type, status: 'True', ...detail });
    else ctx.removeCondition(type);
  }
}
