import type { Server } from 'node:http';
import { setTimeout } from 'node:timers/promises';

/** A Service goes on sending new connections to a pod for a moment after the pod is told to stop. */
export const DRAIN_MS = 5000;

/**
 * Goes on serving until the Service has let go of this pod. A client keeps an open connection whatever the Service says,
 * and a request that it sent just as the server closed would fail. So each reply from now on ends its connection.
 */
export function drain(server: Server, graceMs: number): Promise<void> {
  server.prependListener('request', (_request, response) => response.setHeader('connection', 'close'));
  return setTimeout(Math.min(graceMs, DRAIN_MS));
}
