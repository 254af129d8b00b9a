// The controllers from end to end. The scenarios share one cluster, each with a namespace and a project of its own.
import { CustomResourceDefinition, Event, findCondition, Secret } from 'evenkeel';
import { afterAll, aroundEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { cloudSamples, zoneSample } from '../../src/controllers/designate/demo/index.ts';
import { Designate, RecordSet, Zone } from '../../src/controllers/designate/index.ts';
import { mirrorName } from '../../src/controllers/designate/names.ts';
import { backUp, changesSince, empty, restore } from '../support/restore.ts';
import { cloudsFile, isReal, newDomain, withAuth } from './cloud.ts';
import { credentialScenarios } from './scenarios/credentials.ts';
import { declaredScenarios } from './scenarios/declared.ts';
import { deletionScenarios } from './scenarios/deletion.ts';
import { mirrorScenarios } from './scenarios/mirrors.ts';
import { moveScenarios } from './scenarios/moves.ts';
import { recordScenarios } from './scenarios/records.ts';
import { shareScenarios } from './scenarios/shares.ts';
import { PATIENCE } from './scenarios/site.ts';
import { startWorld, type World } from './scenarios/world.ts';

vi.setConfig({ maxConcurrency: isReal ? 4 : 12 });

let world: World;
beforeAll(async () => {
  world = await startWorld();
});
afterAll(() => world?.stop());
aroundEach((run) => world.scenario(run), 300_000);

describe.concurrent('side by side', () => {
  for (const register of [
    mirrorScenarios,
    recordScenarios,
    moveScenarios,
    credentialScenarios,
    deletionScenarios,
    declaredScenarios,
    shareScenarios,
  ]) {
    register(() => world);
  }
});

describe('one at a time, as each disturbs the whole cluster', () => {
  test('a Zone is not Ready until Designate holds its change, through two failures and killed workers', async () => {
    const site = await world.connectedSite();
    await site.declare('web', { ttl: 100 });
    const { zoneId } = (await site.until('web', 'Synced')).status;
    const tries: { ready: string | undefined; ttl: unknown }[] = [];
    site.proxy.intercept = async ({ exchange, answer }) => {
      if (exchange.method !== 'PATCH') return;
      const ready = findCondition<any>(await site.zone('web'), 'Ready')?.status;
      tries.push({ ready, ttl: (await site.project.api.get(zoneId))?.ttl });
      if (tries.length === 2) await world.killWorkers().then(() => world.startWorker());
      else if (tries.length > 2) return;
      answer(500, '');
    };
    await site.patch(Zone, 'web', { spec: { ttl: 200 } });
    await site.until('web', 'Synced');
    expect(await site.project.api.get(zoneId)).toMatchObject({ ttl: 200, status: 'ACTIVE' });
    expect(tries.slice(1)).toEqual([
      { ready: 'False', ttl: 100 },
      { ready: 'False', ttl: 100 },
    ]);
  });

  test('after a restore into an empty cluster, no Zone or RecordSet is made again and nothing is written to Designate', async () => {
    const { cluster } = world;
    const site = await world.site();
    const { namespace, project, proxy } = site;
    const mirrored = await project.add(newDomain());
    // The mirror of a zone that is still PENDING would be Synced only by the next poll.
    await expect.poll(() => project.api.get(mirrored.id)).toMatchObject({ status: 'ACTIVE' });
    const clouds = { 'clouds.yaml': await cloudsFile(site.entry) };
    const [secret, designate] = cloudSamples(clouds, 'mine', namespace);
    await site.apply(Secret, secret);
    await site.apply(Designate, designate);
    // The real services keep a domain between runs.
    const [sample, domain] = [zoneSample(namespace) as any, newDomain()];
    await site.apply(Zone, { ...sample, spec: { ...sample.spec, domain } });
    await site.declare('doomed', { deletionPolicy: 'Delete' }, { annotations: {} });
    const names = ['shop', 'doomed', mirrorName('openstack', mirrored.name)];
    const synced = () => Promise.all(names.map((name) => site.until(name, 'Synced')));
    const ids = (await synced()).map(({ status }) => status.zoneId);
    await project.addRecord(ids[0], `www.${domain}`);
    for (const name of ['mail', 'old']) await site.record(name, { zone: 'shop', name });
    for (const name of ['mail', 'old']) await site.untilRecord(name, 'Synced');
    const writes = proxy.writes().length;

    const backup = await backUp(cluster, [Secret, Designate, Zone, RecordSet], { namespace });
    const restored = await world.inNewInstall(async () => {
      await empty(cluster, backup);
      return restore(cluster, backup);
    });
    await site.untilDesignate('Synced', 'openstack');
    const zones = await synced();
    for (const name of ['mail', 'old']) await site.untilRecord(name, 'Synced');
    await site.poll('openstack');
    expect(await changesSince(cluster, restored)).toEqual([]);
    expect(await site.zones()).toHaveLength(3);
    expect(zones.map(({ status }) => status.zoneId)).toEqual(ids);
    expect(zones[2].metadata.ownerReferences).toMatchObject([
      { uid: (await site.designate('openstack')).metadata.uid },
    ]);
    expect(proxy.writes()).toHaveLength(writes);
    await site.deleteRecord('old');
    expect(await project.records(ids[0])).toEqual([`A mail.${domain}`, `A www.${domain}`, `NS ${domain}`]);
  });

  test('deleting the Zone CRD finishes, and the zones survive', async () => {
    const site = await world.connectedSite();
    await site.declare('web');
    const { zoneId } = (await site.until('web', 'Synced')).status;
    const crd = { name: 'zones.dns.openstack.org' };
    await world.cluster.delete(CustomResourceDefinition, crd);
    await world.cluster.gone(CustomResourceDefinition, crd, PATIENCE);
    expect(await site.project.api.get(zoneId)).toMatchObject({ action: 'NONE' });
  });

  test('with no DESIGNATE_HOSTS, loopback gets no request', async () => {
    await world.killWorkers();
    await world.startWorker('');
    const site = await world.site();
    await site.setCloud(withAuth(site.entry, { auth_url: site.proxy.url }));
    await site.addDesignate();
    await site.untilDesignate('HostNotAllowed');
    expect(site.proxy.seen).toEqual([]);
  });

  test('in all of the above no password or token was shown, and Redis saw no object body', async () => {
    const { redis, logs, statuses, tokens } = world.recorded();
    const events = JSON.stringify(await world.cluster.list(Event));
    const credential = world.cloud.clouds.appcred.auth.application_credential_secret;
    const [tokenStart, cloudsInBase64] = ['gAAAAA', btoa('clouds')];
    expect(new Set(tokens.map((token) => token.slice(0, tokenStart.length)))).toEqual(new Set([tokenStart]));

    const found = (text: string, words: string[]) => words.filter((word) => text.includes(word));
    for (const [where, text] of Object.entries({ redis, logs, statuses, events })) {
      // Each record covers the runs that had a wrong password.
      expect(found(text, ['AuthenticationFailed']), where).toHaveLength(1);
      expect(found(text, ['-password', tokenStart, credential, cloudsInBase64]), where).toEqual([]);
    }
    expect(found(redis, ['/upstream', 'HostNotAllowed'])).toHaveLength(2);
    expect(
      found(redis, [
        '.test.',
        '@example.com',
        'by hand',
        'auth_url',
        'cloudname',
        'apiVersion',
        'Keystone',
        '192.0.2.',
      ]),
    ).toEqual([]);
  });
});
