import { randomInt } from 'node:crypto';
import { messageOf } from '../../model/resource/errors.ts';

/**
 * Below the ranges that Linux and macOS hand to outgoing connections, so that a port is still free when a stopped
 * server comes back to it.
 */
const FIRST_PORT = 20_000;
const LAST_PORT = 30_000;
const ATTEMPTS = 10;

/** Calls `start` with one port after another until it binds one. Asking first whether a port is free would race. */
export async function onFreePort<Started>(start: (port: number) => Promise<Started>): Promise<Started> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await start(randomInt(FIRST_PORT, LAST_PORT));
    } catch (error) {
      if (attempt === ATTEMPTS || !/address (already )?in use/i.test(messageOf(error))) throw error;
    }
  }
}
