// What the client makes of answers that a healthy service does not give.
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { ZoneApi } from '../../src/controllers/designate/cloud/zone-api.ts';
import { sessionFor, startCloud, type TestCloud, withAuth } from './cloud.ts';
import { startProxy } from './proxy.ts';

let cloud: TestCloud;
beforeAll(async () => {
  cloud = await startCloud();
});
afterAll(() => cloud?.stop());

async function behindProxies(auth = {}) {
  const project = await cloud.newProject();
  const [keystone, designate] = [await startProxy(project.entry.auth.auth_url), await startProxy(project.endpoint)];
  onTestFinished(() => [keystone, designate].forEach((proxy) => proxy.stop()));
  const entry = {
    ...withAuth(project.entry, { auth_url: keystone.url, ...auth }),
    dns_endpoint_override: designate.url,
  };
  const session = await sessionFor(entry);
  return { keystone, designate, open: () => ZoneApi.open(session) };
}

test('runs share a login, and log in again once after a 401', async () => {
  const { keystone, designate, open } = await behindProxies();
  const [api] = await Promise.all([open(), open(), open()]);
  expect(keystone.seen).toHaveLength(1);

  designate.intercept = ({ answer }) => designate.seen.length === 1 && answer(401, '');
  expect(await api.list()).toEqual({ zones: [], complete: true });
  expect(keystone.seen).toHaveLength(2);

  designate.intercept = ({ answer }) => answer(401, '');
  await expect(api.list()).rejects.toMatchObject({ reason: 'AuthenticationFailed' });
  expect(keystone.seen).toHaveLength(3);
});

test('a token is kept for most of its hour, and replaced before it expires', async () => {
  const { designate, open } = await behindProxies();
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const api = await open();
  for (const minutes of [0, 45, 10, 45]) {
    vi.advanceTimersByTime(minutes * 60_000);
    await api.list();
  }
  const [first, , second] = designate.seen.map(({ token }) => token);
  expect(second).not.toBe(first);
  expect(designate.seen.map(({ token }) => token)).toEqual([first, first, second, second]);
});

test('a wrong password is tried once, and an outage again at once', async () => {
  const { keystone, open } = await behindProxies({ password: 'wrong' });
  keystone.intercept = ({ answer }) => keystone.seen.length === 1 && answer(503, '');
  await expect(open()).rejects.toMatchObject({ reason: 'Unreachable' });
  for (let run = 0; run < 5; run++) await expect(open()).rejects.toMatchObject({ reason: 'AuthenticationFailed' });
  expect(keystone.seen).toHaveLength(2);
});

test("Keystone's words are never repeated, and Designate's are cut and lose the token", async () => {
  const { keystone, designate, open } = await behindProxies();
  keystone.intercept = ({ answer }) => answer(400, { error: { message: 'hunter2' } });
  await expect(open()).rejects.toThrow(/^Keystone answered 400 to the login\. Check the cloud's entry\.$/);

  keystone.intercept = undefined;
  designate.intercept = ({ answer, exchange }) =>
    answer(403, { type: 'no', message: exchange.token + 'x'.repeat(999) });
  await expect((await open()).list()).rejects.toMatchObject({
    reason: 'Forbidden',
    message: `Designate answered 403 to GET (no: ***${'x'.repeat(193)}).`,
  });
});

test('only Designate itself can say that a zone is gone', async () => {
  const { designate, open } = await behindProxies();
  const api = await open();
  for (const body of ['<html>Not Found</html>', '', { type: 'not_found' }]) {
    designate.intercept = ({ answer }) => answer(404, body);
    await expect(api.get('id')).rejects.toMatchObject({ reason: 'Unreachable' });
    await expect(api.delete('id')).rejects.toMatchObject({ reason: 'Unreachable' });
  }
});

test("a pool's catalog zone, which an admin's list has and counts, is no zone of the project", async () => {
  const { designate, open } = await behindProxies();
  const api = await open();
  const catalog = { id: 'id', name: 'catalog.test.', type: 'CATALOG', status: 'ACTIVE', project_id: null };
  designate.intercept = ({ answer, exchange }) =>
    answer(200, exchange.isListing ? { zones: [catalog], metadata: { total_count: 1 } } : catalog);
  expect([await api.list(), await api.get('id')]).toEqual([{ zones: [], complete: true }, undefined]);
});

test('a link to the next page gives only its marker, and may not go round in a circle', async () => {
  const { designate, open } = await behindProxies();
  designate.intercept = ({ answer }) => answer(200, { zones: [], links: { next: 'https://other.invalid/x?marker=m' } });
  await expect((await open()).list()).rejects.toThrow('leads nowhere');
  expect(designate.seen.map(({ url }) => url.search)).toEqual(['?limit=max', '?limit=max&marker=m']);
});
