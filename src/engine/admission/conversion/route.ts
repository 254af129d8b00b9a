import type { Server } from 'node:https';
import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import { z } from 'zod';
import { describeIssues, messageOf } from '../../../model/resource/errors.ts';
import { toJson } from '../../../model/resource/json.ts';
import { isRecord, type KubeObject } from '../../../model/resource/object.ts';
import { converted } from '../../../model/resource/versions/convert.ts';
import { conversionPath } from '../../../model/resource/versions/crd.ts';
import type { Versioned } from '../../../model/resource/versions/versions.ts';

const TYPE = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'ConversionReview' } as const;

const reviewSchema = z.object({
  apiVersion: z.literal(TYPE.apiVersion),
  kind: z.literal(TYPE.kind),
  request: z.object({
    uid: z.string().min(1).max(256),
    desiredAPIVersion: z.string(),
    objects: z.array(z.custom<KubeObject>(isRecord, 'expected an object')),
  }),
});

/** Answers the API server's ConversionReviews for one resource. It reads nothing but the review. */
export function addConversionRoute(server: FastifyInstance<Server>, resource: Versioned, log: Logger): void {
  let reported: string | undefined;
  server.post(conversionPath(resource), ({ body }, reply) => {
    const parsed = reviewSchema.safeParse(body);
    if (!parsed.success) {
      return reply.code(400).send({ message: `This is not a ConversionReview. ${describeIssues(parsed.error)}` });
    }
    const { uid, desiredAPIVersion, objects } = parsed.data.request;
    const answer = (response: object): unknown =>
      reply.type('application/json').send(toJson({ ...TYPE, response: { uid, ...response } }));
    try {
      // Server-side apply can prune an object's metadata away too.
      const convertedObjects = objects.map((object) =>
        converted(resource, { ...object, metadata: object.metadata ?? {} }, desiredAPIVersion, true),
      );
      return answer({ result: { status: 'Success' }, convertedObjects });
    } catch (error) {
      // The API server asks about a stored object again every second.
      if (messageOf(error) !== reported) log.error((reported = messageOf(error)));
      return answer({ result: { status: 'Failure', message: reported } });
    }
  });
}
