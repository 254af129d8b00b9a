import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** A loopback proxy whose connections can be cut or stalled. */
export async function startTcpProxy(targetPort: number) {
  const sockets = new Set<Socket>();
  let stalled = false;
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: targetPort, host: '127.0.0.1', noDelay: true });
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ] as const) {
      sockets.add(from);
      from.on('data', (chunk) => to.write(chunk)).on('error', () => undefined);
      from.on('close', () => (sockets.delete(from), to.destroySoon()));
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
    close: () => {
      server.close();
      cut();
    },
  };
}
