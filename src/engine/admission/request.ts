import { z } from 'zod';
import type { UserInfo } from '../../model/controller/admission.ts';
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
}

// Objects pass through whole: copying them would cost time, and lose keys such as `__proto__`.
const object = z
  .custom<KubeObject>((value) => isRecord(value) && isRecord(value.metadata), 'expected an object with metadata')
  .nullish();

const reviewSchema = z.object({
  apiVersion: z.literal('admission.k8s.io/v1'),
  kind: z.literal('AdmissionReview'),
  request: z.object({
    uid: z.string().min(1).max(256),
    kind: z.object({ group: z.string().default(''), kind: z.string() }),
    operation: z.enum(['CREATE', 'UPDATE', 'DELETE']),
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
  { controller: { resource }, operations }: Webhook,
  namespaces: readonly string[] | undefined,
): AdmissionRequest | string {
  const parsed = reviewSchema.safeParse(body);
  if (!parsed.success) return `This is not an AdmissionReview. ${describeIssues(parsed.error)}`;
  const { uid, kind, operation, userInfo, dryRun, object, oldObject } = parsed.data.request;
  if (kind.group !== resource.group || kind.kind !== resource.kind || !operations.includes(operation)) {
    return `This path reviews only ${operations.join(', ')} of ${resource.id}`;
  }
  const subject = operation === 'DELETE' ? oldObject : object;
  const old = operation === 'CREATE' ? undefined : oldObject;
  if (!subject || (operation === 'UPDATE' && !old)) {
    return `The review of this ${operation} lacks its ${subject || operation === 'DELETE' ? 'oldObject' : 'object'}`;
  }
  // For a Namespace, the request's namespace is its own name.
  const namespace = resource.scope === 'Namespaced' ? parsed.data.request.namespace : undefined;
  if (namespace && namespaces && !namespaces.includes(namespace)) return 'This install does not serve that namespace';
  return { uid, operation, namespace, userInfo, dryRun, object: subject, old: old ?? undefined };
}
