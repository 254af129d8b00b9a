import { test } from 'vitest';
import { Designate, Zone } from '../../../src/controllers/designate/index.ts';
import { ACCEPT_SCOPE_ANNOTATION } from '../../../src/controllers/designate/resources.ts';
import { cloudsFile, newDomain, outsider, withAuth } from '../cloud.ts';
import type { World } from './world.ts';

export function credentialScenarios(world: () => World) {
  test("each namespace sees its own project, and cannot name another's Secret or Designate", async ({ expect }) => {
    const { password, second } = world().cloud.clouds;
    const [one, two] = await Promise.all([world().site(), world().site()]);
    const [alpha, beta] = [
      await (await outsider(password)).add(newDomain()),
      await (await outsider(second)).add(newDomain()),
    ];
    await one.setSecret({ 'clouds.yaml': await cloudsFile(password) }, 'alpha');
    await one.addDesignate({ credentials: 'alpha' }, 'alpha');
    await two.setCloud(second);
    await two.addDesignate();
    await expect.poll(() => one.mirroredDomains()).toContain(alpha.name);
    await expect.poll(() => two.mirroredDomains()).toContain(beta.name);
    expect(await one.mirroredDomains()).not.toContain(beta.name);
    expect(await two.mirroredDomains()).not.toContain(alpha.name);

    await two.addDesignate({ credentials: 'alpha' }, 'borrower');
    await two.untilDesignate('InvalidCredentials', 'borrower');
    await two.declare('web', {}, { annotations: { 'dns.openstack.org/designate': 'alpha' } });
    await two.until('web', 'NoDesignate');
  });

  test('a Secret switched to another project stops all writes until the scope is accepted', async ({ expect }) => {
    const [site, other] = await Promise.all([world().connectedSite(), world().cloud.newProject()]);
    const [old, fresh] = [await site.project.add(newDomain()), await other.add(newDomain())];
    for (const name of ['web', 'gone']) await site.declare(name, { deletionPolicy: 'Delete' });
    for (const name of ['web', 'gone']) await site.until(name, 'Synced');
    await site.poll();

    await site.setCloud({ ...other.entry, dns_endpoint_override: site.proxy.url });
    const scope = `${other.id}@${site.proxy.url}/v2`;
    expect((await site.untilDesignate('ScopeChanged')).message).toContain(scope);
    await site.until('web', 'ScopeChanged');
    await site.declare('new');
    await site.until('new', 'ScopeChanged');
    await site.delete(Zone, 'gone');
    await site.untilGone('gone');
    expect(await site.mirroredDomains()).toEqual([old.name]);
    expect(site.proxy.writes()).toHaveLength(2);

    await site.patch(Designate, 'main', { metadata: { annotations: { [ACCEPT_SCOPE_ANNOTATION]: scope } } });
    expect((await site.until('new', 'Synced')).status.scope).toBe(scope);
    await expect.poll(() => site.mirroredDomains()).toEqual([fresh.name]);
    // The old project still has its domain.
    await site.until('web', 'DomainTaken');
    await site.delete(Zone, 'web');
    await site.untilGone('web');
    expect((await site.project.api.list()).zones.map(({ action }) => action)).toEqual(['NONE', 'NONE', 'NONE']);
  });

  test.for(['password-ids', 'appcred', 'tls'])('cloud %s syncs', async (name, { expect }) => {
    const { clouds, ca } = world().cloud;
    const site = await world().site();
    await site.setSecret({ 'clouds.yaml': await cloudsFile(clouds[name]), 'ca.pem': ca });
    await site.addDesignate();
    await site.declare('web');
    const { status } = await site.until('web', 'Synced');
    await site.untilDesignate('Synced');
    expect(status.scope).toContain(`${(await outsider(clouds.password)).id}@`);
  });

  test('a wrong password or broken YAML is reported, and a fixed Secret recovers', async ({ expect }) => {
    const site = await world().site();
    await site.setCloud(withAuth(site.entry, { password: world().secret('wrong') }));
    await site.addDesignate();
    await site.declare('web');
    await site.untilDesignate('AuthenticationFailed');
    await site.until('web', 'AuthenticationFailed');

    await site.setSecret({ 'clouds.yaml': `clouds:\n  mine:\n    password: ${world().secret('broken')}: x\n` });
    expect((await site.untilDesignate('InvalidCredentials')).message).toContain('line 3');
    await site.until('web', 'InvalidCredentials');

    await site.setCloud(site.entry);
    await site.untilDesignate('Synced');
    await site.until('web', 'Synced');
  });

  test('a CA that is only on disk is not used, and turning verification off gives a Warning', async ({ expect }) => {
    const site = await world().site();
    const entry = { ...world().cloud.clouds.tls, cacert: world().caPath };
    await site.setCloud(entry);
    await site.addDesignate();
    expect((await site.untilDesignate('Unreachable')).message).toContain('certificate');
    await site.setCloud({ ...entry, verify: false });
    await site.untilDesignate('Synced');
    await expect.poll(() => site.events('main')).toContain('InsecureTLS');
  });

  test.for(['auth_url', 'dns_endpoint_override'])('an unlisted host in %s gets no request', async (key, { expect }) => {
    const site = await world().site();
    await site.setCloud(withAuth(site.entry, { [key]: site.proxy.url.replace('127.0.0.1', 'localhost') }));
    await site.addDesignate();
    expect((await site.untilDesignate('HostNotAllowed')).message).toContain('DESIGNATE_HOSTS');
    expect(site.proxy.seen).toEqual([]);
  });
}
