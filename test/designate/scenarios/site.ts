import { Event, findCondition, type Kind, Secret } from 'evenkeel';
import type { TestCluster } from 'evenkeel/testing';
import { vi } from 'vitest';
import { Designate, RecordSet, Zone } from '../../../src/controllers/designate/index.ts';
import { DESIGNATE_ANNOTATION } from '../../../src/controllers/designate/resources.ts';
import { isMirrored } from '../../../src/controllers/designate/selection.ts';
import { cloudsFile, EMAIL, type Entry, newDomain, type Project } from '../cloud.ts';
import type { startProxy } from '../proxy.ts';

export interface SiteParts {
  namespace: string;
  project: Project;
  /** In front of Designate, for the controllers only. */
  proxy: Awaited<ReturnType<typeof startProxy>>;
}

/** The real services take their time when every scenario calls at once. */
export const PATIENCE = { timeoutMs: 90_000 };

/** One scenario's namespace and project. Each status that it waits for is added to `shown`. */
export function siteOf(cluster: TestCluster, { namespace, project, proxy }: SiteParts, shown: unknown[]) {
  const at = (name: string) => ({ name, namespace });
  async function ready(kind: Kind, name: string, reason: string): Promise<any> {
    const object: any = await cluster.ready(kind, at(name), { reason, ...PATIENCE });
    shown.push(object.status);
    return object;
  }

  const site = {
    namespace,
    project,
    proxy,
    entry: { ...project.entry, dns_endpoint_override: proxy.url } as Entry,

    get: (kind: Kind, name: string): Promise<any> => cluster.get(kind, at(name)),
    patch: (kind: Kind, name: string, patch: object) => cluster.patch(kind, at(name), patch),
    delete: (kind: Kind, name: string, how?: 'Background' | 'Foreground') => cluster.delete(kind, at(name), how),
    apply: async (kind: Kind, object): Promise<any> =>
      (await cluster.kube.apply(kind, { ...object, metadata: { ...object.metadata, namespace } })).object,

    setSecret(files: Record<string, string>, name = 'cloud') {
      const data = Object.fromEntries(Object.entries(files).map(([key, text]) => [key, btoa(text)]));
      return site.apply(Secret, { metadata: { name }, data });
    },
    setCloud: async (entry: Entry) => site.setSecret({ 'clouds.yaml': await cloudsFile(entry) }),
    addDesignate: (spec = {}, name = 'main') =>
      site.apply(Designate, { metadata: { name }, spec: { credentials: 'cloud', cloudname: 'mine', ...spec } }),
    declare: (name: string, spec = {}, metadata = {}) =>
      site.apply(Zone, {
        metadata: { name, annotations: { [DESIGNATE_ANNOTATION]: 'main' }, ...metadata },
        spec: { domain: newDomain(), email: EMAIL, ...spec },
      }),
    record: (name: string, spec = {}) =>
      site.apply(RecordSet, {
        metadata: { name },
        spec: { zone: 'web', name: 'www', type: 'A', records: ['192.0.2.1'], ...spec },
      }),
    deleteRecord: (name: string) =>
      site.delete(RecordSet, name).then(() => cluster.gone(RecordSet, at(name), PATIENCE)),

    designate: (name = 'main') => site.get(Designate, name),
    designateReady: async (): Promise<any> => findCondition(await site.designate(), 'Ready'),
    zone: (name: string) => site.get(Zone, name),
    zones: (): Promise<any[]> => cluster.list(Zone, { namespace }),
    mirroredDomains: async () =>
      (await site.zones()).flatMap((zone): string[] => (isMirrored(zone) ? [zone.spec.domain] : [])).toSorted(),
    events: async (name: string) =>
      (await cluster.list(Event, { namespace, fields: { 'involvedObject.name': name } })).map(({ reason }) => reason),

    /** Waits for an Event, and gives its message. */
    untilEvent: (name: string, reason: string) =>
      vi.waitUntil(
        async () =>
          (await cluster.list(Event, { namespace, fields: { 'involvedObject.name': name, reason } }))[0]?.message,
        { timeout: PATIENCE.timeoutMs, interval: 100 },
      ),

    until: (name: string, reason: string) => ready(Zone, name, reason),
    untilRecord: (name: string, reason: string) => ready(RecordSet, name, reason),
    untilGone: (name: string) => cluster.gone(Zone, at(name), PATIENCE),
    untilDesignate: async (reason: string, name = 'main'): Promise<any> =>
      findCondition(await ready(Designate, name, reason), 'Ready'),

    /** How long from now the object's timer is due. It has none while a run is queued or under way, so this waits. */
    async untilTimer(kind: Kind, name: string) {
      return (await vi.waitUntil(() => cluster.timer(kind, at(name)), PATIENCE.timeoutMs)) - Date.now();
    },

    /** Runs a whole poll now, in place of waiting 15 s for it. */
    poll: (name = 'main') => cluster.runNow(Designate, at(name), PATIENCE),
    afterPoll: <T>(look: () => T | Promise<T>) => site.poll().then(look),

    /** Starts a poll and holds back its list, which grows stale, until the function returned is called. */
    async stallPolls() {
      const [stalled, resumed] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
      proxy.intercept = async ({ exchange, forward, answer }) => {
        if (!exchange.isListing) return;
        const { status, text } = await forward();
        stalled.resolve();
        await resumed.promise;
        answer(status, text);
      };
      const polled = site.poll();
      await stalled.promise;
      return async () => {
        resumed.resolve();
        await polled;
      };
    },
  };
  return site;
}
