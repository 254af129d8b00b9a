// The little of `ws` that the simulated kubelet uses.
declare module 'ws' {
  import type { IncomingMessage } from 'node:http';
  import type { Duplex } from 'node:stream';

  export interface WebSocket {
    on(event: 'message', listener: (message: Buffer) => void): this;
    on(event: 'error', listener: () => void): this;
    send(message: Buffer): void;
    close(): void;
  }

  export class WebSocketServer {
    constructor(options: { noServer: true });
    handleUpgrade(request: IncomingMessage, socket: Duplex, head: Buffer, open: (socket: WebSocket) => void): void;
  }
}
