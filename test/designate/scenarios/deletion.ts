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

  test('a rename keeps the zone, however quick', async ({ expect }) => {
    const site = await world().connectedSite();
    const { domain } = (await site.declare('old')).spec;
    const { zoneId } = (await site.until('old', 'Synced')).status;
    await site.declare('new', { domain });
    await site.delete(Zone, 'old');
    expect((await site.until('new', 'Synced')).status.zoneId).toBe(zoneId);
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
