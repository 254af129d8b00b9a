// Designate 15, which is the real one in these tests, cannot share zones. The simulator follows a later release's source.
import { test } from 'vitest';
import { Zone } from '../../../src/controllers/designate/index.ts';
import { DESIGNATE_ANNOTATION, ZONE_FINALIZER } from '../../../src/controllers/designate/resources.ts';
import { isReal, newDomain } from '../cloud.ts';
import type { World } from './world.ts';

export function shareScenarios(world: () => World) {
  if (isReal) return;

  async function siteWithSharedZone() {
    const [site, other] = await Promise.all([world().connectedSite(), world().cloud.newProject()]);
    const theirs = await other.add(newDomain('theirs'));
    await other.share(theirs.id, site.project.id);
    return { site, theirs };
  }

  test('a zone that is shared with the project is mirrored, and other mirrors are still removed', async ({
    expect,
  }) => {
    const { site, theirs } = await siteWithSharedZone();
    const mine = await site.project.add(newDomain('mine'));
    const mirrors = () => site.afterPoll(() => site.mirroredDomains());
    expect(await mirrors()).toEqual([mine.name, theirs.name]);
    await site.project.api.delete(mine.id);
    await expect.poll(mirrors).toEqual([theirs.name]);
  });

  test('a zone that is shared with the project is not adopted', async ({ expect }) => {
    const { site, theirs } = await siteWithSharedZone();
    await site.declare('web', { domain: theirs.name, deletionPolicy: 'Delete' });
    await expect.poll(async () => (await site.zone('web')).status?.conditions[0].reason).toBe('DomainTaken');
    expect((await site.zone('web')).status.zoneId).toBeUndefined();
    expect(site.proxy.writes()).toEqual([]);
  });

  test('a shared zone that release 0.1.0 adopted is not deleted with its Zone', async ({ expect }) => {
    const { site, theirs } = await siteWithSharedZone();
    const paused = (value: string | null) => ({
      annotations: { 'evenkeel.dev/paused': value, [DESIGNATE_ANNOTATION]: 'main' },
    });
    const metadata = { ...paused('true'), finalizers: [ZONE_FINALIZER] };
    const zone = await site.declare('web', { domain: theirs.name, deletionPolicy: 'Delete' }, metadata);
    const { scope } = (await site.designate()).status;
    await world().cluster.patchStatus(Zone, zone, { zoneId: theirs.id, scope, origin: 'Adopted' });
    await site.delete(Zone, 'web');
    await site.patch(Zone, 'web', { metadata: paused(null) });
    await expect.poll(() => site.events('web')).toEqual(['ZoneRetained']);
    expect(site.proxy.writes()).toEqual([]);
  });

  test('a zone that the project has shared outlives its Zone', async ({ expect }) => {
    const site = await world().connectedSite();
    await site.declare('web');
    await site.project.share((await site.until('web', 'Synced')).status.zoneId, 'another-project');
    await site.delete(Zone, 'web');
    await expect.poll(() => site.events('web')).toEqual(['ZoneRetained']);
    expect(site.proxy.writes().map(({ method }) => method)).toEqual(['POST']);
  });
}
