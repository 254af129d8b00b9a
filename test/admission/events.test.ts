import { CloudEvent, HTTP } from 'cloudevents';
import { ConfigMap, defineController } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { postOversized } from '../support/oversized.ts';
import { Gadget } from './fixtures.ts';

const gadgets = defineController({
  resource: Gadget,
  owns: [ConfigMap],
  reconcile() {},
  events: {
    'com.example.changed': ({ data }) =>
      z
        .object({ name: z.string() })
        .transform(({ name }) => ({ name, namespace }))
        .parse(data),
    'com.example.bytes': ({ data }) => ({ name: Buffer.from(data as Uint8Array).toString(), namespace }),
    'com.example.sized': async ({ subject }, ctx) =>
      (await ctx.list(Gadget)).filter(({ spec }) => subject === `größe ${spec.size}`).map(({ metadata }) => metadata),
    'com.example.broken': () => Promise.reject(new Error('out of order')),
  },
});

const namespace = 'default';
let cluster: TestCluster;
let url: string;

beforeAll(async () => {
  cluster = await startCluster({ controllers: gadgets, controllerManager: false });
  const engine = await cluster.run({
    namespaces: [namespace],
    env: { EVENKEEL_TOKEN: 'act', EVENKEEL_READ_TOKEN: 'look' },
  });
  url = await engine.serve({ host: '127.0.0.1', port: 0 });
});
afterAll(() => cluster?.stop());

async function send({ headers, body }: any, token = 'act') {
  const reply = await fetch(`${url}/events`, {
    method: 'POST',
    headers: { ...headers, authorization: `Bearer ${token}` },
    body,
  });
  return { status: reply.status, ...((await reply.json()) as object) };
}
const json = (body: unknown, type = 'application/json') => ({
  headers: { 'content-type': type },
  body: JSON.stringify(body),
});
const batch = (events: unknown) => json(events, 'application/cloudevents-batch+json');
const event = (type: string, data?: unknown, more = {}) => new CloudEvent({ source: '/test', type, data, ...more });

let made = 0;
async function settled(size = 1) {
  return cluster.settled(
    Gadget,
    await cluster.create(Gadget, { metadata: { name: `g${made++}`, namespace }, spec: { size } }),
  );
}
const eventsThatRan = async (gadget: any) =>
  (await cluster.runs(Gadget, gadget)).flatMap(({ causes }) =>
    causes.filter(({ type }) => type === 'event').map(({ by }) => by),
  );

describe.concurrent('an event runs the object that it concerns', () => {
  test.for([
    ['binary', HTTP.binary],
    ['structured', HTTP.structured],
    ['batch', (sent: CloudEvent<unknown>) => batch([event('com.example.unknown'), sent])],
  ] as const)('in %s mode, from the official SDK', async ([, encode], { expect }) => {
    const [one, other] = [await settled(), await settled()];
    expect(await send(encode(event('com.example.changed', { name: one.metadata.name })))).toMatchObject({
      status: 202,
      queued: 1,
    });
    const bytes = event('com.example.bytes', Buffer.from(other.metadata.name), {
      datacontenttype: 'application/octet-stream',
    });
    expect(await send(encode(bytes))).toMatchObject({ status: 202, queued: 1 });
    await expect.poll(() => eventsThatRan(one)).toEqual(['com.example.changed']);
    await expect.poll(() => eventsThatRan(other)).toEqual(['com.example.bytes']);
  });

  test('through a mapping that reads the cluster, with no body and an encoded header', async ({ expect }) => {
    const gadget = await settled(42);
    const headers = {
      'ce-specversion': '1.0',
      'ce-id': '1',
      'ce-source': '/test',
      'ce-type': 'com.example.sized',
      'ce-subject': encodeURIComponent('größe 42'),
    };
    expect(await send({ headers })).toEqual({ status: 202, events: 1, queued: 1 });
    await expect.poll(() => eventsThatRan(gadget)).toEqual(['com.example.sized']);
  });

  const childOf = ({ apiVersion, kind, metadata: { name, uid } }: any) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: {
      name,
      namespace,
      resourceVersion: '5',
      ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
    },
  });

  test.for(['add', 'update', 'delete'])(
    "for Knative's %s, as a reference or as a child",
    async (action, { expect }) => {
      const [referred, owner] = [await settled(), await settled()];
      const [ref, resource] = [`dev.knative.apiserver.ref.${action}`, `dev.knative.apiserver.resource.${action}`];
      await send(
        HTTP.binary(
          event(ref, { apiVersion: Gadget.apiVersion, kind: 'Gadget', name: referred.metadata.name, namespace }),
        ),
      );
      await send(HTTP.binary(event(resource, childOf(owner))));
      await expect.poll(() => eventsThatRan(referred)).toEqual([ref]);
      await expect.poll(() => eventsThatRan(owner)).toEqual([resource]);
    },
  );

  test('for a watch event, unless a run has seen or written that version', async ({ expect }) => {
    const gadget = await settled();
    expect(
      await send(
        json([
          { type: 'BOOKMARK', object: {} },
          { type: 'MODIFIED', object: gadget },
        ]),
      ),
    ).toEqual({ status: 202, events: 2, queued: 1 });
    await cluster.settled(Gadget, gadget);
    expect(await eventsThatRan(gadget)).toEqual([]);
    await send(json({ type: 'DELETED', object: gadget }));
    await expect.poll(() => eventsThatRan(gadget)).toEqual(['dev.evenkeel.watch.deleted']);
  });
});

