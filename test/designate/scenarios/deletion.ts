import { Namespace, Secret } from 'evenkeel';
import { test } from 'vitest';
import { Zone } from '../../../src/controllers/designate/index.ts';
import { newDomain } from '../cloud.ts';
import type { World } from './world.ts';

export function deletionScenarios(world: () => World) {
  test('declaring a mirrored domain adopts the zone, which only policy Delete deletes', async ({ expect }) => {
    const site = await world().connectedSite();
    const { id, name: domain } = await site.project.add(newDomain());
    const mirrors = () => site.afterPoll(() => site.mirroredDomains());
    expect(await mirrors()).toEqual([domain]);
    await site.declare('web', { domain: domain.toUpperCase().slice(0, -1) });
    expect((await site.until('web', 'Synced')).status).toMatchObject({ origin: 'Adopted', zoneId: id });
    expect(await mirrors()).toEqual([]);

    await site.delete(Zone, 'web');
    await site.untilGone('web');
    await expect.poll(() => site.events('web')).toContain('ZoneRetained');
    expect(await mirrors()).toEqual([domain]);
    expect(site.proxy.writes()).toEqual([]);

    await site.declare('web', { domain, deletionPolicy: 'Delete' });
    await site.until('web', 'Synced');
    await site.delete(Zone, 'web');
    await site.untilGone('web');
    expect(await site.project.api.get(id)).toBeUndefined();
  });

  test('a Created Zone goes only after its zone; a sub-zone blocks that until Retain', async ({ expect }) => {
    const site = await world().connectedSite();
    await Promise.all([site.declare('plain'), site.declare('parent')]);
    const [plain, parent] = [await site.until('plain', 'Synced'), await site.until('parent', 'Synced')];
    await site.delete(Zone, 'plain');
    await site.untilGone('plain');
    expect(await site.project.api.get(plain.status.zoneId)).toBeUndefined();

    await site.project.add(`sub.${parent.spec.domain}`);
    await site.delete(Zone, 'parent');
    await site.until('parent', 'DeleteBlocked');
    await site.patch(Zone, 'parent', { spec: { deletionPolicy: 'Retain' } });
    await site.untilGone('parent');
    expect(await site.project.api.get(parent.status.zoneId)).toMatchObject({ action: 'NONE' });
  });

  test('of two Zones for a domain the newer is in Conflict, and deleting either keeps the zone', async ({ expect }) => {
    const site = await world().connectedSite();
    const { domain } = (await site.declare('first', { ttl: 100 })).spec;
    const { zoneId } = (await site.until('first', 'Synced')).status;
    await site.declare('second', { domain, ttl: 200, deletionPolicy: 'Delete' });
    await site.until('second', 'Conflict');
    await site.delete(Zone, 'second');
    await site.untilGone('second');
    expect(site.proxy.writes()).toHaveLength(1);

    const elsewhere = await world().connectedSite(site);
    await elsewhere.declare('third', { domain, ttl: 300 });
    const { status } = await elsewhere.until('third', 'Conflict');
    expect(JSON.stringify(status)).not.toMatch(new RegExp(`first|${site.namespace}`));
    await site.delete(Zone, 'first');
    expect((await elsewhere.until('third', 'Synced')).status).toMatchObject({ zoneId, origin: 'Adopted' });
    expect(await site.project.api.get(zoneId)).toMatchObject({ ttl: 300 });
  });

  test.for([undefined, 'Delete'])(
    'a rename keeps the zone, however quick, with policy %s',
    async (deletionPolicy, { expect }) => {
      const site = await world().connectedSite();
      const { domain } = (await site.declare('old', { deletionPolicy })).spec;
      const { zoneId } = (await site.until('old', 'Synced')).status;
      await site.declare('new', { domain, deletionPolicy });
      await site.delete(Zone, 'old');
      expect((await site.until('new', 'Synced')).status.zoneId).toBe(zoneId);
    },
  );

  test.for([
    ['an address', 'www.', 'A', '192.0.2.1'],
    ['a record at its apex', '', 'MX', '10 mail.example.com.'],
    ['a delegation', 'team.', 'NS', 'ns.example.com.'],
  ] as const)(
    'a zone with %s outlives its Zone, unless the policy is Delete',
    async ([, label, type, value], { expect }) => {
      const site = await world().connectedSite();
      const { domain } = (await site.declare('web')).spec;
      const { zoneId } = (await site.until('web', 'Synced')).status;
      await site.project.addRecord(zoneId, label + domain, type, value);
      // The zone's own two record sets fill the first page.
      site.proxy.intercept = ({ exchange }) =>
        exchange.url.searchParams.has('limit') && exchange.url.searchParams.set('limit', '2');
      await site.delete(Zone, 'web');
      await site.untilGone('web');
      expect(await site.project.records(zoneId)).toContain(`${type} ${label}${domain}`);
      expect(await site.untilEvent('web', 'ZoneRetained')).toContain(`${type} ${label}${domain}`);

      await site.declare('web', { domain, deletionPolicy: 'Delete' });
      expect((await site.until('web', 'Synced')).status.zoneId).toBe(zoneId);
      await site.delete(Zone, 'web');
      await site.untilGone('web');
      expect(await site.project.api.get(zoneId)).toBeUndefined();
      expect(await site.untilEvent('web', 'ZoneDeleted')).toContain(domain);
    },
  );

  test('a zone is not deleted until its records were read, and a lost reply still gives an Event', async ({
    expect,
  }) => {
    const site = await world().connectedSite();
    const spoiled = { failed: [500, ''], empty: [200, { recordsets: [], metadata: { total_count: 0 } }] } as const;
    for (const [name, [status, body]] of Object.entries(spoiled)) {
      await site.declare(name);
      const { zoneId } = (await site.until(name, 'Synced')).status;
      site.proxy.intercept = ({ exchange, answer }) =>
        exchange.url.pathname.endsWith('/recordsets') && answer(status, body);
      await site.delete(Zone, name);
      await expect
        .poll(async () => (await site.zone(name))?.status.conditions[0].reason ?? 'gone')
        .toMatch(/DeleteBlocked|gone/);
      expect(await site.project.api.get(zoneId)).toMatchObject({ action: 'NONE' });

      site.proxy.intercept = async ({ exchange, forward, response }) => {
        if (exchange.method === 'DELETE') await forward().then(() => response.destroy());
      };
      await site.untilGone(name);
      expect(await site.untilEvent(name, 'ZoneDeleted')).toContain(zoneId);
    }
  });

  test('a Zone that is collected with its owner keeps its zone', async ({ expect }) => {
    const site = await world().connectedSite();
    const { uid } = (await site.setSecret({}, 'owner')).metadata;
    await site.declare('web', {}, { ownerReferences: [{ apiVersion: 'v1', kind: 'Secret', name: 'owner', uid }] });
    const { zoneId } = (await site.until('web', 'Synced')).status;
    await site.delete(Secret, 'owner');
    await site.untilGone('web');
    expect(await site.project.api.get(zoneId)).toMatchObject({ action: 'NONE' });
  });

  test('deleting a namespace finishes, and its zones survive', async ({ expect }) => {
    const site = await world().connectedSite();
    for (const name of ['a', 'b']) await site.declare(name);
    for (const name of ['a', 'b']) await site.until(name, 'Synced');
    await site.delete(Namespace, site.namespace);
    await expect.poll(() => site.get(Namespace, site.namespace), { timeout: 90_000, interval: 250 }).toBeUndefined();
    expect((await site.project.api.list()).zones).toMatchObject([{ action: 'NONE' }, { action: 'NONE' }]);
  });
}
