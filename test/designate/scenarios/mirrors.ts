import { test } from 'vitest';
import { Designate, Zone } from '../../../src/controllers/designate/index.ts';
import { mirrorName } from '../../../src/controllers/designate/names.ts';
import { ZONE_FINALIZER } from '../../../src/controllers/designate/resources.ts';
import { EMAIL, isReal, newDomain } from '../cloud.ts';
import type { Interception } from '../proxy.ts';
import type { World } from './world.ts';

export function mirrorScenarios(world: () => World) {
  // The other scenarios together can keep the real services busy for seconds on end.
  const alone = { concurrent: !isReal };
  test(
    'three workers poll once per period, and a new zone is a Zone after the next poll, within 15 s',
    alone,
    async ({ expect }) => {
      const site = await world().connectedSite();
      const gaps = () => site.proxy.polls().flatMap(({ at }, index, all) => (index ? [at - all[index - 1]!.at] : []));
      await expect.poll(() => gaps().at(-1), { timeout: 60_000 }).toBeGreaterThan(14_000);
      await expect.poll(() => site.proxy.polls().at(-1)?.status).toBe(200);
      const known = gaps().length;

      // Just after a poll, which is the longest that a zone can wait.
      const { name } = await site.project.add(newDomain());
      const polls = site.proxy.polls().length;
      expect(await site.untilTimer(Designate, 'main')).toBeLessThanOrEqual(15_000);
      await expect.poll(() => site.mirroredDomains(), { interval: 250 }).toEqual([name]);
      expect(site.proxy.polls().length).toBeLessThanOrEqual(polls + 1);
      expect(gaps()[known]).toBeGreaterThan(14_000);
    },
  );

  test('a mirror follows its zone as it is created, edited and deleted', async ({ expect }) => {
    const site = await world().connectedSite();
    const { id, name } = await site.project.add(newDomain(), { description: 'first' });
    const mirror = () => site.afterPoll(() => site.zone(mirrorName('main', name)));
    await expect.poll(mirror).toMatchObject({
      metadata: {
        labels: { 'dns.openstack.org/mirrored': 'true', 'app.kubernetes.io/managed-by': 'openstack-operator' },
        ownerReferences: [{ kind: 'Designate', name: 'main', controller: true }],
      },
      spec: { domain: name, ttl: 3600, email: EMAIL, description: 'first' },
      status: { zoneId: id, origin: 'Mirrored', state: 'ACTIVE', conditions: [{ type: 'Ready', status: 'True' }] },
    });
    expect((await site.designate()).status.zoneCount).toBe(1);
    // The poll alone writes a mirror, its status included.
    const target = { name: mirrorName('main', name), namespace: site.namespace };
    await world().cluster.runNow(Zone, target);
    expect((await world().cluster.runs(Zone, target)).flatMap(({ writes }) => writes)).toEqual([]);

    await site.project.request('PATCH', `/zones/${id}`, { ttl: 60, description: null });
    await expect
      .poll(async () => (await mirror()).spec)
      .toEqual({ domain: name, ttl: 60, email: EMAIL, type: 'PRIMARY' });
    await site.project.api.delete(id);
    await expect.poll(mirror).toBeUndefined();
    expect(site.proxy.writes()).toEqual([]);
  });

  test('awkward names and a SECONDARY zone each get a mirror', async ({ expect }) => {
    const site = await world().connectedSite();
    const top = newDomain();
    const longest = `${'a'.repeat(63)}.`.repeat(3) + `${'b'.repeat(61 - top.length)}.${top}`;
    const names = [`a-b.${top}`, `a.b.${top}`, `_x.Example.${top}`, longest];
    for (const name of names) await site.project.add(name);
    const secondary = await site.project.add(`secondary.${top}`, world().cloud.secondary);

    await site.poll();
    expect(await site.mirroredDomains()).toEqual([...names, `secondary.${top}`].toSorted());
    expect((await site.zone(mirrorName('main', secondary.name))).spec.type).toBe('SECONDARY');
    await site.project.api.delete(secondary.id);
  });

  test('an edited or deleted mirror is restored, and its zone is untouched', async ({ expect }) => {
    const site = await world().connectedSite();
    const { id, name: domain, serial } = await site.project.add(newDomain());
    const name = mirrorName('main', domain);
    await site.poll();
    const { spec, metadata } = await site.zone(name);

    await site.patch(Zone, name, { spec: { ttl: 1, description: 'by hand', deletionPolicy: 'Delete' } });
    await expect.poll(async () => (await site.zone(name)).spec).toEqual(spec);
    await site.delete(Zone, name);
    await expect.poll(async () => (await site.zone(name))?.status?.zoneId).toBe(id);
    expect((await site.zone(name)).metadata.uid).not.toBe(metadata.uid);
    expect((await site.project.api.get(id))?.serial).toBe(serial);
    expect(site.proxy.writes()).toEqual([]);
  });

  test("a Zone that has a mirror's name is not overwritten, and the other zones are mirrored", async ({ expect }) => {
    const site = await world().connectedSite();
    const [blocked, free] = [newDomain(), newDomain()];
    const { spec } = await site.declare(mirrorName('main', blocked));
    for (const name of [blocked, free]) await site.project.add(name);
    await site.poll();
    expect(await site.designateReady()).toMatchObject({
      reason: 'MirrorIncomplete',
      message: expect.stringContaining(blocked),
    });
    expect(await site.mirroredDomains()).toEqual([free]);
    expect((await site.zone(mirrorName('main', blocked))).spec).toEqual(spec);
    await expect.poll(() => site.events('main')).toContain('MirrorIncomplete');
  });

  test.for(['Background', 'Foreground'] as const)(
    'deleting a Designate in the %s removes its mirrors and nothing else',
    async (propagation, { expect }) => {
      const site = await world().connectedSite();
      await site.declare('declared');
      await site.until('declared', 'Synced');
      const { uid } = (await site.designate()).metadata;
      const domains = [newDomain('a'), newDomain('b')];
      // No poll may come between the zone and the mirror that the upstream operator would have made for it.
      const resume = await site.stallPolls();
      for (const domain of domains) await site.project.add(domain);
      const ownerReferences = [
        { apiVersion: Designate.apiVersion, kind: 'Designate', name: 'main', uid, controller: true },
      ];
      await site.declare('upstream', { domain: domains[0] }, { ownerReferences, finalizers: [ZONE_FINALIZER] });
      await resume();
      await expect.poll(() => site.mirroredDomains()).toEqual(domains);
      await expect.poll(async () => (await site.zone('upstream')).status?.origin).toBe('Mirrored');
      await expect.poll(async () => (await site.zone('upstream')).metadata.finalizers).toBeUndefined();

      await site.delete(Designate, 'main', propagation);
      await expect.poll(() => site.designate()).toBeUndefined();
      await expect.poll(async () => (await site.zones()).map(({ metadata }) => metadata.name)).toEqual(['declared']);
      await site.until('declared', 'NoDesignate');

      await site.addDesignate();
      await site.until('declared', 'Synced');
      await expect.poll(() => site.mirroredDomains()).toEqual(domains);
      expect(site.proxy.writes().map(({ method }) => method)).toEqual(['POST']);
    },
  );

  test('all pages are mirrored, and a spoiled list removes no mirror', async ({ expect }) => {
    const site = await world().connectedSite();
    const domains = Array.from({ length: 25 }, () => newDomain()).toSorted();
    for (const domain of domains) await site.project.add(domain);
    site.proxy.intercept = ({ exchange }) => exchange.url.searchParams.set('limit', '10');
    await site.poll();
    expect(await site.mirroredDomains()).toEqual(domains);
    expect(site.proxy.seen.filter(({ url }) => url.searchParams.has('marker')).length).toBeGreaterThanOrEqual(2);
    const uids = async () => (await site.zones()).map(({ metadata }) => metadata.uid);
    const before = await uids();

    const faults: [string, (interception: Interception) => unknown][] = [
      ['Unreachable', ({ answer }) => answer(500, '')],
      ['Unreachable', ({ response }) => response.write('{"zones": [', () => response.destroy())],
      ['Unreachable', ({ answer }) => answer(404, '<html>Not Found</html>')],
      ['Synced', ({ answer }) => answer(200, { zones: [], links: {}, metadata: { total_count: 0 } })],
    ];
    for (const [reason, spoil] of faults) {
      // Every page; then only those after the first.
      for (const needsMarker of [false, true]) {
        site.proxy.intercept = (interception) => {
          const { isListing, url } = interception.exchange;
          url.searchParams.set('limit', '10');
          return isListing && (!needsMarker || url.searchParams.has('marker')) && spoil(interception);
        };
        await site.poll();
        expect((await site.designateReady()).reason).toBe(reason);
        expect(await uids()).toEqual(before);
      }
    }
  });

  test('a write conflict in a poll is retried, and is not reported', async ({ expect }) => {
    const site = await world().connectedSite();
    const { id, name: domain } = await site.project.add(newDomain());
    const name = mirrorName('main', domain);
    await expect.poll(async () => (await site.afterPoll(() => site.zone(name)))?.status?.state).toBe('ACTIVE');
    // The poll asks for the zone between reading its mirror and deleting that.
    let edited = false;
    site.proxy.intercept = async ({ exchange }) => {
      if (edited || !exchange.url.pathname.endsWith(id)) return;
      edited = true;
      await site.patch(Zone, name, { metadata: { labels: { edited: 'true' } } });
    };
    await site.project.api.delete(id);
    await expect.poll(() => site.project.api.get(id)).toBeUndefined();
    await expect.poll(() => site.afterPoll(() => site.zone(name))).toBeUndefined();
    expect([edited, await site.events('main')]).toEqual([true, []]);
  });
}