describe.concurrent('nothing is queued', () => {
  const changed = (name: unknown) => event('com.example.changed', { name });
  const reference = { apiVersion: Gadget.apiVersion, kind: 'Gadget', name: 'refused' };

  test.for([
    ['a wrong token', 401, HTTP.binary(changed('refused')), ''],
    ['the read token', 403, HTTP.binary(changed('refused')), 'look'],
    ['broken JSON', 400, { ...batch([]), body: '[{' }],
    ['an event with no id', 400, json({ specversion: '1.0', source: '/', type: 'a' }, 'application/cloudevents+json')],
    ['a batch that is not a list', 400, batch(changed('refused'))],
    ['a batch with one bad event', 400, batch([changed('refused'), changed(7)])],
    ['a name that no object can have', 400, HTTP.binary(changed('refused/a%'))],
    ['a reference with no namespace', 400, HTTP.binary(event('dev.knative.apiserver.ref.add', reference))],
    ['JSON that is no event', 400, json({ hello: 1 })],
    ['plain text', 415, json('hello', 'text/plain')],
    ['a batch that is too long', 413, batch(Array.from({ length: 1001 }, () => changed('refused')))],
    ['a mapping that fails', 503, batch([changed('refused'), event('com.example.broken')])],
  ] as [string, number, unknown, string?][])(
    'for %s, which gets %i',
    async ([, status, message, token], { expect }) => {
      expect(await send(message, token)).toMatchObject({ status, message: expect.any(String) });
      expect(await cluster.redis.client.keys('*refused*')).toEqual([]);
    },
  );

  test('for a body that is too large, which gets 413', async ({ expect }) => {
    const reply = await postOversized(`${url}/events`, 7 * 2 ** 20 + 1, { headers: { authorization: 'Bearer act' } });
    expect(reply).toMatchObject({ status: 413, message: expect.any(String) });
  });

  test('for a namespace that the install does not serve', async ({ expect }) => {
    const elsewhere = event('dev.knative.apiserver.ref.add', { ...reference, namespace: 'other' });
    expect(await send(HTTP.binary(elsewhere))).toEqual({ status: 202, events: 1, queued: 0 });
  });
});

test('an event that Redis has not stored is never accepted', async () => {
  const message = HTTP.binary(event('com.example.changed', { name: 'a' }));
  await cluster.redis.client.config('SET', 'maxmemory', '1');
  expect((await send(message)).status).toBe(503);
  await cluster.valkey.stop();
  expect((await send(message)).status).toBe(503);
  await cluster.valkey.start();
  await expect.poll(async () => (await send(message)).status).toBe(202);
});
