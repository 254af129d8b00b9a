import { test } from 'vitest';
import { Designate, RecordSet, Zone } from '../../../src/controllers/designate/index.ts';
import { ACCEPT_SCOPE_ANNOTATION, DESIGNATE_ANNOTATION } from '../../../src/controllers/designate/resources.ts';
import { cloudsFile, outsider, simulated } from '../cloud.ts';
import { siteWithZone } from './records.ts';
import { PATIENCE } from './site.ts';
import type { World } from './world.ts';

const patiently = { timeout: PATIENCE.timeoutMs, interval: 250 };

export function moveScenarios(world: () => World) {
  const withZone = () => siteWithZone(world());

  test.for(['up', 'down'])(
    'a Zone that moves to another cloud leaves its records in the old one, which is %s',
    async (state, { expect, onTestFinished }) => {
      const { site, domain, zoneId } = await withZone();
      for (const name of ['www', 'copied']) await site.record(name, { name });
      for (const name of ['www', 'copied']) await site.untilRecord(name, 'Synced');
      // One cloud gives a domain to only one project, so the new cloud is a simulator in any case.
      const cloud = await simulated();
      onTestFinished(() => cloud.stop());
      const other = await outsider(cloud.clouds.password);
      const { id } = await other.add(domain);
      await other.addRecord(id, `copied.${domain}`);
      await site.setSecret({ 'clouds.yaml': await cloudsFile(other.entry) }, 'other');
      await site.addDesignate({ credentials: 'other' }, 'other');

      if (state === 'down') site.proxy.intercept = ({ answer }) => answer(503, '');
      await site.patch(Zone, 'web', { metadata: { annotations: { [DESIGNATE_ANNOTATION]: 'other' } } });
      await site.patch(Designate, 'other', { metadata: { annotations: { [ACCEPT_SCOPE_ANNOTATION]: other.scope } } });
      await expect.poll(() => other.records(id), patiently).toContain(`A www.${domain}`);
      await site.untilRecord('copied', 'NotOwned');
      for (const name of ['www', 'copied']) await site.deleteRecord(name);
      expect(await site.project.records(zoneId)).toEqual([`A copied.${domain}`, `A www.${domain}`, `NS ${domain}`]);
      expect(await other.records(id)).toEqual([`A copied.${domain}`, `NS ${domain}`]);
      expect(await site.untilEvent('www', 'RecordsRetained')).toContain('another scope');
    },
  );

  test('records move into a child zone, and stay there when Designate refuses the way back', async ({ expect }) => {
    const { site, domain, zoneId } = await withZone();
    const name = `api.dev.${domain}`;
    await site.record('api', { name });
    await site.untilRecord('api', 'Synced');
    await site.declare('dev', { domain: `dev.${domain}` });
    const child = (await site.until('dev', 'Synced')).status.zoneId;
    for (const [zone, reason] of [
      ['dev', 'Synced'],
      ['web', 'Rejected'],
    ] as const) {
      await site.record('api', { zone, name });
      await site.untilRecord('api', reason);
      expect(await site.project.records(zoneId)).toEqual([`NS ${domain}`]);
      expect(await site.project.records(child)).toEqual([`A ${name}`, `NS dev.${domain}`]);
    }
    await site.deleteRecord('api');
    expect(await site.project.records(child)).toEqual([`NS dev.${domain}`]);
  });

  test('edits in the middle of a move lose no records, and leave none behind', async ({ expect }) => {
    const { site, domain, zoneId } = await withZone();
    const records = async () => (await site.project.records(zoneId)).map((text) => text.replace(`.${domain}`, ''));
    await site.record('www');
    const { recordSetId } = (await site.untilRecord('www', 'Synced')).status;
    // The first record set is known by its ID alone.
    site.proxy.intercept = ({ exchange, answer }) => ['PUT', 'DELETE'].includes(exchange.method) && answer(403, '');
    await site.project.request('PUT', `/zones/${zoneId}/recordsets/${recordSetId}`, { description: null });
    for (const name of ['second', 'third']) {
      await site.record('www', { name });
      await site.untilRecord('www', 'Forbidden');
    }
    expect(await records()).toEqual(['A second', 'A third', 'A www', `NS ${domain}`]);

    await site.record('www', { name: 'second', type: 'CNAME', records: ['example.com'] });
    await site.untilRecord('www', 'Forbidden');
    site.proxy.intercept = undefined;
    expect((await site.untilRecord('www', 'Synced')).status.previous).toBeUndefined();
    expect(await records()).toEqual(['CNAME second', `NS ${domain}`]);
  });

  test('a Zone and its RecordSets move to another namespace with no gap', async ({ expect }) => {
    const { site, domain, held } = await withZone();
    await site.record('www');
    const { recordSetId } = (await site.untilRecord('www', 'Synced')).status;
    const next = await world().connectedSite(site);
    await next.declare('web', { domain });
    await next.record('www', { adopt: true });
    await next.until('web', 'Conflict');
    await next.untilRecord('www', 'ZonePending');

    await site.patch(RecordSet, 'www', { spec: { deletionPolicy: 'Retain' } });
    await site.deleteRecord('www');
    await site.delete(Zone, 'web');
    await next.untilRecord('www', 'Synced');
    expect(await held()).toMatchObject({ id: recordSetId, description: expect.stringContaining(next.namespace) });
    expect(site.proxy.writes().map(({ method }) => method)).toEqual(['POST', 'POST', 'PUT']);
  });

  test.for([2, 4])('%i RecordSets that swap their names do so with no gap', async (count, { expect }) => {
    const { site, held } = await withZone();
    const ring = Array.from({ length: count }, (_, index) => ({
      name: `r${index}`,
      next: `r${(index + 1) % count}`,
      records: [`192.0.2.${index}`],
    }));
    for (const { name, records } of ring) await site.record(name, { name, records });
    for (const { name } of ring) await site.untilRecord(name, 'Synced');
    const before = site.proxy.writes().length;
    for (const { name, next, records } of ring) await site.record(name, { name: next, records });
    for (const { name } of ring) await site.untilRecord(name, 'Synced');
    for (const { next, records } of ring) expect(await held(next)).toMatchObject({ records });
    expect(site.proxy.writes().filter(({ method }, index) => index >= before && method !== 'PUT')).toEqual([]);
  });

  test('a CNAME and an address swap their names, once neither is Retain', async ({ expect }) => {
    const { site, domain, zoneId } = await withZone();
    const alias = { type: 'CNAME', records: ['example.com'] };
    await site.record('alias', { ...alias, name: 'one', deletionPolicy: 'Retain' });
    await site.record('address', { name: 'two' });
    for (const name of ['alias', 'address']) await site.untilRecord(name, 'Synced');
    await site.record('alias', { ...alias, name: 'two', deletionPolicy: 'Retain' });
    await site.record('address', { name: 'one' });
    for (const name of ['alias', 'address']) {
      await world().cluster.runNow(RecordSet, { name, namespace: site.namespace }, PATIENCE);
      await site.untilRecord(name, 'Conflict');
    }
    expect(await site.project.records(zoneId)).toEqual([`A two.${domain}`, `CNAME one.${domain}`, `NS ${domain}`]);

    await site.record('alias', { ...alias, name: 'two' });
    for (const name of ['alias', 'address']) await site.untilRecord(name, 'Synced');
    expect(await site.project.records(zoneId)).toEqual([`A one.${domain}`, `CNAME two.${domain}`, `NS ${domain}`]);
  });

  test('a RecordSet whose move is refused does not lose its records to another', async ({ expect }) => {
    const { site, held } = await withZone();
    await site.record('live');
    await site.untilRecord('live', 'Synced');
    site.proxy.intercept = ({ exchange, answer }) => exchange.method === 'POST' && answer(413, '');
    // Both have tried the same new name, which is no swap.
    for (const name of ['live', 'typo']) {
      await site.record(name, { name: 'new' });
      await site.untilRecord(name, 'QuotaExceeded');
    }
    await site.record('typo', { records: ['192.0.2.2'], adopt: true });
    await site.untilRecord('typo', 'Conflict');
    expect(await held()).toMatchObject({ records: ['192.0.2.1'] });

    site.proxy.intercept = undefined;
    await world().cluster.runNow(RecordSet, { name: 'live', namespace: site.namespace }, PATIENCE);
    for (const name of ['live', 'typo']) await site.untilRecord(name, 'Synced');
    expect(await held()).toMatchObject({ records: ['192.0.2.2'] });
  });
}
