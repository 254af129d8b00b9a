import { randomBytes } from 'node:crypto';
import {
  defineController,
  defineCounter,
  done,
  Pod,
  PodDisruptionBudget,
  Secret,
  Service,
  StatefulSet,
  waiting,
} from 'evenkeel';
import { labelsOf, statefulSetOf } from './manifests.ts';
import { Valkey } from './resources.ts';
import { inspect, replicaOf, type Server, successorAmong } from './servers.ts';

const failovers = defineCounter({
  name: 'valkey_failovers_total',
  help: 'Promotions of a server in place of a primary.',
  labels: ['namespace', 'name'],
});
/** A server's role, and a budget's verdict, can change with no event for the controller to hear. */
const requeueAfter = '2s';

export default defineController({
  resource: Valkey,
  owns: [Secret, Service, StatefulSet, PodDisruptionBudget],
  reads: [Pod],
  calls: ['exec', 'evict'],
  async reconcile(valkey, ctx) {
    const { name, namespace } = valkey.metadata;
    const labels = labelsOf(name);
    const size = valkey.spec.replicas + 1;
    await ctx.create(Secret, { metadata: { name }, stringData: { password: randomBytes(24).toString('hex') } });
    await ctx.apply(PodDisruptionBudget, {
      metadata: { name },
      spec: { selector: { matchLabels: labels }, maxUnavailable: 1, unhealthyPodEvictionPolicy: 'AlwaysAllow' },
    });
    await ctx.apply(StatefulSet, statefulSetOf(valkey));
    const set = await ctx.get(StatefulSet, name);
    const servers = await Promise.all((await ctx.list(Pod, { labels })).map((pod) => inspect(pod, ctx)));

    // Silence alone is no proof that the primary is lost, as it may be our own connection that failed.
    const last = ctx.status.primary;
    let primary = servers.find((one) => one.name === last && (one.info ? one.info.role === 'master' : one.isReady));
    if (!primary && (primary = successorAmong(servers, size))) {
      // Saved first, so that a run that dies here leaves no second primary behind.
      ctx.status.primary = primary.name;
      await ctx.saveStatus();
      await replicaOf(primary, ['no', 'one'], ctx);
      ctx.event({ reason: 'Promoted', message: `${primary.name} is the primary` });
      failovers.add(last ? 1 : 0, { namespace: namespace!, name });
    }
    if (primary) {
      const selector = { ...labels, 'statefulset.kubernetes.io/pod-name': primary.name };
      await ctx.apply(Service, { metadata: { name }, spec: { selector, ports: [{ port: 6379 }] } });
      // A primary that was only cut off comes back believing that it still is one.
      for (const server of servers)
        if (server !== primary && server.info?.role === 'master') await replicaOf(server, [name, '6379'], ctx);
    }

    const isHealthy = ({ isReady, isLeaving }: Server): boolean => isReady && !isLeaving;
    const inSync = servers.filter(
      (one) => isHealthy(one) && (one === primary || one.info?.master_link_status === 'up'),
    );
    const isWhole = primary !== undefined && servers.length === size && inSync.length === size;
    if (set?.status?.observedGeneration !== set?.metadata.generation) return waiting({ reason: 'Starting' });
    const outdated = servers.filter(
      ({ pod }) => pod.metadata.labels?.['controller-revision-hash'] !== set?.status?.updateRevision,
    );
    // One at a time, and the primary last. A server that a bad setting has broken need not wait its turn.
    const next = isWhole
      ? (outdated.find((one) => one !== primary) ?? outdated[0])
      : outdated.find(({ pod }) => pod.status?.containerStatuses?.[0]?.state?.running === undefined);
    if (next) {
      const blocked = (await ctx.evict(next.pod)) === 'blocked';
      return waiting({ reason: blocked ? 'DisruptionBudget' : 'Restarting', message: next.name, requeueAfter });
    }
    const message = `${inSync.length} of ${size} servers are in sync`;
    return isWhole ? done({ message }) : waiting({ reason: primary ? 'Syncing' : 'NoPrimary', message, requeueAfter });
  },
});
