import {
  controllerOf,
  createSteps,
  defineController,
  defineCounter,
  done,
  findCondition,
  Node,
  type ObjectOf,
  Pod,
  select,
  waiting,
} from 'evenkeel';

export const AUTO_DRAIN = 'example.com/auto-drain';
const CORDONED = 'example.com/cordoned-by-node-drain';
const PATIENCE_MS = 10 * 60 * 1000;

const evictions = defineCounter({
  name: 'node_drain_evictions_total',
  help: 'Evictions asked for.',
  labels: ['result'],
});

/** Only a pod that its controller will make again elsewhere. A DaemonSet's pod, or a static one, belongs to this node. */
function shouldMove({ metadata, status }: ObjectOf<typeof Pod>): boolean {
  const owner = controllerOf(metadata)?.kind;
  const isOver = metadata.deletionTimestamp || status?.phase === 'Succeeded' || status?.phase === 'Failed';
  return !isOver && owner !== undefined && owner !== 'DaemonSet' && owner !== 'Node';
}

export default defineController({
  name: 'node-drain',
  resource: select(Node, { labels: { [AUTO_DRAIN]: 'true' } }),
  // Pods are listed only during a drain, so the cluster's pods need not be watched.
  peeks: [Pod],
  calls: ['evict'],
  async reconcile(node, ctx) {
    const { name, annotations, creationTimestamp } = node.metadata;
    const ready = findCondition(node, 'Ready');
    if (ready?.status === 'True') {
      if (!annotations?.[CORDONED]) return done();
      await ctx.update(Node, name, ({ metadata, spec }) => {
        delete metadata.annotations?.[CORDONED];
        delete spec?.unschedulable;
      });
      ctx.event({ reason: 'Uncordoned', message: 'The node is ready again' });
      return done();
    }

    const drainAt = new Date(Date.parse(ready?.lastTransitionTime ?? creationTimestamp) + PATIENCE_MS);
    if (ctx.now() < drainAt) return waiting({ reason: 'Unready', requeueAt: drainAt });

    const cordon = await ctx.update(Node, name, (stored) => {
      // Somebody else's cordon gets no mark, so it is never lifted here.
      if (stored.spec?.unschedulable) return;
      stored.spec = { ...stored.spec, unschedulable: true };
      stored.metadata.annotations = { ...stored.metadata.annotations, [CORDONED]: 'true' };
    });
    if (cordon === 'changed') ctx.event({ type: 'Warning', reason: 'Cordoned', message: 'Unready for ten minutes' });

    // One pod may always fail, as it does if it has two budgets. That must not keep the others here.
    const { attempt, throwFailures } = createSteps({ reason: 'EvictionFailed' });
    let blocked = 0;
    for (const pod of (await ctx.list(Pod, { fields: { 'spec.nodeName': name } })).filter(shouldMove)) {
      const result = (await attempt(() => ctx.evict(pod))) ?? 'failed';
      evictions.add(1, { result });
      if (result === 'blocked') blocked++;
    }
    if (blocked > 0)
      ctx.event({ type: 'Warning', reason: 'DrainBlocked', message: `Disruption budgets keep ${blocked} of its pods` });
    throwFailures();
    return blocked > 0 ? waiting({ reason: 'DrainBlocked', requeueAfter: '30s' }) : done({ reason: 'Drained' });
  },
});
