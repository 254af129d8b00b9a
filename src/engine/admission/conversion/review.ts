import jsonPatch, { type Operation } from 'fast-json-patch';
import { messageOf } from '../../../model/resource/errors.ts';
import { parseJson, toJson } from '../../../model/resource/json.ts';
import { copyOf } from '../../../model/resource/merge-patch.ts';
import { fitted } from '../../../model/resource/validate.ts';
import { converted, inCurrentVersion, obstaclesTo } from '../../../model/resource/versions/convert.ts';
import { changedImmutables } from '../../../model/resource/versions/immutables.ts';
import { definitionOf, type Versioned } from '../../../model/resource/versions/versions.ts';
import type { CallEnvironment } from '../../gateway/handler-call.ts';
import { sameBody, sameContent } from '../changes.ts';
import { type AdmissionDecision, ReviewContext } from '../context.ts';
import { patchBetween } from '../draft.ts';
import type { AdmissionRequest } from '../request.ts';
import { denialFor, review } from '../review.ts';
import type { Stage } from '../webhooks.ts';

/**
 * As `review`, for a request in any version. The hooks get the current one. It is converted here, and not by the API
 * server, so that a request in the stored version needs nothing of a gateway that knows no other.
 */
export async function reviewInCurrentVersion(
  environment: CallEnvironment,
  stage: Stage,
  request: AdmissionRequest,
): Promise<AdmissionDecision> {
  if (request.body) return review(environment, stage, request);
  const resource = environment.controller.resource as Versioned;
  const object = inCurrentVersion(resource, request.object, stage === 'mutate');
  const old = request.old && inCurrentVersion(resource, request.old);
  // Such an update rewrites managed fields, or keeps a part of the status in an annotation.
  if (request.operation === 'UPDATE' && !request.subresource && sameContent(object, old!)) return { allowed: true };

  const ctx = new ReviewContext(environment, request);
  try {
    if (stage === 'mutate') {
      // A draft that cannot be converted is left for the schema and the next stage to refuse.
      if (object.apiVersion !== resource.apiVersion) return { allowed: true };
      const decision = await review(environment, stage, { ...request, object, old });
      if (!decision.patch || object === request.object) return decision;
      const edits = parseJson(Buffer.from(decision.patch, 'base64').toString()) as Operation[];
      const edited = jsonPatch.applyPatch(copyOf(object), edits).newDocument;
      const patch = patchBetween(request.object, converted(resource, edited, request.object.apiVersion, true));
      return { ...decision, patch: Buffer.from(toJson(patch)).toString('base64') };
    }
    // An object that was stored before a rule existed can still be labelled and deleted.
    if (!(old && sameBody(object, old))) {
      const { error } = fitted(definitionOf(resource, request.object.apiVersion), request.object);
      if (error) return denialFor(error, ctx);
      const obstacles = obstaclesTo(resource, request.object);
      const isInOlderVersion = object !== request.object;
      // One that was stored unconvertible must still be mended.
      if (isInOlderVersion && old?.apiVersion === resource.apiVersion)
        obstacles.push(...changedImmutables(resource, old, object));
      for (const { field, message } of obstacles) ctx.deny(field, message);
      if (obstacles.length > 0) return ctx.verdict();
    }
    return await review(environment, stage, { ...request, object, old });
  } catch (error) {
    ctx.deny('spec', messageOf(error));
    return ctx.verdict();
  }
}
