// What the controller assumes of Keystone and Designate. The simulator and the real services must both pass.
import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { ZoneApi } from '../../src/controllers/designate/cloud/zone-api.ts';
import { domainProblem, emailProblem } from '../../src/controllers/designate/names.ts';
import { call, EMAIL, newDomain, outsider, sessionFor, startCloud, type TestCloud, withAuth } from './cloud.ts';

let cloud: TestCloud;
beforeAll(async () => {
  cloud = await startCloud();
});
afterAll(() => cloud?.stop());

const logIn = (auth: object) => call('POST', `${cloud.clouds.password.auth.auth_url}/auth/tokens`, { auth });
const byPassword = (user: object) => ({
  identity: {
    methods: ['password'],
    password: { user: { name: 'alice', domain: { id: 'default' }, password: 'alice-password', ...user } },
  },
});
const openApi = async (entry, files = {}) => ZoneApi.open(await sessionFor(entry, files));

describe.concurrent('Keystone', () => {
  test('gives one project to its password, its IDs and its application credential', async ({ expect }) => {
    const { scope } = await openApi(cloud.clouds.password);
    expect(scope).toMatch(/^[0-9a-f]{32}@http:\/\/127\.0\.0\.1:\d+\/v2$/);
    const byName = { application_credential_id: '', application_credential_name: 'operator', username: 'alice' };
    for (const entry of [cloud.clouds['password-ids'], cloud.clouds.appcred, withAuth(cloud.clouds.appcred, byName)]) {
      expect((await openApi(entry)).scope).toBe(scope);
    }
    expect((await openApi(cloud.clouds.second)).scope).not.toBe(scope);
  });

  test('says how long a token lasts', async ({ expect }) => {
    expect((await (await sessionFor(cloud.clouds.password)).login()).lifeMs).toBe(3_600_000);
  });

  test('over TLS needs its CA, or verification off', async ({ expect }) => {
    await expect(openApi(cloud.clouds.tls)).rejects.toMatchObject({ reason: 'Unreachable' });
    const trusting = await openApi(cloud.clouds.tls, { 'ca.pem': cloud.ca });
    expect(trusting.scope).toContain('@https://');
    expect(await trusting.find(newDomain())).toBeUndefined();
    expect((await openApi({ ...cloud.clouds.tls, verify: false })).scope).toBe(trusting.scope);
    // Neither of those connections is lent to a caller with other trust.
    await expect(openApi(cloud.clouds.tls)).rejects.toMatchObject({ reason: 'Unreachable' });
  });

  test('refuses a wrong password, project or credential', async ({ expect }) => {
    for (const [entry, status] of [
      [withAuth(cloud.clouds.password, { password: 'wrong' }), 401],
      [withAuth(cloud.clouds.password, { project_name: 'beta' }), 401],
      [withAuth(cloud.clouds.appcred, { application_credential_id: 'f'.repeat(32) }), 404],
    ] as const) {
      await expect(openApi(entry)).rejects.toMatchObject({
        reason: 'AuthenticationFailed',
        message: expect.stringContaining(`answered ${status}`),
      });
    }
  });

  test('refuses a scope beside an application credential, and a name with no domain', async ({ expect }) => {
    const { auth } = (await sessionFor(cloud.clouds.appcred)).cloud;
    expect((await logIn({ ...auth, scope: { project: { name: 'alpha', domain: { id: 'default' } } } })).status).toBe(
      401,
    );
    expect((await logIn(byPassword({ domain: undefined }))).status).toBe(400);
  });

  test('echoes a password that is not a string', async ({ expect }) => {
    expect(await logIn(byPassword({ password: 987654 }))).toMatchObject({
      status: 400,
      text: expect.stringContaining('987654'),
    });
  });

  test('has DNS in two regions, so one must be chosen', async ({ expect }) => {
    for (const region_name of ['', 'Nowhere']) {
      await expect(openApi({ ...cloud.clouds.password, region_name })).rejects.toMatchObject({ reason: 'NoEndpoint' });
    }
  });
});

