import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { FastifyAdapter } from '@bull-board/fastify';
import Fastify, { type FastifyInstance } from 'fastify';
import type { Gateway } from '../../gateway/gateway.ts';

/** Bull Board, read-only. Its caller has checked the pass. */
export function createRawQueues(
  { handlers }: Gateway,
  prefix: string,
  path: string,
  uiBasePath: string,
): FastifyInstance {
  const serverAdapter = new FastifyAdapter().setBasePath(prefix + path);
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
        miscLinks: [{ text: 'Dashboard', url: `${prefix}/` }],
      },
    },
  });
  const board = Fastify();
  void board.register(serverAdapter.registerPlugin(), { prefix: path });
  return board;
}
