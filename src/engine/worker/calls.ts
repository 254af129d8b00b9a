import { exec, execFailed } from '../../kube/exec.ts';
import { evict, post, readLog, sendScale } from '../../kube/subresources.ts';
import {
  type Call,
  type EvictOptions,
  type EvictResult,
  type ExecOptions,
  type ExecResult,
  type LogsOptions,
  nameOfCall,
  routeOf,
  type Scale,
  scaleOf,
} from '../../model/controller/calls.ts';
import type { Context, Target } from '../../model/controller/context.ts';
import { Pod } from '../../model/resource/builtin.ts';
import { ReconcileError } from '../../model/resource/errors.ts';
import { type Kind, refOf } from '../../model/resource/kind.ts';
import type { KubeObject, Metadata, ObjectName } from '../../model/resource/object.ts';
import { invalidOptions } from './apply-options.ts';
import type { Deletion } from './deletion.ts';
import type { Reads } from './reads/reads.ts';
import { retryOnConflict, type RunScope } from './run-scope.ts';

export interface CallsParts {
  reads: Reads;
  deletion: Deletion;
  effect: Context['effect'];
}

type Answer = { spec?: { token?: string }; status?: { token?: string } };

/** The requests of a run that its controller lists in `calls`. */
export class Calls {
  readonly #scope: RunScope;
  readonly #parts: CallsParts;

  constructor(scope: RunScope, parts: CallsParts) {
    this.#scope = scope;
    this.#parts = parts;
  }

  async evict(target: Target | KubeObject, { gracePeriodSeconds }: EvictOptions = {}): Promise<EvictResult> {
    const { kube, writes } = this.#scope;
    const { reads, deletion } = this.#parts;
    const pod = await this.#pod('evict', target);
    const given = metadataOf(target);
    if (given?.deletionTimestamp && gracePeriodSeconds === undefined) return 'evicted';
    await deletion.refuse();
    const result = await evict(kube, pod, { preconditions: given && { uid: given.uid }, gracePeriodSeconds });
    if (result !== 'evicted') return result;
    const ref = refOf(Pod, pod);
    reads.latest.delete(ref);
    writes.push({ action: 'deleted', ref, intent: 'absent' });
    return result;
  }

  async exec(target: Target | KubeObject, command: readonly string[], options: ExecOptions = {}): Promise<ExecResult> {
    const { kube, masker } = this.#scope;
    const pod = await this.#pod('exec', target);
    const ref = refOf(Pod, pod);
    if (!Array.isArray(command) || command.length === 0 || command.some((word) => typeof word !== 'string'))
      throw invalidOptions(`Cannot exec in ${ref}: give the program and its arguments as a list of strings`, ref);
    const run = (): Promise<ExecResult> => exec(kube, pod, command, options);
    const result = await (options.readOnly ? run() : this.#parts.effect(`exec in ${ref}: ${command.join(' ')}`, run));
    const { stdout, stderr, exitCode } = result;
    masker.addSecret({ stringData: { stdout, stderr } });
    if (exitCode !== 0 && !options.allowFailure) throw execFailed(pod, command, `ended with exit code ${exitCode}`);
    return result;
  }

  async logs(target: Target | KubeObject, options: LogsOptions = {}): Promise<string | undefined> {
    return readLog(this.#scope.kube, await this.#pod('logs', target), options);
  }

  async scale(kind: Kind, target: Target, replicas?: number): Promise<Scale | undefined> {
    const { kube, observations, writes } = this.#scope;
    const { reads, deletion } = this.#parts;
    this.#require(scaleOf(kind));
    const name = await reads.locate(kind, target);
    const ref = refOf(kind, name);
    // NaN would be sent as null, which scales to nothing.
    if (replicas !== undefined && !(Number.isInteger(replicas) && replicas >= 0))
      throw invalidOptions(`Cannot scale ${ref} to ${replicas}: give a whole number that is not negative`, ref);
    // The API server answers for a CRD that cannot be scaled just as it does for an absent object.
    if ((await kube.resolve(kind))?.hasScale === false) {
      const message = `Cannot scale ${ref}: ${kind.kind} has no scale subresource`;
      throw new ReconcileError({ reason: 'KindNotServed', message, object: ref });
    }
    await reads.subscribeTo(kind, name);
    const scale = await retryOnConflict(async () => {
      const stored = await sendScale(kube, kind, name);
      observations.saw(ref, stored?.metadata.resourceVersion ?? null);
      if (!stored || replicas === undefined || replicas === (stored.spec?.replicas ?? 0)) return stored;
      await deletion.refuse();
      const { resourceVersion } = stored.metadata;
      const written = await sendScale(kube, kind, name, { metadata: { resourceVersion }, spec: { replicas } });
      if (!written) return undefined;
      reads.latest.delete(ref);
      // A change to the object itself is an edit like any other, and gets its run.
      if (kind.id !== this.#scope.controller.resource.id)
        observations.wrote(ref, resourceVersion, written.metadata.resourceVersion);
      writes.push({ action: 'changed', ref, intent: `${replicas} replicas` });
      return written;
    });
    return scale && { spec: { replicas: 0, ...scale.spec }, status: { replicas: 0, ...scale.status } };
  }

  async ask(kind: Kind, question: { metadata?: Partial<ObjectName> }): Promise<unknown> {
    const { kube, masker } = this.#scope;
    this.#require(kind);
    const { kind: addressee, subresource } = routeOf(kind);
    const served = await kube.require(addressee);
    // A Binding cannot be read back either, but it changes its pod.
    if (!subresource && (served.isCreateOnly !== true || kind.id === 'Binding'))
      throw invalidOptions(`Cannot ask for a ${kind.kind}, as that would store something. Use apply or create`);
    const { name, namespace } = await this.#parts.reads.locate(addressee, { name: '', ...question.metadata });
    const where = subresource ? { name, namespace, subresource } : { namespace };
    const apiVersion = subresource ? kind.apiVersion : served.apiVersion;
    masker.add((question as Answer).spec?.token ?? '');
    const answer = await post(kube, addressee, where, { ...question, apiVersion, kind: kind.kind });
    masker.add((answer as Answer).status?.token ?? '');
    return answer;
  }

  #pod(call: Call, target: Target | KubeObject): Promise<ObjectName> {
    this.#require(call);
    return this.#parts.reads.locate(Pod, metadataOf(target) ?? (target as Target));
  }

  /** Node runs TypeScript without checking it, and an undeclared call would fail only once the controller is installed. */
  #require(call: Call): void {
    const { calls, anyKind } = this.#scope.controller;
    const name = nameOfCall(call);
    if (calls.some((declared) => nameOfCall(declared) === name) || (anyKind && typeof call !== 'string')) return;
    const message = `The controller uses ${name} without declaring it. Add it to "calls"`;
    throw new ReconcileError({ reason: 'UndeclaredKind', message, permanent: true });
  }
}

function metadataOf(target: Target | KubeObject): Metadata | undefined {
  return typeof target === 'object' && 'metadata' in target ? target.metadata : undefined;
}
