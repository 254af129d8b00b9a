import Fastify from 'fastify';
import { serializerCompiler, validatorCompiler } from 'fastify-type-provider-zod';
import { expect, test, vi } from 'vitest';
import { rollbackCommand } from '../../src/cli/commands/rollback.ts';
import { addActionRoutes } from '../../src/engine/http/api/routes.ts';
import { RedisConnection } from '../../src/queue/connection.ts';

const wentBack = () => Response.json({ from: 'bad', to: 'good' });
const refuses = (status: number, message: string) => () => Response.json({ message }, { status });

/** Runs the command against a stand-in for a gateway, which gives these answers for its controllers. */
async function rollBackAll(answers: Record<string, () => Response>) {
  using _fetch = vi.spyOn(globalThis, 'fetch').mockImplementation(async (url) => {
    const name = /controllers\/(\w+)\//.exec(url as string)?.[1];
    return name ? answers[name]!() : Response.json({ controllers: Object.keys(answers).map((one) => ({ name: one })) });
  });
  using log = vi.spyOn(console, 'log').mockReturnValue();
  const error = await rollbackCommand()
    .parseAsync(['--url', 'http://127.0.0.1:1/#token=t'], { from: 'user' })
    .then(
      () => undefined,
      ({ message }) => message,
    );
  return { printed: log.mock.calls.join('\n'), error };
}

test('a controller with no earlier version neither stops nor fails the rollback of the others', async () => {
  const none = refuses(404, 'It has had no earlier version.');
  const { printed, error } = await rollBackAll({ a: none, b: wentBack, c: none });
  expect(printed.split('\n')).toEqual([
    'a: It has had no earlier version.',
    'Controller b went back from bad to good.',
    'c: It has had no earlier version.',
  ]);
  expect(error).toBeUndefined();
  expect((await rollBackAll({ a: none, b: none })).error).toBe('No controller went back.');
});

test('a rollback that fails in part tells what it did, and what may be repeated', async () => {
  const { printed, error } = await rollBackAll({
    a: wentBack,
    b: refuses(503, 'Redis cannot be used.'),
    c: () => {
      throw new Error('other side closed');
    },
  });
  expect(printed).toMatch(/a went back.*\nb: Redis cannot be used.\nc: .*may still take effect/);
  expect(error).toMatch(/not confirmed for b, c\..*second rollback undoes the first/);
});

test.concurrent.for(['rollback', 'objects/a/b/requeue'])(
  'a %s that is sent to a Redis that then stalls is not called refused',
  async (action, { expect }) => {
    const stalled = () => new Promise(() => undefined);
    const redis = Object.create(RedisConnection.prototype, {
      client: { value: { status: 'ready', time: async () => [0, 0] } },
      problem: { value: undefined },
    });
    const releases = { current: { version: 'bad' }, since: 1, retired: [{ version: 'good' }] };
    const inspect = { status: async () => ({ releases, members: [] }) };
    const queue = { now: 2, inspect, setReleases: stalled, request: stalled };
    const handlers = [{ controller: { name: 'a' }, queue, fingerprintOf: () => ({}) }];
    await using server = Fastify().setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler);
    addActionRoutes(server, { gateway: { handlers }, redis } as any);
    const reply = await server.inject({ method: 'POST', url: `/api/controllers/a/${action}` });
    expect([reply.statusCode, reply.body]).toEqual([504, expect.stringContaining('may still take effect')]);
  },
);
