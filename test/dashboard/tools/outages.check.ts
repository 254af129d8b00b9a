// What the API and the page say while the gateway starts, and while the API server or Redis is away.
import { join } from 'node:path';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApiProxy } from '../../support/api-proxy.ts';
import { writeKubeconfig } from '../../support/kubeconfig.ts';
import { startTcpProxy } from '../../support/tcp-proxy.ts';
import { clientOf, TOKEN, tokens } from '../client.ts';
import controllers, { Lamp } from '../lamp.ts';
import { launchChromium } from './chromium.ts';
import { partsOf, terminal } from './page.ts';

const lamp = { name: 'desk', namespace: 'default' };
const path = '/controllers/lamp/objects/default/desk';
let cluster: TestCluster;
let browser: Browser;
let page: Page;
let proxy: Awaited<ReturnType<typeof startApiProxy>>;
let wire: Awaited<ReturnType<typeof startTcpProxy>>;
let api: ReturnType<typeof clientOf>;

beforeAll(async () => {
  [cluster, browser] = await Promise.all([startCluster({ controllers }), launchChromium()]);
  await cluster.create(Lamp, { metadata: lamp, spec: {} });
  proxy = await startApiProxy(cluster);
  proxy.intercept = ({ verb, resource }, reply) =>
    verb === 'list' && resource === 'lamps' && reply.writeHead(500).end();
  wire = await startTcpProxy(Number(new URL(proxy.url).port));
  const KUBECONFIG = writeKubeconfig(cluster, { server: `https://127.0.0.1:${wire.port}` });
  const engine = cluster.spawn('run', [join(import.meta.dirname, '../lamp.ts')], { ...tokens, KUBECONFIG });
  api = clientOf(await engine.url());
  page = await browser.newPage();
  await page.goto(`${api.url}/#token=${TOKEN}`);
  await page.getByRole('region', { name: 'Controller lamp' }).waitFor();
});
afterAll(async () => {
  wire.close();
  proxy[Symbol.dispose]();
  await Promise.all([browser.close(), cluster.stop()]);
});

const errors = () => api.errors();
const evenkeel = (line: string) => terminal(api.url, line);
const { picture, shownAt } = partsOf(() => page);
const shown = (route: string, text: string) => shownAt(`${api.url}/#${route}`, text);

test('a gateway that has not listed a kind does not call its objects absent', async () => {
  try {
    expect((await api.send('GET', `/api${path}`)).status).toBe(503);
    expect(await api.get('/objects')).toMatchObject({ unlisted: expect.arrayContaining(['lamp']) });
    expect((await api.get('/overview')).controllers[0].objects).toBeUndefined();
    expect(await shown(path, 'has not listed')).not.toContain('deleted');
    await picture('unlisted-object');
    expect(await shown('/', 'not listed yet')).not.toMatch(/Lamp\S* · 0 objects|Failing0ConfigMap/);
    await picture('unlisted-overview');
    expect(await shown('/objects?state=failing', 'has not listed')).not.toContain('No object matches');
    await picture('unlisted-list');
    expect(await evenkeel('why lamp/desk')).toContain('has not listed');
  } finally {
    proxy.intercept = undefined;
    await cluster.ready(Lamp, lamp);
  }
  await shown('/', 'Nothing needs attention');
});

test('an API server that hangs is one line, and a pause is refused and stays undone', async () => {
  wire.stall(true);
  try {
    await expect(api.post(`${path}/pause`)).rejects.toThrow(/502.*Nothing was changed/);
    await expect.poll(errors).toEqual([expect.stringContaining('The API server has not answered')]);
    await shown('/objects', 'The API server has not answered');
  } finally {
    wire.stall(false);
  }
  await shown('/', 'Nothing needs attention');
  expect(proxy.requests.filter(({ verb, url }) => verb === 'patch' && url.pathname.endsWith('lamps/desk'))).toEqual([]);
});

test('without Redis, a pause shows and can be undone, and no count is made up', async () => {
  await cluster.valkey.stop();
  await expect.poll(errors).toEqual([expect.stringContaining('Redis cannot be used')]);
  expect(await shown('/', 'Redis cannot be used')).not.toMatch(/Nothing needs attention|0 workers|0 Failing/);
  expect((await api.get('/overview')).demand).toBeUndefined();
  expect((await api.send('GET', '/api/controllers')).status).toBe(503);
  for (const [route, subject] of [
    ['/', 'lamp'],
    [path, 'desk'],
  ] as const) {
    await shown(route, subject);
    for (const verb of ['Pause', 'Resume']) await page.getByRole('button', { name: `${verb}: ${subject}` }).click();
    await page.getByRole('button', { name: `Pause: ${subject}` }).waitFor();
  }
  expect(await shown(path, 'desk Unknown')).not.toMatch(/owns nothing|not run yet|None is on record/);
  await picture('redis-away-object');
  await shown('/objects', 'default/desk');
  await picture('redis-away-list');
  await page.getByRole('link', { name: 'Failing' }).click();
  await page.locator('.empty', { hasText: 'Redis cannot be used' }).waitFor();
  expect(await api.get('/objects')).toMatchObject({ objects: [{ name: 'desk', state: 'unknown' }] });
});

test('when both are away, both are named', async () => {
  wire.close();
  await expect
    .poll(errors)
    .toEqual([expect.stringContaining('The API server'), expect.stringContaining('Redis cannot be used')]);
  expect(await evenkeel('status')).toMatch(/^Error: The API server.*\nError: Redis cannot be used/);
  await shown('/', 'The API server');
  await picture('both-away');
});
