// The clock is simulated, and an emitter stands in for the server. test/node/lifecycle.ts drains real gateways.
import { EventEmitter } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { drain } from '../../src/engine/http/drain.ts';

vi.mock('node:timers/promises', async (original) => ({ ...(await original<object>()), setTimeout: vi.fn() }));

/** How long the drain lasts if a connection comes at the end of each of its waits until `busyMs`, and is still unread then. */
async function lasts(graceMs: number, busyMs: number) {
  const server = new EventEmitter();
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  vi.mocked(setTimeout).mockImplementation(async (ms) => {
    if ((now += ms!) <= busyMs) setImmediate(() => server.emit('connection'));
  });
  await drain(server as any, graceMs);
  return now;
}

test.for([
  ['lasts 5 s if nobody calls', 20_000, 0, 5000],
  ['goes on until a slow Service has sent nothing for a second', 20_000, 8000, 9000],
  ['ends with the grace, whoever still calls', 20_000, Infinity, 20_000],
  ['ends with a grace that is shorter than it', 2000, Infinity, 2000],
] as const)('a drain %s', async ([, graceMs, busyMs, expected]) => {
  expect(await lasts(graceMs, busyMs)).toBe(expected);
});
