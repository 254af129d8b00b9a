import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { setTimeout } from 'node:timers/promises';

/** A loopback proxy whose connections can be cut, stalled or slowed. */
export async function startTcpProxy(targetPort: number) {
  const sockets = new Set<Socket>();
  let stalled = false;
  let delayOf = (_connection: number) => 0;
  let connections = 0;
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: targetPort, host: '127.0.0.1', noDelay: true });
    const connection = connections++;
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ] as const) {
      sockets.add(from);
      let forwarded: Promise<unknown> = Promise.resolve();
      const inOrder = (step: () => unknown) => {
        const delayMs = from === upstream ? delayOf(connection) : 0;
        forwarded = Promise.all([forwarded, delayMs && setTimeout(delayMs)]).then(step);
      };
      from.on('data', (chunk) => inOrder(() => to.write(chunk))).on('error', () => undefined);
      from.on('close', () => (sockets.delete(from), inOrder(() => to.destroySoon())));
      if (stalled) from.pause();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () => sockets.forEach((socket) => socket.destroy());
  return {
    port: (server.address() as AddressInfo).port,
    cut,
    /** Holds all bytes back, and keeps the connections open. */
    stall(on: boolean) {
      stalled = on;
      sockets.forEach((socket) => (on ? socket.pause() : socket.resume()));
    },
    /** Holds each reply back for as many milliseconds as this gives for the number of its connection. */
    delay: (milliseconds: (connection: number) => number) => void (delayOf = milliseconds),
    close: () => {
      server.close();
      cut();
    },
  };
}
