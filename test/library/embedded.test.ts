import { once } from 'node:events';
import { createServer } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { ConfigMap, defineController, defineResource, Secret, secretValues } from 'evenkeel';
import { createEngine, type EngineOptions } from 'evenkeel/engine';
import { startCluster } from 'evenkeel/testing';
import Fastify from 'fastify';
import { pino } from 'pino';
import { afterAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import widgets from '../../examples/widget.ts';
import { packagePath } from '../../src/package-files.ts';
import { EngineProcess } from '../../src/testing/process.ts';
import { clientOf, TOKEN, tokens } from '../dashboard/client.ts';
import { writeProject } from '../support/compiler.ts';
import { checkFastifyApp } from './fastify-app.ts';

const Note = defineResource({ apiVersion: 'test.example.com/v1', kind: 'Note', spec: z.object({}) });
const notes = defineController({
  resource: Note,
  owns: [ConfigMap],
  reads: [Secret],
  settings: z.object({ AUTHOR: z.string().default('nobody') }),
  async reconcile({ metadata: { name } }, ctx) {
    const secret = await ctx.get(Secret, name);
    if (secret) ctx.log.info({ found: secretValues(secret) }, `Found ${secretValues(secret).word}`);
    await ctx.apply(ConfigMap, { metadata: { name }, data: { author: ctx.settings.AUTHOR } });
  },
});

const cluster = await startCluster({ controllers: [notes, widgets], controllerManager: false });
afterAll(() => cluster.stop());
const connections = { KUBECONFIG: cluster.controlPlane.kubeconfig, REDIS_URL: cluster.valkey.url };

/** An engine with a namespace and a Redis prefix to itself. */
async function embed(env = {}, options: Partial<EngineOptions> = {}) {
  const namespace = await cluster.namespace();
  const variables = { ...connections, ...tokens, REDIS_PREFIX: namespace, LOG_LEVEL: 'silent', ...env };
  const engine = createEngine({
    controllers: notes,
    namespaces: [namespace],
    lease: '30s',
    env: variables,
    ...options,
  });
  const metadata = { name: 'note', namespace };
  const authorOfNewNote = async () => {
    await cluster.ready(Note, await cluster.create(Note, { metadata, spec: {} }));
    return (await cluster.get(ConfigMap, metadata))!.data!.author;
  };
  return Object.assign(engine, { metadata, authorOfNewNote });
}

describe.concurrent('an embedded engine', () => {
  test('keeps its settings, token, metrics and life apart from those of another', async () => {
    await using first = await embed({ AUTHOR: 'first' }, { port: 0 });
    await using second = await embed({ AUTHOR: 'second', EVENKEEL_TOKEN: 'other' }, { port: 0 });
    await Promise.all([first.start(), second.start()]);
    const [one, two] = [clientOf(first.url!), clientOf(second.url!)];

    expect(await first.authorOfNewNote()).toBe('first');
    expect(await one.metrics()).toMatch(/^rest_client_requests_total.*PATCH/m);
    expect(await two.metrics()).not.toMatch(/^rest_client_requests_total.*PATCH/m);
    expect(await two.metrics()).toMatch(/^process_cpu_seconds_total/m);
    expect((await two.send('GET', '/api/session')).status).toBe(401);

    await first.stop();
    await expect(first.start()).rejects.toThrow('has been stopped');
    expect(await second.authorOfNewNote()).toBe('second');
  });

  test("masks Secret values in the caller's own logger", async () => {
    let output = '';
    await using engine = await embed({}, { log: pino({}, { write: (line) => void (output += line) }) });
    await cluster.create(Secret, { metadata: engine.metadata, stringData: { word: 'swordfish' } });
    await engine.start();
    await engine.authorOfNewNote();
    expect(output).toContain('"msg":"Found ');
    expect(output).not.toContain('swordfish');
    expect(engine.url).toBeUndefined();
  });

  test("serves every route below a prefix, and leaves the server's own alone", async ({ expect }) => {
    await using engine = await embed();
    await using app = Fastify();
    app.setErrorHandler((_error, _request, reply) => reply.code(418).send());
    app.post('/api/echo', ({ body }) => body);
    await app.register(engine.plugin, { prefix: '/ops/notes' });
    const origin = await app.listen({ host: '127.0.0.1', port: 0 });
    const api = clientOf(`${origin}/ops/notes`);
    const statusOf = async (path: string, token: string | null = null) => (await api.send('GET', path, token)).status;

    expect([await statusOf('/healthz'), await statusOf('/readyz')]).toEqual([200, 503]);
    await engine.start();
    await engine.authorOfNewNote();
    await expect.poll(() => statusOf('/readyz')).toBe(200);
    expect(await api.metrics()).toContain('evenkeel_objects{controller="note"} 1');

    const page = await fetch(api.url);
    expect([page.url, await page.text()]).toEqual([`${api.url}/`, expect.stringContaining('assets/main.js')]);
    expect(await statusOf('/assets/main.js')).toBe(200);
    expect([await statusOf('/api/controllers'), await statusOf('/queues/')]).toEqual([401, 401]);
    expect((await api.get('/objects?controller=note')).objects).toMatchObject([engine.metadata]);
    expect(await api.post(`/controllers/note/objects/${engine.metadata.namespace}/note/requeue`)).toEqual({
      queued: 1,
    });
    expect((await api.get('/openapi.json')).servers).toEqual([{ url: '/ops/notes' }]);

    const cookie = `evenkeel-pass=${(await api.get('/queues-pass')).pass}`;
    const board = (path: string) => fetch(`${api.url}/queues/${path}`, { headers: { cookie } });
    const html = await (await board('')).text();
    expect(html).toContain('<base href="../queues/"');
    expect((await board(/src="(static[^"]+)"/.exec(html)![1]!)).status).toBe(200);
    expect(await (await board('api/queues')).json()).toMatchObject({ queues: [{ readOnlyMode: true }] });

    const post = (url: string, type: string, body: string) =>
      fetch(url, { method: 'POST', headers: { authorization: `Bearer ${TOKEN}`, 'content-type': type }, body });
    const event = JSON.stringify({ specversion: '1.0', id: '1', source: 'test', type: 'unknown' });
    expect((await post(`${api.url}/events`, 'application/cloudevents+json', event)).status).toBe(202);
    expect((await post(`${api.url}/events`, 'application/cloudevents+json', '{')).status).toBe(400);
    expect(await (await post(`${origin}/api/echo`, 'application/json', '{"a":1}')).json()).toEqual({ a: 1 });
    expect((await fetch(`${origin}/metrics`)).status).toBe(404);
  });

  test('leaves the process as it found it, which then ends by itself', async ({ expect }) => {
    const namespace = await cluster.namespace();
    using project = writeProject({
      'program.ts': `
        import assert from 'node:assert/strict';
        import { cachedDataVersionTag } from 'node:v8';
        import { createEngine, SetupError } from 'evenkeel/engine';
        import controllers from ${JSON.stringify(packagePath('examples/widget.ts'))};

        // V8's tag is a hash of its flags.
        const state = () => [cachedDataVersionTag(), ...['SIGINT', 'SIGTERM', 'unhandledRejection'].map((name) => process.listenerCount(name))];
        const before = state();
        const options = { controllers, namespaces: ['${namespace}'], port: 0 };

        const onPrivateValkey = createEngine({ ...options, webhooks: { url: 'https://127.0.0.1:0' } });
        await onPrivateValkey.start();
        assert.deepEqual(state(), before);
        const port = Number(new URL(onPrivateValkey.url).port);
        await assert.rejects(createEngine({ ...options, port }).start(), /Cannot listen/);
        await assert.rejects(createEngine({ ...options, kubeconfig: 'absent' }).start(), SetupError);
        await onPrivateValkey.stop();

        const stoppedEarly = createEngine(options);
        await Promise.all([stoppedEarly.start(), stoppedEarly.stop()]);
        console.log('The program reached its end');`,
    });
    const env = { ...connections, REDIS_URL: '' };
    const program = new EngineProcess([], env, project.path, join(project.path, 'program.ts'));
    try {
      await expect.poll(() => program.alive, { timeout: 90_000 }).toBe(false);
      expect([await program.exited, program.output]).toEqual([0, expect.stringContaining('reached its end')]);
    } finally {
      program.signal('SIGKILL');
    }
  });

  test('still sends its spans, by gRPC, after another engine has stopped', async ({ expect }) => {
    let received = '';
    const collector = createServer((request, reply) => {
      request.on('data', (chunk) => (received += String(chunk))).on('end', () => reply.end());
    }).listen(0, '127.0.0.1');
    await once(collector, 'listening');
    const note = await cluster.create(Note, {
      metadata: { name: 'traced', namespace: await cluster.namespace() },
      spec: {},
    });
    using project = writeProject({
      'program.ts': `
        import { defineController, defineKind } from 'evenkeel';
        import { createEngine } from 'evenkeel/engine';

        const ran = Promise.withResolvers();
        const resource = defineKind({ apiVersion: 'test.example.com/v1', kind: 'Note' });
        const controllers = defineController({ resource, reconcile: () => ran.resolve() });
        const engines = ['default', '${note.metadata.namespace}'].map((name) =>
          createEngine({ controllers, namespaces: [name], redis: { prefix: name }, lease: '30s' }),
        );
        await engines[0].start();
        await Promise.all([engines[1].start(), engines[0].stop(), ran.promise]);
        await engines[1].stop();`,
    });
    const endpoint = `http://127.0.0.1:${(collector.address() as AddressInfo).port}`;
    const env = { ...connections, OTEL_EXPORTER_OTLP_ENDPOINT: endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' };
    const program = new EngineProcess([], env, project.path, join(project.path, 'program.ts'));
    try {
      await expect.poll(() => received).toContain('reconcile note');
    } finally {
      await program.stop('SIGKILL');
      collector.close();
    }
  });

  test('runs in the example application', () => checkFastifyApp(cluster, packagePath('examples')));
});
