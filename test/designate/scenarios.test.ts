// The controllers from end to end. The scenarios share one cluster, each with a namespace and a project of its own.
import { CustomResourceDefinition, Event, findCondition } from 'evenkeel';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { Zone } from '../../src/controllers/designate/index.ts';
import { isReal, withAuth } from './cloud.ts';
import { credentialScenarios } from './scenarios/credentials.ts';
import { declaredScenarios } from './scenarios/declared.ts';
import { deletionScenarios } from './scenarios/deletion.ts';
import { mirrorScenarios } from './scenarios/mirrors.ts';
import { PATIENCE } from './scenarios/site.ts';
import { startWorld, type World } from './scenarios/world.ts';

vi.setConfig({ maxConcurrency: isReal ? 6 : 12, testTimeout: 240_000 });

let world: World;
beforeAll(async () => {
  world = await startWorld();
});
afterAll(() => world?.stop());

describe.concurrent('side by side', () => {
  for (const register of [mirrorScenarios, credentialScenarios, deletionScenarios, declaredScenarios]) {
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
      found(redis, ['.test.', '@example.com', 'by hand', 'auth_url', 'cloudname', 'apiVersion', 'Keystone']),
    ).toEqual([]);
  });
});
