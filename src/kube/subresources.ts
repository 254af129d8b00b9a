// Requests that are no reads or writes of a whole object.
import type { EvictResult, LogsOptions } from '../model/controller/calls.ts';
import { Pod } from '../model/resource/builtin.ts';
import { hasStatus, ifAbsent, ReconcileError } from '../model/resource/errors.ts';
import { parseJson, toJson } from '../model/resource/json.ts';
import { type Kind, refOf } from '../model/resource/kind.ts';
import type { KubeObject, ObjectName } from '../model/resource/object.ts';
import type { DeleteRequest, KubeClient } from './client.ts';
import { DISRUPTION_BUDGET } from './refusal.ts';

/** The API server leaves out a count of 0 from `spec`. */
export type StoredScale = KubeObject<{
  spec?: { replicas?: number };
  status?: { replicas: number; selector?: string };
}>;

export const MAX_OUTPUT_BYTES: number = 1024 * 1024;
/** For requests that are passed on to a kubelet, which refuses one that accepts only JSON. */
export const ANY_REPLY: Record<string, string> = { accept: 'application/json, */*' };
const JSON_BODY = { 'content-type': 'application/json' };

export async function evict(kube: KubeClient, pod: ObjectName, deleteOptions: DeleteRequest): Promise<EvictResult> {
  try {
    await kube.send(Pod, pod, {
      verb: 'evict',
      method: 'POST',
      subresource: 'eviction',
      headers: JSON_BODY,
      body: toJson({ apiVersion: 'policy/v1', kind: 'Eviction', metadata: pod, deleteOptions }),
      // A budget refuses with the same code as throttling, which is waited out.
      isFinal: ({ text }) => text.includes(`"${DISRUPTION_BUDGET}"`),
    });
    return 'evicted';
  } catch (error) {
    if (hasStatus(error, 429) && error.reason === DISRUPTION_BUDGET) return 'blocked';
    // Only the message tells a namesake from a conflict over the budget's own status.
    if (hasStatus(error, 409) && error.message.includes('UID')) return 'absent';
    return ifAbsent(error) ?? 'absent';
  }
}

export async function readLog(
  kube: KubeClient,
  pod: ObjectName,
  { container, previous, tailLines, sinceSeconds, maxBytes = MAX_OUTPUT_BYTES }: LogsOptions,
): Promise<string | undefined> {
  // One byte more shows whether the log was cut.
  const query = { container, previous, tailLines: tailLines?.toString(), sinceSeconds, limitBytes: maxBytes + 1 };
  const reply = await kube
    .send(Pod, pod, { verb: 'read the log of', method: 'GET', subresource: 'log', headers: ANY_REPLY, query })
    .catch(ifAbsent);
  if (reply && Buffer.byteLength(reply.text) > maxBytes) throw tooMuchOutput(pod, maxBytes);
  return reply?.text;
}

export function tooMuchOutput(pod: ObjectName, maxBytes: number): ReconcileError {
  const object = refOf(Pod, pod);
  const message = `The output of ${object} is more than ${maxBytes} bytes. Ask for less of it, or raise maxBytes`;
  return new ReconcileError({ reason: 'ResponseTooLarge', message, object });
}

/** Without `patch`, it only reads. */
export async function sendScale(
  kube: KubeClient,
  kind: Kind,
  name: ObjectName,
  patch?: object,
): Promise<StoredScale | undefined> {
  const call = patch
    ? ({ method: 'PATCH', headers: { 'content-type': 'application/merge-patch+json' }, body: toJson(patch) } as const)
    : ({ method: 'GET' } as const);
  const reply = await kube.send(kind, name, { ...call, verb: 'scale', subresource: 'scale' }).catch(ifAbsent);
  return reply && (parseJson(reply.text) as StoredScale);
}

/** A POST whose body is whole, with its `apiVersion` and `kind`. Unknown fields are refused. */
export async function post(
  kube: KubeClient,
  kind: Kind,
  where: Partial<ObjectName> & { subresource?: string | undefined },
  body: object,
): Promise<KubeObject> {
  const call = { verb: 'create', method: 'POST', headers: JSON_BODY, body: toJson(body) } as const;
  const reply = await kube.with({ strict: true }).send(kind, where, { ...call, subresource: where.subresource });
  return parseJson(reply.text) as KubeObject;
}