describe.concurrent('Designate', () => {
  test('shows no zones to a token with no scope, and refuses a bad token', async ({ expect }) => {
    const alpha = await outsider(cloud.clouds.password);
    await alpha.add(newDomain());
    const unscoped = await logIn(byPassword({}));
    expect(unscoped.json.token).not.toHaveProperty('project');
    const list = (token) => call('GET', `${alpha.endpoint}/zones`, undefined, { 'x-auth-token': token });
    expect(await list(unscoped.headers.get('x-subject-token'))).toMatchObject({ status: 200, json: { zones: [] } });
    expect((await list('bad')).status).toBe(401);
  });

  test('takes each change through PENDING', async ({ expect }) => {
    const { api, request } = await cloud.newProject();
    const name = newDomain('Mixed');
    const created = (await api.create(name, { email: EMAIL }))!;
    const { id } = created;
    expect(created).toMatchObject({ name, status: 'PENDING', action: 'CREATE', ttl: 3600, description: null });
    await expect.poll(() => api.get(id)).toMatchObject({ status: 'ACTIVE', action: 'NONE', type: 'PRIMARY' });

    const unchanged = await api.update(id, { ttl: 3600 });
    expect(unchanged).toMatchObject({ status: 'PENDING', action: 'UPDATE' });
    expect(unchanged.serial).toBeGreaterThan(created.serial!);
    expect(await api.update(id, { ttl: 0, description: '' })).toMatchObject({ ttl: 0, description: '', email: EMAIL });
    expect((await request('PATCH', `/zones/${id}`, { name: newDomain() })).status).toBe(400);
    await expect.poll(() => api.get(id)).toMatchObject({ status: 'ACTIVE' });

    expect(await request('DELETE', `/zones/${id}`)).toMatchObject({ status: 202, json: { action: 'DELETE' } });
    await expect.poll(() => api.get(id)).toBeUndefined();
    await expect(api.delete(id)).resolves.toBeUndefined();
  });

  test('pages by marker, and links a full last page to an empty one', async ({ expect }) => {
    const { api, add, request } = await cloud.newProject();
    for (let count = 0; count < 4; count++) await add(newDomain());
    const first = (await request('GET', '/zones?limit=4')).json;
    expect(first.metadata.total_count).toBe(4);
    const last = (await request('GET', `/zones${new URL(first.links.next).search}`)).json;
    expect([last.zones, last.links.next, last.metadata.total_count]).toEqual([[], undefined, 4]);
    expect((await request('GET', `/zones?marker=${randomUUID()}`)).status).toBe(400);
    expect(await api.list({ limit: '3' })).toMatchObject({ complete: true, zones: { length: 4 } });
  });

  test('gives a new zone an SOA and an NS record set, and lists and counts the others with them', async ({
    expect,
  }) => {
    const { add, addRecord, request } = await cloud.newProject();
    const { id, name } = await add(newDomain());
    await addRecord(id, `www.${name}`);
    const { recordsets, metadata } = (await request('GET', `/zones/${id}/recordsets?limit=max`)).json;
    const listed = recordsets.map((recordSet): string => `${recordSet.type} ${recordSet.name}`).toSorted();
    expect([listed, metadata.total_count]).toEqual([[`A www.${name}`, `NS ${name}`, `SOA ${name}`], 3]);
  });

  test('finds a name in any case, with * as a wildcard, in one project only', async ({ expect }) => {
    const [{ api, add }, other] = await Promise.all([cloud.newProject(), cloud.newProject()]);
    const { id, name } = await add(newDomain());
    expect((await api.find(name.toUpperCase()))?.id).toBe(id);
    expect((await api.list({ name: name.slice(0, -1) })).zones).toEqual([]);
    expect((await api.list({ name: '*.test.' })).zones).toHaveLength(1);
    expect(await api.find('*.test.')).toBeUndefined();
    expect([await other.api.find(name), await other.api.get(id)]).toEqual([undefined, undefined]);
  });

  test("guards other projects' names, sub-zones and the quota", async ({ expect }) => {
    const [mine, other] = await Promise.all([cloud.newProject(), cloud.newProject()]);
    const top = newDomain();
    const parent = await other.add(`a.${top}`);
    await other.add(`b.a.${top}`);
    const create = (name: string) => mine.api.create(name, { email: EMAIL });
    const refusal = (reason: string, type: string) => ({ reason, message: expect.stringContaining(type) });

    expect(await create(`A.${top}`)).toBeUndefined();
    await expect(create(`c.a.${top}`)).rejects.toMatchObject(refusal('Rejected', 'illegal_child'));
    await expect(create(top)).rejects.toMatchObject(refusal('Rejected', 'illegal_parent'));
    await expect(other.api.delete(parent.id)).rejects.toMatchObject(refusal('Rejected', 'zone_has_sub_zone'));
    const own = await mine.add(newDomain());
    await cloud.setQuota(mine.id, 1);
    await expect(create(own.name)).rejects.toMatchObject(refusal('QuotaExceeded', 'over_quota'));
  });

  test('agrees with our checks of names and addresses', async ({ expect }) => {
    const { api } = await cloud.newProject();
    const accepts = (name: string, email?: string) =>
      api.create(name, { email }).then(Boolean, (error) => (error.reason === 'Rejected' ? false : error));
    const top = newDomain();
    const longest = `${'a'.repeat(63)}.`.repeat(3) + `${'b'.repeat(61 - top.length)}.${top}`;
    for (const name of [`_x.${top}`, `A-1.${top}`, longest]) {
      expect([await accepts(name, EMAIL), domainProblem(name)], name).toEqual([true, undefined]);
    }
    const badLabels = ['-a', 'a-', 'a/b', 'é', '*', '', 'a'.repeat(64)].map((label) => `${label}.${top}`);
    for (const name of ['test.', longest.replace('b', 'bb'), ...badLabels]) {
      expect([await accepts(name, EMAIL), domainProblem(name)], name).toEqual([false, expect.any(String)]);
    }
    for (const email of ['a@b', 'a_b.c@d.test']) {
      expect([await accepts(newDomain(), email), emailProblem(email)], email).toEqual([true, undefined]);
    }
    for (const email of ['a+b@c.test', 'a.test', 'a@b@c.test', 'a@b.test.', '@b.test']) {
      expect([await accepts(newDomain(), email), emailProblem(email)], email).toEqual([false, expect.any(String)]);
    }
    await expect(api.create(newDomain(), {})).rejects.toThrow("'email' is a required property");
  });

  test('takes a record set through PENDING, with its description, and moves the serial each time', async ({
    expect,
  }) => {
    const { api, add } = await cloud.newProject();
    const { id, name: domain, serial } = await add(newDomain());
    const serials = [serial];
    const noteSerial = async () => serials.push((await api.get(id))!.serial);
    const fields = { records: ['192.0.2.1'], ttl: 0, description: 'x'.repeat(160) };
    const name = `*.${domain}`;
    const created = (await api.recordSets.create(id, { name, type: 'A', ...fields }))!;
    expect(created).toMatchObject({ ...fields, status: 'PENDING', action: 'CREATE' });
    await noteSerial();
    await api.recordSets.create(id, { name: `www.${domain}`, type: 'A', ...fields });
    await expect
      .poll(() => api.recordSets.named(id, name.toUpperCase()))
      .toMatchObject([{ id: created.id, status: 'ACTIVE' }]);
    await noteSerial();

    for (const change of [{ description: 'other' }, { ttl: null }, { records: ['192.0.2.2'] }]) {
      expect(await api.recordSets.update(id, created.id, Object.assign(fields, change))).toMatchObject({
        ...change,
        status: 'PENDING',
      });
      await noteSerial();
    }
    await api.recordSets.delete(id, created.id);
    await noteSerial();
    expect(new Set(serials).size).toBe(7);
    expect(await api.recordSets.named(id, name)).toEqual([]);
    await expect(api.recordSets.delete(id, created.id)).resolves.toBeUndefined();
    expect(await api.recordSets.named(randomUUID(), name)).toBeUndefined();
    expect(await api.nameServers(id)).toEqual(['ns1.designate.test.']);
  });

  test('refuses a record set that is a duplicate, out of place, or not in its own form', async ({ expect }) => {
    const { api, add } = await cloud.newProject();
    const { id, name: domain } = await add(newDomain());
    await add(`child.${domain}`);
    const create = (name: string, type: string, value: string) =>
      api.recordSets.create(id, { name, type, records: [value], ttl: null, description: '' });
    await create(`www.${domain}`, 'A', '192.0.2.1');
    expect(await create(`WWW.${domain}`, 'A', '192.0.2.2')).toBeUndefined();
    for (const [name, type, value] of [
      [`www.${domain}`, 'CNAME', 'example.com.'],
      [`a.${domain.toUpperCase()}`, 'A', '192.0.2.1'],
      [`child.${domain}`, 'NS', 'ns.example.com.'],
      [`a.${domain}`, 'CNAME', 'example.com'],
      [domain, 'MX', '10 example.com'],
      [domain, 'TXT', 'two words'],
      [domain, 'TXT', `"${'x'.repeat(254)}"`],
      [domain, 'TXT', '"two" "strings"'],
      [domain, 'CAA', '0 issue "letsencrypt.org"'],
      [domain, 'CAA', '0 iodef https://example.com'],
    ] as const) {
      await expect(create(name, type, value), `${type} ${value}`).rejects.toMatchObject({ reason: 'Rejected' });
    }
    for (const own of (await api.recordSets.named(id, domain))!) {
      await expect(api.recordSets.delete(id, own.id), own.type).rejects.toMatchObject({ reason: 'Rejected' });
    }
  });

  test('gives a SECONDARY zone placeholders that cannot be changed', async ({ expect }) => {
    const { api, add } = await cloud.newProject();
    const { id } = await add(newDomain(), cloud.secondary);
    expect(await api.get(id)).toMatchObject({ type: 'SECONDARY', ttl: 3600, email: expect.stringContaining('@') });
    await expect(api.update(id, { ttl: 60 })).rejects.toMatchObject({ reason: 'Rejected' });
    await api.delete(id);
  });
});
