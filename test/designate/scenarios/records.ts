import { findCondition, Namespace, Secret } from 'evenkeel';
import { test } from 'vitest';
import { RecordSet, Zone } from '../../../src/controllers/designate/index.ts';
import { mirrorName } from '../../../src/controllers/designate/names.ts';
import { markOf } from '../../../src/controllers/designate/records/mark.ts';
import { DESIGNATE_ANNOTATION } from '../../../src/controllers/designate/resources.ts';
import { dig, isReal, newDomain } from '../cloud.ts';
import { inZone, SAMPLES } from '../record-samples.ts';
import { PATIENCE } from './site.ts';
import type { World } from './world.ts';

const patiently = { timeout: PATIENCE.timeoutMs, interval: 250 };

/** A site with the declared Zone `web`. */
export async function siteWithZone(world: World) {
  const [site, domain] = [await world.connectedSite(), newDomain()];
  await site.declare('web', { domain });
  const { zoneId } = (await site.until('web', 'Synced')).status;
  const held = async (name = 'www', type = 'A') =>
    (await site.project.api.recordSets.named(zoneId, `${name}.${domain}`))?.find((found) => found.type === type);
  return { site, domain, zoneId, held };
}

export function recordScenarios(world: () => World) {
  const withZone = () => siteWithZone(world());
  const messageOf = (object: any) => findCondition<any>(object, 'Ready').message;

  test('records of each type, written before their Zone, are served as they were meant', async ({ expect }) => {
    const site = await world().connectedSite();
    for (const [index, [name, type, records]] of SAMPLES.entries()) {
      if (!name.includes('ZONE')) await site.record(`r${index}`, { name, type, records });
    }
    await site.untilRecord('r0', 'NoZone');
    // Designate has the zone in another case than the Zone has.
    const domain = newDomain();
    const { id } = await site.project.add(domain.toUpperCase());
    await site.declare('web', { domain });
    for (const [index, [name, type, records]] of SAMPLES.entries()) {
      await site.record(`r${index}`, { name: inZone(name, domain), type, records });
    }

    const { nameServer } = world().cloud;
    for (const [index, [, type, , served]] of SAMPLES.entries()) {
      const { fqdn, recordSetId } = (await site.untilRecord(`r${index}`, 'Synced')).status;
      expect(await site.project.api.recordSets.named(id, fqdn)).toContainEqual(
        expect.objectContaining({ id: recordSetId, type: type.toUpperCase(), status: 'ACTIVE' }),
      );
      if (!nameServer) continue;
      const answers = await dig(nameServer, fqdn.replace('*', 'any').toLowerCase(), type);
      // BIND spells the zone's part of a name as the zone has it.
      expect(
        answers.map((answer) => answer.replace(domain.toUpperCase(), domain)),
        fqdn,
      ).toEqual(served.map((value) => inZone(value, domain)));
    }
    expect(site.proxy.writes()).toHaveLength(SAMPLES.length);
    expect((await site.zone('web')).status.nameServers).toEqual(['ns1.designate.test.']);
  });

  // The other scenarios together can keep the real services busy for seconds on end.
  test(
    'an edit in Designate is undone after the next poll, and a quiet zone is not asked',
    { concurrent: !isReal },
    async ({ expect }) => {
      const site = await world().connectedSite();
      const [zone, quiet] = [await site.project.add(newDomain()), await site.project.add(newDomain())];
      await site.poll();
      await site.record('www', { zone: mirrorName('main', zone.name), ttl: 60 });
      await site.record('quiet', { zone: mirrorName('main', quiet.name) });
      const { recordSetId, fqdn } = (await site.untilRecord('www', 'Synced')).status;
      await site.untilRecord('quiet', 'Synced');
      const states = async () => (await site.afterPoll(() => site.zones())).map(({ status }) => status.state);
      await expect.poll(states).toEqual(['ACTIVE', 'ACTIVE']);
      expect((await site.zones()).map(({ status }) => status.nameServers)).toEqual(
        Array(2).fill(['ns1.designate.test.']),
      );
      await world().cluster.runNow(RecordSet, { name: 'www', namespace: site.namespace });
      await world().cluster.runNow(RecordSet, { name: 'quiet', namespace: site.namespace });
      const settled = site.proxy.seen.length;
      await site.poll();
      expect(site.proxy.seen.slice(settled).filter(({ isListing }) => !isListing)).toEqual([]);

      // Just after a poll, which is the longest that an edit can last.
      const edit = { records: ['192.0.2.66'], ttl: 5 };
      await site.project.request('PUT', `/zones/${zone.id}/recordsets/${recordSetId}`, edit);
      const editedAt = performance.now();
      await expect
        .poll(() => site.project.api.recordSets.named(zone.id, fqdn), patiently)
        .toMatchObject([{ records: ['192.0.2.1'], ttl: 60, status: 'ACTIVE' }]);
      const repairedAt = site.proxy.writes().at(-1)!.at;
      expect(site.proxy.polls().filter(({ at }) => at > editedAt && at < repairedAt).length).toBeLessThanOrEqual(1);
      const { nameServer } = world().cloud;
      if (nameServer) expect(await dig(nameServer, fqdn, 'A')).toEqual(['192.0.2.1']);
      await site.untilEvent('www', 'DriftRepaired');
      expect(
        site.proxy.seen.slice(settled).filter(({ url }) => url.pathname.includes(`${quiet.id}/recordsets`)),
      ).toEqual([]);
    },
  );

  test('records come back after any number of edits, a failed check, a delete, and the loss of the zone', async ({
    expect,
  }) => {
    const { site, domain, zoneId, held } = await withZone();
    await site.record('www');
    const path = `/zones/${zoneId}/recordsets/${(await site.untilRecord('www', 'Synced')).status.recordSetId}`;
    const { description } = (await held())!;
    const repaired = () =>
      expect
        .poll(() => site.afterPoll(() => held()), patiently)
        .toMatchObject({ records: ['192.0.2.1'], ttl: null, description });
    for (const edit of [{ description: null }, { ttl: 1 }, { ttl: 2 }, { ttl: 3 }, { ttl: 4 }]) {
      await site.project.request('PUT', path, edit);
      await repaired();
    }

    await site.untilRecord('www', 'Synced');
    site.proxy.intercept = ({ exchange, answer }) => exchange.url.pathname.endsWith('/recordsets') && answer(500, '');
    await site.project.request('DELETE', path);
    await expect.poll(() => site.afterPoll(() => site.project.api.get(zoneId))).toMatchObject({ status: 'ACTIVE' });
    expect((await site.afterPoll(() => site.designateReady())).reason).toBe('RecordsUnchecked');
    site.proxy.intercept = undefined;
    await repaired();

    await site.untilRecord('www', 'Synced');
    await site.project.api.delete(zoneId);
    await expect.poll(() => site.project.api.get(zoneId), patiently).toBeUndefined();
    await expect
      .poll(async () => (await site.afterPoll(() => site.get(RecordSet, 'www'))).status.zoneId, patiently)
      .not.toBe(zoneId);
    const { status } = await site.get(RecordSet, 'www');
    await expect.poll(() => site.project.records(status.zoneId), patiently).toContain(`A www.${domain}`);
    await site.untilRecord('www', 'Synced');
  });

  test("somebody else's records are changed only by adoption, and outlive all that is deleted", async ({ expect }) => {
    const { site, domain, zoneId, held } = await withZone();
    for (const name of ['theirs', 'wanted'])
      await site.project.addRecord(zoneId, `${name}.${domain}`, 'A', '192.0.2.9');
    await site.record('theirs', { name: 'Theirs', deletionPolicy: 'Delete' });
    await site.record('alias', { name: 'theirs', type: 'CNAME', records: ['example.com'], adopt: true });
    await site.record('apex', { name: '@', type: 'NS', records: ['ns.example.com'], adopt: true });
    await site.untilRecord('theirs', 'NotOwned');
    expect(messageOf(await site.untilRecord('alias', 'Conflict'))).toContain('CNAME cannot stand beside');
    expect(messageOf(await site.untilRecord('apex', 'Rejected'))).toContain('spec.name');
    await expect(site.record('soa', { name: '@', type: 'SOA' })).rejects.toMatchObject({ field: 'spec.type' });
    expect(site.proxy.writes()).toHaveLength(1);

    await site.record('wanted', { name: 'wanted', adopt: true });
    await site.record('www');
    expect(await site.untilEvent('wanted', 'Adopted')).toContain('192.0.2.9');
    expect(await held('wanted')).toMatchObject({ records: ['192.0.2.1'] });
    await site.untilRecord('www', 'Synced');

    // The Zone goes first, as with `kubectl delete -f`.
    await site.delete(Zone, 'web');
    await site.untilGone('web');
    for (const name of ['theirs', 'alias', 'apex', 'wanted', 'www']) await site.deleteRecord(name);
    expect(await site.project.records(zoneId)).toEqual([`A theirs.${domain}`, `NS ${domain}`]);
    expect(await held('theirs')).toMatchObject({ records: ['192.0.2.9'], description: null });
  });

  test('a second RecordSet for a name waits for the first, and a rename needs no gap', async ({ expect }) => {
    const { site, domain, held } = await withZone();
    await site.record('first');
    await site.untilRecord('first', 'Synced');
    await site.record('second', { name: `WWW.${domain}`, records: ['192.0.2.2'] });
    expect(messageOf(await site.untilRecord('second', 'Conflict'))).toContain('RecordSet first');
    await site.deleteRecord('first');
    const { recordSetId } = (await site.untilRecord('second', 'Synced')).status;

    const elsewhere = await world().connectedSite(site);
    await elsewhere.record('third', { zone: mirrorName('main', domain), records: ['192.0.2.3'], adopt: true });
    expect(messageOf(await elsewhere.untilRecord('third', 'Conflict'))).toMatch(/^Another RecordSet/);
    await site.patch(RecordSet, 'second', { spec: { deletionPolicy: 'Retain' } });
    await site.deleteRecord('second');
    await elsewhere.untilRecord('third', 'Synced');
    expect(await held()).toMatchObject({ id: recordSetId, records: ['192.0.2.3'] });
  });

  test('an edit of the name or type replaces the records, unless the new place is taken', async ({ expect }) => {
    const { site, domain, zoneId } = await withZone();
    await site.project.addRecord(zoneId, `taken.${domain}`);
    // The reply to the first create is lost.
    site.proxy.intercept = async ({ exchange, forward, response }) => {
      if (exchange.method !== 'POST') return;
      await forward();
      site.proxy.intercept = undefined;
      response.destroy();
    };
    const alias = { type: 'CNAME', records: ['example.com'] };
    for (const [spec, reason, record] of [
      [{}, 'Synced', 'A www'],
      [{ name: 'taken' }, 'NotOwned', 'A www'],
      [alias, 'Synced', 'CNAME www'],
      [{ ...alias, name: 'web' }, 'Synced', 'CNAME web'],
    ] as const) {
      await site.record('www', spec);
      await site.untilRecord('www', reason);
      expect(await site.project.records(zoneId)).toEqual([`A taken.${domain}`, `${record}.${domain}`, `NS ${domain}`]);
    }
  });

  test('the status says where records go before they are written, in case the worker dies', async ({ expect }) => {
    const { site, domain, zoneId } = await withZone();
    await site.project.addRecord(zoneId, `adopted.${domain}`);
    const stored = new Set();
    site.proxy.intercept = async ({ exchange }) => {
      if (['POST', 'PUT'].includes(exchange.method)) stored.add((await site.get(RecordSet, 'www')).status?.fqdn);
    };
    const names = ['www', 'moved', 'adopted'];
    for (const name of names) {
      await site.record('www', { name, adopt: true });
      await site.untilRecord('www', 'Synced');
    }
    expect([...stored]).toEqual(names.map((name) => `${name}.${domain}`));
  });

  test('a restored RecordSet takes its records along, though its Zone has not run yet', async ({ expect }) => {
    const site = await world().connectedSite();
    const { id, name: domain } = await site.project.add(newDomain());
    const fields = { records: ['192.0.2.1'], ttl: null };
    const description = markOf({ namespace: site.namespace, name: 'www' }, fields);
    await site.project.api.recordSets.create(id, { name: `www.${domain}`, type: 'A', ...fields, description });
    await site.declare(
      'web',
      { domain },
      { annotations: { [DESIGNATE_ANNOTATION]: 'main', 'evenkeel.dev/paused': 'true' } },
    );
    await site.record('www');
    await site.untilRecord('www', 'ZonePending');
    await site.deleteRecord('www');
    expect(await site.project.records(id)).toEqual([`NS ${domain}`]);
  });

  test('records that Retain has kept do not go with the zone, though their mark names a RecordSet', async ({
    expect,
  }) => {
    const { site, zoneId, held } = await withZone();
    await site.record('www', { deletionPolicy: 'Retain' });
    await site.untilRecord('www', 'Synced');
    await site.deleteRecord('www');
    await site.record('www', { name: 'other' });
    await site.untilRecord('www', 'Synced');
    await site.delete(Zone, 'web');
    await site.untilGone('web');
    expect(await site.project.api.get(zoneId)).toBeDefined();
    expect(await held()).toBeDefined();
  });

  test('records that Retain has kept stand in the way of a CNAME, and nothing is deleted for it', async ({
    expect,
  }) => {
    const { site, domain, zoneId } = await withZone();
    for (const spec of [{}, { type: 'TXT' }]) {
      await site.record('www', { ...spec, deletionPolicy: 'Retain' });
      await site.untilRecord('www', 'Synced');
    }
    await site.record('www', { type: 'CNAME', records: ['example.com'], deletionPolicy: 'Retain' });
    await world().cluster.runNow(RecordSet, { name: 'www', namespace: site.namespace }, PATIENCE);
    expect(await site.project.records(zoneId)).toEqual([`A www.${domain}`, `NS ${domain}`, `TXT www.${domain}`]);
    await site.untilRecord('www', 'Conflict');
  });

  test('an edit that is made while the Secret is missing is written when the Secret is back', async ({ expect }) => {
    const { site, held } = await withZone();
    await site.record('www');
    await site.untilRecord('www', 'Synced');
    // From here on the poll has no reason to wake the RecordSet.
    await expect
      .poll(async () => (await site.afterPoll(() => site.zone('web'))).status.recordsChecked, patiently)
      .toMatch(/ACTIVE$/);
    await world().cluster.runNow(RecordSet, { name: 'www', namespace: site.namespace }, PATIENCE);
    await site.delete(Secret, 'cloud');
    await site.record('www', { records: ['192.0.2.2'] });
    await site.untilRecord('www', 'InvalidCredentials');
    await site.setCloud(site.entry);
    await site.untilRecord('www', 'Synced');
    expect(await held()).toMatchObject({ records: ['192.0.2.2'] });
  });

  test('another install with the same RecordSet is not fought for ever', async ({ expect }) => {
    const { site, zoneId, held } = await withZone();
    await site.record('www');
    const { recordSetId } = (await site.untilRecord('www', 'Synced')).status;
    const description = (await held())!.description!.replace(/\(.*\)/, '(other)');
    for (let round = 0; round < 4; round++) {
      await site.project.request('PUT', `/zones/${zoneId}/recordsets/${recordSetId}`, { ttl: 9, description });
      await world().cluster.runNow(RecordSet, { name: 'www', namespace: site.namespace }, PATIENCE);
    }
    await site.untilRecord('www', 'ExternalConflict');
    expect(await held()).toMatchObject({ ttl: 9 });
  });

  test.for([undefined, 'Retain'])(
    'a zone with only our records and policy %s goes by that',
    async (deletionPolicy, { expect }) => {
      const { site, zoneId } = await withZone();
      await site.record('www', { deletionPolicy });
      await site.untilRecord('www', 'Synced');
      await site.delete(Zone, 'web');
      await site.untilGone('web');
      expect((await site.project.api.get(zoneId))?.id).toBe(deletionPolicy && zoneId);
      await site.untilRecord('www', 'NoZone');
      await site.deleteRecord('www');
    },
  );

  test('deleting a namespace finishes, and its records survive', async ({ expect }) => {
    const { site, held } = await withZone();
    await site.record('www');
    await site.untilRecord('www', 'Synced');
    await site.delete(Namespace, site.namespace);
    await expect.poll(() => site.get(Namespace, site.namespace), patiently).toBeUndefined();
    expect(await held()).toBeDefined();
  });

  test('a SECONDARY zone can be declared and deleted, and takes no RecordSet', async ({ expect }) => {
    const site = await world().connectedSite();
    const { secondary } = world().cloud;
    const { domain } = (await site.declare('web', { ...secondary, email: undefined })).spec;
    await site.record('www');
    await site.untilRecord('www', 'Rejected');
    await expect.poll(async () => (await site.zone('web')).status?.origin, patiently).toBe('Created');
    await world().cluster.runNow(Zone, { name: 'web', namespace: site.namespace }, PATIENCE);
    expect(await site.project.api.find(domain)).toMatchObject({ type: 'SECONDARY', masters: { length: 1 } });
    expect(site.proxy.writes()).toHaveLength(1);

    // The real Designate would call any master that it is given.
    if (!isReal) {
      await site.patch(Zone, 'web', { spec: { masters: ['192.0.2.1:53'] } });
      await expect.poll(() => site.project.api.find(domain)).toMatchObject({ masters: ['192.0.2.1'] });
    }
    await site.delete(Zone, 'web');
    await site.untilGone('web');
    expect(await site.project.api.find(domain)).toBeUndefined();
  });
}
