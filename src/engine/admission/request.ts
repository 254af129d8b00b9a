import { z } from 'zod';
import { hasOwnBody, type UserInfo } from '../../model/controller/admission.ts';
import { describeIssues } from '../../model/resource/errors.ts';
import { isRecord, type KubeObject } from '../../model/resource/object.ts';
import type { Operation, Webhook } from './webhooks.ts';

export interface AdmissionRequest {
  uid: string;
  operation: Operation;
  namespace?: string | undefined;
  userInfo: UserInfo;
  dryRun: boolean;
  /** On delete, the stored object. */
  object: KubeObject;
  old: KubeObject | undefined;
  subresource?: string | undefined;
  /** What was sent to a subresource that has a body of its own. `object` has only a name until it has been read. */
  body?: Record<string, unknown> | undefined;
}

// Objects pass through whole: copying them would cost time, and lose keys such as `__proto__`.
const object = z.custom<KubeObject & Record<string, unknown>>(isRecord, 'expected an object').nullish();

const reviewSchema = z.object({
  apiVersion: z.literal('admission.k8s.io/v1'),
  kind: z.literal('AdmissionReview'),
  request: z.object({
    uid: z.string().min(1).max(256),
    kind: z.object({ group: z.string().default(''), kind: z.string() }),
    subResource: z.string().optional(),
    operation: z.enum(['CREATE', 'UPDATE', 'DELETE', 'CONNECT']),
    name: z.string().default(''),
    namespace: z.string().optional(),
    userInfo: z.looseObject({ username: z.string().default('') }).prefault({}),
    dryRun: z.boolean().default(false),
    object,
    oldObject: object,
  }),
});

/** The request in an AdmissionReview, or why the API server would not have sent this webhook that body. */
export function requestIn(
  body: unknown,
  { controller: { resource }, operations, subresources }: Webhook,
  namespaces: readonly string[] | undefined,
): AdmissionRequest | string {
  const parsed = reviewSchema.safeParse(body);
  if (!parsed.success) return `This is not an AdmissionReview. ${describeIssues(parsed.error)}`;
  const { uid, kind, operation, name, userInfo, dryRun, object, oldObject } = parsed.data.request;
  const subresource = parsed.data.request.subResource || undefined;
  const isOwnBody = subresource !== undefined && hasOwnBody(subresource);
  const isOurKind = kind.group === resource.group && kind.kind === resource.kind;
  const isReviewed = subresource ? subresources.includes(subresource) : operations.includes(operation);
  if (!isReviewed || !(isOurKind || isOwnBody)) {
    return `This path reviews only ${[...operations, ...subresources].join(', ')} of ${resource.id}`;
  }
  // For a Namespace, the request's namespace is its own name.
  const namespace = resource.scope === 'Namespaced' ? parsed.data.request.namespace : undefined;
  if (namespace && namespaces && !namespaces.includes(namespace)) return 'This install does not serve that namespace';
  const request = { uid, operation, namespace, userInfo, dryRun, subresource };
  if (isOwnBody) {
    const target = { metadata: { name, namespace } } as KubeObject;
    return { ...request, object: target, old: undefined, body: object ?? {} };
  }

  if ([object, oldObject].some((one) => one && !isRecord(one.metadata)))
    return 'This is not an AdmissionReview. Its objects must have metadata';
  const subject = operation === 'DELETE' ? oldObject : object;
  const old = operation === 'CREATE' ? undefined : oldObject;
  if (!subject || (operation === 'UPDATE' && !old)) {
    return `The review of this ${operation} lacks its ${subject || operation === 'DELETE' ? 'oldObject' : 'object'}`;
  }
  return { ...request, object: subject, old: old ?? undefined };
}
