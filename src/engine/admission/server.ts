import type { Server } from 'node:https';
import Fastify, { type FastifyInstance } from 'fastify';
import type { KeyPair } from '../../toolkit/pki/certificate.ts';
import { isVersioned } from '../../model/resource/versions/versions.ts';
import type { Webhook } from './webhooks.ts';
import type { CallEnvironment } from '../gateway/handler-call.ts';
import { MAX_BODY_BYTES, parseJson } from '../http/json-body.ts';
import { ZOD_ONLY } from '../http/server.ts';
import { reviewInCurrentVersion } from './conversion/review.ts';
import { type AdmissionRequest, requestIn } from './request.ts';
import { review } from './review.ts';

export interface Route {
  webhook: Webhook;
  environment: CallEnvironment;
  onAllowed: (request: AdmissionRequest) => void;
}

/** Longer than the API server keeps an idle connection (90 s), so that it never writes to one that is being closed. */
const KEEP_ALIVE_MS = 120_000;
/** The API server waits at most this long for any webhook. */
const REQUEST_MS = 30_000;

/** Answers reviews. It completes no handshake until it is given a certificate. */
export function createWebhookServer(routes: readonly Route[]): FastifyInstance<Server> {
  const server = Fastify({
    https: {},
    schemaController: ZOD_ONLY,
    bodyLimit: MAX_BODY_BYTES,
    keepAliveTimeout: KEEP_ALIVE_MS,
    requestTimeout: REQUEST_MS,
    return503OnClosing: false,
    forceCloseConnections: 'idle',
  });
  server.removeAllContentTypeParsers();
  server.addContentTypeParser('application/json', { parseAs: 'buffer' }, async (_: unknown, body: Buffer) =>
    parseJson(body),
  );
  for (const { webhook, environment, onAllowed } of routes) {
    const decide = isVersioned(webhook.controller.resource) ? reviewInCurrentVersion : review;
    for (const path of webhook.paths) {
      server.post(path, async ({ body }, reply) => {
        const request = requestIn(body, webhook, environment.namespaces);
        if (typeof request === 'string') return reply.code(400).send({ message: request });
        const verdict = await decide(environment, webhook.stage, request);
        if (verdict.allowed && !request.dryRun && !request.subresource) onAllowed(request);
        return {
          apiVersion: 'admission.k8s.io/v1',
          kind: 'AdmissionReview',
          response: { uid: request.uid, ...verdict },
        };
      });
    }
  }
  return server;
}

/** New connections get this certificate, and open ones go on. */
export function present({ server }: FastifyInstance<Server>, { cert, key }: KeyPair): void {
  server.setSecureContext({ cert, key });
}
