import type { z } from 'zod';
import { reviewedLabels } from '../../model/controller/admission.ts';
import { fieldPath, ReconcileError } from '../../model/resource/errors.ts';
import { toJson } from '../../model/resource/json.ts';
import { lazyCopyOf } from '../../model/resource/lazy-copy.ts';
import { matchesLabels } from '../../model/resource/selector.ts';
import { fitted } from '../../model/resource/validate.ts';
import { changesOnlyFinalizers, sameBody } from './changes.ts';
import type { Stage } from './webhooks.ts';
import type { CallEnvironment } from '../gateway/handler-call.ts';
import { ReviewContext, type AdmissionDecision } from './context.ts';
import { patchTo } from './draft.ts';
import type { AdmissionRequest } from './request.ts';

/** The rest is for the reply to arrive, as an API server that gives up may let the request through. */
const SHARE_OF_TIMEOUT = 0.9;

/** Calls one stage's hook. Never rejects: whatever goes wrong is a denial. */
export async function review(
  environment: CallEnvironment,
  stage: Stage,
  request: AdmissionRequest,
): Promise<AdmissionDecision> {
  const { object, old, operation } = request;
  const ctx = new ReviewContext(environment, request);
  try {
    if (operation === 'UPDATE' && old && changesOnlyFinalizers(object, old)) return { allowed: true };
    const deadlineMs = Math.round(environment.controller.admission.timeoutMs * SHARE_OF_TIMEOUT);
    if (request.body) return await ctx.within(deadlineMs, () => validateRequest(environment, request, ctx));
    return await (stage === 'mutate' ? mutate : validate)(environment, request, ctx, deadlineMs);
  } catch (error) {
    // The likeliest reason for a hook to trip is a field that is not what its type says, and that is the user's to fix.
    const misfit = error instanceof TypeError && !request.body && misfitOf(environment, request);
    if (misfit) return denialFor(misfit, ctx);
    const reason = error instanceof ReconcileError && error.reason === 'Timeout' ? 'Timeout' : 'InternalError';
    const message = ctx.failure(`The ${stage} hook`, error);
    return { allowed: false, status: { code: reason === 'Timeout' ? 504 : 500, reason, message } };
  }
}

async function mutate(
  { controller }: CallEnvironment,
  { object }: AdmissionRequest,
  ctx: ReviewContext,
  deadlineMs: number,
): Promise<AdmissionDecision> {
  const draft = lazyCopyOf(object);
  try {
    await ctx.within(deadlineMs, () => controller.mutate!(draft, ctx));
  } finally {
    ctx.saw(controller.resource, draft);
  }
  const verdict = ctx.verdict();
  const patch = verdict.allowed ? patchTo(draft, object) : [];
  if (patch.length === 0) return verdict;
  return { ...verdict, patchType: 'JSONPatch', patch: Buffer.from(toJson(patch)).toString('base64') };
}

async function validate(
  { controller }: CallEnvironment,
  { object, old, operation, subresource }: AdmissionRequest,
  ctx: ReviewContext,
  deadlineMs: number,
): Promise<AdmissionDecision> {
  const fit = fitted(controller.resource, object);
  // An object that was stored before its schema tightened can still be labelled, paused and deleted.
  if (fit.error && !(old && sameBody(object, old))) return denialFor(fit.error, ctx);
  // A resource of our own is reviewed for its schema's sake, whichever operations its hook has chosen.
  const isChosen = subresource !== undefined || controller.admission.operations.some((one) => one === operation);
  const hook = operation === 'DELETE' ? controller.validateDelete : isChosen && controller.validate;
  if (hook) await ctx.within(deadlineMs, () => hook(fit.object, ctx));
  return ctx.verdict();
}

/** A request such as an eviction does not carry the object that it is about, so that is read. */
async function validateRequest(
  { controller, kube }: CallEnvironment,
  { object: target }: AdmissionRequest,
  ctx: ReviewContext,
): Promise<AdmissionDecision> {
  const { resource } = controller;
  const stored = await kube.with({ guard: { signal: ctx.signal } }).get(resource, target.metadata);
  ctx.saw(resource, stored);
  // The API server itself refuses a request about an object that does not exist.
  if (stored && matchesLabels(reviewedLabels(controller), stored.metadata.labels))
    await controller.validate!(fitted(resource, stored).object, ctx);
  return ctx.verdict();
}

export function denialFor({ issues }: z.ZodError, ctx: ReviewContext): AdmissionDecision {
  for (const { path, message } of issues) ctx.deny(fieldPath(path), message);
  return ctx.verdict();
}

function misfitOf({ controller }: CallEnvironment, { object }: AdmissionRequest): z.ZodError | undefined {
  try {
    return fitted(controller.resource, object).error;
  } catch {
    // A refinement is what threw.
    return undefined;
  }
}
