// Requests beyond reading and writing objects. A controller lists those that it makes in `calls`, which gives it the rights.
import type * as k8s from '@kubernetes/client-node';
import { Pod, ServiceAccount } from '../resource/builtin.ts';
import type { Duration } from '../resource/duration.ts';
import { type BodyOf, defineKind, type InputOf, type Kind } from '../resource/kind.ts';
import type { KubeObject, ObjectName } from '../resource/object.ts';
import type { Wire } from '../resource/wire.ts';
import type { Target } from './context.ts';
import { allow, type PolicyRule } from './permissions.ts';

/** By the name of its method of `ctx`, the subresource that each call on a pod uses, and the verbs that it needs there. */
export const POD_CALLS = {
  evict: ['eviction', ['create']],
  // A WebSocket opens with a GET, and newer API servers ask for `create` as well.
  exec: ['exec', ['get', 'create']],
  logs: ['log', ['get']],
} as const;

export interface ScaleOf<K extends Kind = Kind> {
  readonly scaleOf: K;
}

/** An entry of `calls`. A kind stands for `ctx.ask`. */
export type Call = keyof typeof POD_CALLS | ScaleOf | Kind;

/** In `calls`: allows `ctx.scale` on this kind. */
export function scaleOf<K extends Kind>(kind: K): ScaleOf<K> {
  return { scaleOf: kind };
}

/** For `ctx.ask`. Its `metadata` names the ServiceAccount that the token is for. */
export const TokenRequest: Kind<
  'TokenRequest',
  Pick<Wire<k8s.AuthenticationV1TokenRequest>, 'spec' | 'status'>,
  { spec?: Partial<Wire<k8s.V1TokenRequestSpec>> }
> = defineKind({ apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest' }) as never;

/** The kind to which a call is sent, and the subresource. */
export function routeOf(call: Call): { kind: Kind; subresource?: string; verbs: readonly string[] } {
  if (typeof call === 'string') return { kind: Pod, subresource: POD_CALLS[call][0], verbs: POD_CALLS[call][1] };
  if ('scaleOf' in call) return { kind: call.scaleOf, subresource: 'scale', verbs: ['get', 'patch'] };
  if (call.id === TokenRequest.id) return { kind: ServiceAccount, subresource: 'token', verbs: ['create'] };
  return { kind: call, verbs: ['create'] };
}

export function ruleFor(call: Call): PolicyRule {
  const { kind, subresource, verbs } = routeOf(call);
  return allow(kind.group, [subresource ? `${kind.plural}/${subresource}` : kind.plural], [...verbs]);
}

/** The call as an author writes it in `calls`. */
export function nameOfCall(call: Call): string {
  if (typeof call === 'string') return `'${call}'`;
  return 'scaleOf' in call ? `scaleOf(${call.scaleOf.kind})` : call.kind;
}

export function isCall(value: unknown): value is Call {
  if (typeof value === 'string') return Object.hasOwn(POD_CALLS, value);
  const call = value as Partial<ScaleOf & Kind> | undefined;
  return typeof (call?.scaleOf ?? call)?.id === 'string';
}

export interface EvictOptions {
  /** Default: the pod's own. */
  gracePeriodSeconds?: number;
}

/** `blocked`: a disruption budget does not allow it now. */
export type EvictResult = 'evicted' | 'blocked' | 'absent';

export interface OutputOptions {
  /** Needed if the pod has several. */
  container?: string;
  /** More output than this fails with reason `ResponseTooLarge`. Default: 1 MiB. */
  maxBytes?: number;
}

export interface LogsOptions extends OutputOptions {
  tailLines?: number;
  sinceSeconds?: number;
  /** The log of the container's previous start, as after a crash. */
  previous?: boolean;
}

export interface ExecOptions extends OutputOptions {
  /** The place for secrets, as the command itself reaches the API server's audit log. */
  stdin?: string | Uint8Array;
  /** An exit code other than 0 is returned. By default it fails with reason `ExecFailed`. */
  allowFailure?: boolean;
  /** The command changes nothing, so `evenkeel plan` runs it. */
  readOnly?: boolean;
  /** A command that takes longer fails with reason `ExecFailed`, though it may go on. Default: only the run's timeout. */
  timeout?: Duration;
}

export interface ExecResult {
  stdout: string;
  stderr: string;
  exitCode: number;
}

export interface Scale {
  spec: { replicas: number };
  /** `selector` is the label selector of its pods, as text. */
  status: { replicas: number; selector?: string };
}

/** `Argument` if the call is declared, and otherwise a sentence for the compiler to quote in its error. */
type Needs<Wanted, Declared, Name extends string, Argument> = [Wanted] extends [Declared]
  ? Argument
  : NoInfer<`Add ${Name} to 'calls' in defineController`>;

export type Question<K extends Kind> = { metadata?: Partial<ObjectName> } & Omit<InputOf<K>, 'status'>;

/** The methods of `ctx` that `calls` allows. */
export interface Caller<Calls extends Call = never> {
  /** Deletes a pod if its disruption budget allows that, and does not wait. Given an object, it spares a later namesake. */
  evict(
    this: void,
    pod: Needs<'evict', Calls, "'evict'", Target | KubeObject>,
    options?: EvictOptions,
  ): Promise<EvictResult>;
  /** Runs a program in a container, with no shell. Its output is masked as the values of a Secret are. */
  exec(
    this: void,
    pod: Needs<'exec', Calls, "'exec'", Target | KubeObject>,
    command: readonly string[],
    options?: ExecOptions,
  ): Promise<ExecResult>;
  /** A container's log so far, or `undefined` if there is no such pod. */
  logs(
    this: void,
    pod: Needs<'logs', Calls, "'logs'", Target | KubeObject>,
    options?: LogsOptions,
  ): Promise<string | undefined>;
  /** Reads an object's scale, and sets `replicas` if they are given and differ. `undefined` if there is no such object. */
  scale<K extends Kind>(
    this: void,
    kind: Needs<ScaleOf<K>, Calls, `scaleOf(${K['kind']})`, K>,
    target: Target,
    replicas?: number,
  ): Promise<Scale | undefined>;
  /** Sends a request that stores nothing, such as a SubjectAccessReview, and gives the answer. Tokens are masked. */
  ask<K extends Kind>(
    this: void,
    kind: Needs<K, Calls, K['kind'], K>,
    question: Question<K>,
  ): Promise<BodyOf<K> & Required<Pick<BodyOf<K>, keyof BodyOf<K> & 'status'>>>;
}
