import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { FastifyAdapter } from '@bull-board/fastify';
import Fastify, { type FastifyInstance } from 'fastify';
import type { Gateway } from '../../gateway/gateway.ts';
import { wayUp, withoutPrefix } from './paths.ts';

/** Bull Board, read-only. Its caller has checked the pass. */
export function createRawQueues({ handlers }: Gateway, path: string, uiBasePath: string): FastifyInstance {
  const serverAdapter = new FastifyAdapter().setBasePath(path);
  const description =
    'A job gets its object when a worker starts it, and under a backlog goes on to more. Its data lists those runs.';
  createBullBoard({
    queues: handlers.map(({ queue }) => new BullMQAdapter(queue.jobs.queue, { readOnlyMode: true, description })),
    serverAdapter,
    options: {
      uiBasePath,
      uiConfig: {
        boardTitle: 'evenkeel queues',
        hideRedisDetails: true,
        miscLinks: [{ text: 'Dashboard', url: '../' }],
      },
    },
  });
  const board = Fastify();
  // Only the browser knows what a proxy has taken off the path. So the base is relative, and board.ts resolves it.
  board.addHook('onSend', async ({ url }, _reply, body) => {
    if (typeof body !== 'string' || !body.startsWith('<!DOCTYPE')) return body;
    const base = `${wayUp(withoutPrefix(url, path))}${path.slice(1)}/`;
    return body.replace(/<base [^>]*>/, `<base href="${base}" /><script src="../assets/board.js"></script>`);
  });
  void board.register(serverAdapter.registerPlugin(), { prefix: path });
  return board;
}
