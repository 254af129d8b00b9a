import { readFile } from 'node:fs/promises';
import { parseYaml, toYaml } from 'evenkeel';
import { test } from 'vitest';
import { Designate, Zone } from '../../../src/controllers/designate/index.ts';
import { DEFAULT_ANNOTATION } from '../../../src/controllers/designate/resources.ts';
import { cloudSamples, zoneSample } from '../../../src/controllers/designate/demo/index.ts';
import { newDomain, resolveSoa } from '../cloud.ts';
import { PATIENCE } from './site.ts';
import type { World } from './world.ts';

/** A Designate and a Zone: the upstream operator's samples when they are at hand, and otherwise ours. */
async function samples(): Promise<any[]> {
  const upstream = process.env.EVENKEEL_UPSTREAM;
  if (!upstream) return [cloudSamples({}, 'sample')[1], zoneSample()];
  const read = async (kind: string) =>
    parseYaml(await readFile(`${upstream}/designate/samples/dns_v1_${kind}.yaml`, 'utf8'));
  return [...(await read('designate')), ...(await read('zone'))];
}

export function declaredScenarios(world: () => World) {
  test('the samples give an ACTIVE zone, and further polls write nothing', async ({ expect }) => {
    const site = await world().site();
    const [designate, zone] = await samples();
    const { name } = zone.metadata;
    await site.setSecret(
      { 'clouds.yaml': await toYaml([{ clouds: { [designate.spec.cloudname]: site.entry } }]) },
      designate.spec.credentials,
    );
    await site.apply(Designate, designate);
    await site.apply(Zone, zone);
    const { status } = await site.until(name, 'Synced');
    expect(status).toMatchObject({
      origin: 'Created',
      state: 'ACTIVE',
      designate: designate.metadata.name,
      observedGeneration: 1,
    });
    expect(await site.project.api.get(status.zoneId)).toMatchObject({
      name: zone.spec.domain,
      ttl: zone.spec.ttl,
      status: 'ACTIVE',
    });
    const { nameServer } = world().cloud;
    if (nameServer) {
      expect(await resolveSoa(nameServer, zone.spec.domain)).toMatchObject({
        serial: status.serial,
        hostmaster: zone.spec.email.replace('@', '.'),
      });
    }

    await site.poll(designate.metadata.name);
    const stored = async () => [await site.zones(), await site.designate(designate.metadata.name)];
    const before = await stored();
    await site.poll(designate.metadata.name);
    await site.poll(designate.metadata.name);
    expect(await stored()).toEqual(before);
    expect(site.proxy.writes()).toHaveLength(1);

    // Frees the domain for the next run on the real services.
    await site.delete(Zone, name);
    await site.untilGone(name);
  });

  test('an edit reaches Designate, and changes made there are undone', async ({ expect }) => {
    const site = await world().connectedSite();
    const { api } = site.project;
    await site.declare('web', { ttl: 300 });
    const { zoneId } = (await site.until('web', 'Synced')).status;
    await site.patch(Zone, 'web', { spec: { ttl: 600, email: 'new@example.com' } });
    await site.until('web', 'Synced');
    expect(await api.get(zoneId)).toMatchObject({ ttl: 600, email: 'new@example.com', status: 'ACTIVE' });

    await api.update(zoneId, { ttl: 5, description: 'not in the spec' });
    await site.poll();
    await expect
      .poll(() => api.get(zoneId))
      .toMatchObject({ ttl: 600, description: 'not in the spec', status: 'ACTIVE' });

    await api.delete(zoneId);
    await expect.poll(() => site.afterPoll(() => site.events('web'))).toContain('ZoneRecreated');
    const { status } = await site.until('web', 'Synced');
    expect(status.zoneId).not.toBe(zoneId);
    expect(await api.get(status.zoneId)).toMatchObject({ ttl: 600 });
  });

  test('Zones declared during a stalled listing are neither deleted nor mirrored', async ({ expect }) => {
    const site = await world().connectedSite();
    const resume = await site.stallPolls();
    const names = Array.from({ length: 30 }, (_, index) => `zone-${index}`).toSorted();
    await Promise.all(names.map((name) => site.declare(name)));
    for (const name of names) await site.until(name, 'Synced');
    await resume();
    await site.poll();

    const zones = await site.zones();
    expect(zones.map(({ metadata, status }) => [metadata.name, status.origin])).toEqual(
      names.map((name) => [name, 'Created']),
    );
    const listed = (await site.project.api.list()).zones;
    expect(listed.map(({ id }) => id).toSorted()).toEqual(zones.map(({ status }): string => status.zoneId).toSorted());
  });

  test('a lost reply to a create ends as Adopted, with one zone', async ({ expect }) => {
    const site = await world().connectedSite();
    site.proxy.intercept = async ({ exchange, forward, response }) => {
      if (exchange.method === 'POST') await forward().then(() => response.destroy());
    };
    await site.declare('web');
    expect((await site.until('web', 'Synced')).status.origin).toBe('Adopted');
    expect((await site.project.api.list()).zones).toHaveLength(1);
  });

  test('a zone in ERROR is reported and never recreated', async ({ expect }) => {
    const site = await world().connectedSite();
    await site.declare('web');
    await site.until('web', 'Synced');
    site.proxy.intercept = async ({ forward, answer }) => {
      const { status, text } = await forward();
      answer(status, text.replaceAll('"ACTIVE"', '"ERROR"'));
    };
    await site.poll();
    await site.until('web', 'ZoneError');
    await expect.poll(() => site.events('web')).toContain('ZoneError');
    site.proxy.intercept = undefined;
    await site.poll();
    await site.until('web', 'Synced');
    expect(site.proxy.writes()).toHaveLength(1);
  });

  test("another project's domain, its sub-zone and a full quota are refused, and nothing is deleted", async ({
    expect,
  }) => {
    const [site, other] = await Promise.all([world().connectedSite(), world().cloud.newProject()]);
    const theirs = await other.add(newDomain());
    await site.declare('taken', { domain: theirs.name, deletionPolicy: 'Delete' });
    await site.until('taken', 'DomainTaken');
    await site.declare('below', { domain: `sub.${theirs.name}` });
    await site.until('below', 'Rejected');
    const mine = await site.project.add(newDomain());
    await world().cloud.setQuota(site.project.id, 1);
    await site.declare('extra');
    await site.until('extra', 'QuotaExceeded');

    for (const name of ['taken', 'below', 'extra']) {
      await site.delete(Zone, name);
      await site.untilGone(name);
    }
    expect(await other.api.get(theirs.id)).toMatchObject({ name: theirs.name });
    expect(await site.project.api.get(mine.id)).toMatchObject({ name: mine.name });
    expect(site.proxy.writes().filter(({ method }) => method !== 'POST')).toEqual([]);
  });

  test('with no webhook, a wildcard or a zone of the wrong type is Rejected and nothing is written', async ({
    expect,
  }) => {
    const site = await world().connectedSite();
    const secondary = await site.project.add(newDomain(), world().cloud.secondary);
    const specs = { wildcard: { domain: '*.test.' }, typed: { type: 'SECONDARY' }, found: { domain: secondary.name } };
    for (const [name, spec] of Object.entries(specs)) {
      await site.declare(name, spec);
      expect((await site.until(name, 'Rejected')).status.zoneId).toBeUndefined();
    }
    expect(site.proxy.writes()).toEqual([]);
    await site.project.api.delete(secondary.id);
  });

  test('the schemas refuse what can never work', async ({ expect }) => {
    const site = await world().site();
    await site.declare('web', { domain: 'fixed.test' });
    await site.patch(Zone, 'web', { spec: { domain: 'Fixed.test.' } });
    await expect(site.patch(Zone, 'web', { spec: { domain: 'other.test.' } })).rejects.toThrow('is immutable');
    for (const spec of [
      { ttl: -1 },
      { ttl: 2 ** 31 },
      { description: 'x'.repeat(161) },
      { type: 'OTHER' },
      { domain: '' },
    ]) {
      await expect(site.declare('bad', spec)).rejects.toThrow(`spec.${Object.keys(spec)[0]}`);
    }
    await expect(site.addDesignate({ credentials: 'other/secret' })).rejects.toThrow('spec.credentials');
    await expect(site.addDesignate({ cloudname: '' })).rejects.toThrow('spec.cloudname');
  });

  test('a Zone with no annotation waits for a default Designate', async ({ expect }) => {
    const site = await world().connectedSite();
    await site.declare('web', {}, { annotations: {} });
    await site.until('web', 'NoDesignate');
    await site.patch(Designate, 'main', { metadata: { annotations: { [DEFAULT_ANNOTATION]: 'true' } } });
    expect((await site.until('web', 'Synced')).status.designate).toBe('main');
  });

  test('two installs that declare one domain differently stop overwriting each other', async ({ expect }) => {
    const first = await world().connectedSite();
    // At another endpoint the project has another scope, so these Zones are as unaware of each other as in two clusters.
    const second = await world().connectedSite({ project: first.project });
    const sites = [first, second];
    const { domain } = (await first.declare('web', { ttl: 100 })).spec;
    const { zoneId } = (await first.until('web', 'Synced')).status;
    await second.declare('web', { domain, ttl: 200 });

    const updates = () =>
      sites.flatMap(({ proxy }) => proxy.writes()).filter(({ method }) => method === 'PATCH').length;
    async function reasonsAfterRound(): Promise<string[]> {
      for (const site of sites) {
        await site.poll();
        await world().cluster.runNow(Zone, { name: 'web', namespace: site.namespace }, PATIENCE);
      }
      return Promise.all(sites.map(async (site) => (await site.zone('web')).status.conditions[0].reason));
    }
    let reasons: string[] = [];
    while (!reasons.includes('ExternalConflict')) {
      expect(updates()).toBeLessThanOrEqual(6);
      reasons = await reasonsAfterRound();
    }
    const [loser, winner] = reasons[0] === 'ExternalConflict' ? [first, second] : [second, first];
    // The winner's status may still be from before its last update.
    await expect.poll(() => first.project.api.get(zoneId)).toMatchObject({ status: 'ACTIVE' });
    const { ttl } = (await winner.until('web', 'Synced')).spec;
    expect(await loser.untilEvent('web', 'ExternalConflict')).toContain(`ttl to ${ttl}`);
    expect(await winner.untilEvent('web', 'DriftRepaired')).toContain('ttl');
    const settled = updates();
    for (let round = 0; round < 3; round++)
      expect((await reasonsAfterRound()).toSorted()).toEqual(['ExternalConflict', 'Synced']);
    expect(updates()).toBe(settled);
    expect(await loser.untilTimer(Zone, 'web')).toBeGreaterThan(120_000);

    // Once the other side agrees, the poll ends the conflict.
    const wanted = (await loser.zone('web')).spec.ttl;
    await winner.patch(Zone, 'web', { spec: { ttl: wanted } });
    await winner.until('web', 'Synced');
    await loser.poll();
    expect((await loser.until('web', 'Synced')).status.updates).not.toHaveProperty('retryAt');
    expect(await first.project.api.get(zoneId)).toMatchObject({ ttl: wanted });
  });
}
