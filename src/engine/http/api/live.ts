import { z } from 'zod';
import type { KubeClient } from '../../../kube/client.ts';
import { messageOf } from '../../../model/resource/errors.ts';
import type { Kind } from '../../../model/resource/kind.ts';
import type { ObjectName } from '../../../model/resource/object.ts';
import { condition, type ObjectDetail } from './schemas.ts';
import { getPromptly } from './sources.ts';

const withConditions = z.object({ status: z.object({ conditions: z.array(z.unknown()) }) });

type Live = Pick<ObjectDetail, 'conditions' | 'conditionsProblem' | 'heldBy'>;

/** Messages are content, so they are read when asked for and never stored. Nothing else of the object is passed on. */
export async function liveOf(kube: KubeClient, kind: Kind, name: ObjectName): Promise<Live> {
  try {
    const stored = await getPromptly(kube, kind, name);
    const entries = withConditions.safeParse(stored).data?.status.conditions ?? [];
    return {
      conditions: entries.flatMap((entry) => condition.safeParse(entry).data ?? []),
      heldBy: stored?.metadata.deletionTimestamp ? stored.metadata.finalizers : undefined,
    };
  } catch (error) {
    return { conditions: [], conditionsProblem: `The conditions cannot be read. ${messageOf(error)}` };
  }
}

export function messageFor(reason: string | undefined, { conditions }: Live): string | undefined {
  return reason && conditions.find((one) => one.reason === reason)?.message;
}
