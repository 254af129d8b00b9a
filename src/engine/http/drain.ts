import type { Server } from 'node:http';
import { setImmediate, setTimeout } from 'node:timers/promises';

/** A Service goes on sending new connections to a pod for a moment after the pod is told to stop. */
export const DRAIN_MS = 5000;
/** On a busy cluster that moment is longer, so a drain also waits until nobody has called for this long. */
const QUIET_MS = 1000;

/**
 * Goes on serving until the Service has let go of this pod. A client keeps an open connection whatever the Service says,
 * and a request that it sent just as the server closed would fail. So each reply from now on ends its connection.
 */
export async function drain(server: Server, graceMs: number): Promise<void> {
  const deadline = performance.now() + graceMs;
  let quietAt = 0;
  const onCall = (): void => void (quietAt = performance.now() + QUIET_MS);
  server.on('connection', onCall).on('request', onCall);
  server.prependListener('request', (_request, response) => response.setHeader('connection', 'close'));
  let leftMs = Math.min(graceMs, DRAIN_MS);
  while (leftMs > 0) {
    await setTimeout(leftMs);
    // Timers run before sockets are read, so a request that came during a stall still looks like an idle connection.
    await setImmediate();
    leftMs = Math.min(quietAt, deadline) - performance.now();
  }
}
