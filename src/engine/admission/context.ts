import type { AdmissionContext, UserInfo } from '../../model/controller/admission.ts';
import type { Kind } from '../../model/resource/kind.ts';
import type { KubeObject } from '../../model/resource/object.ts';
import { fitted } from '../../model/resource/validate.ts';
import type { Operation } from './webhooks.ts';
import { type CallEnvironment, HandlerCall } from '../gateway/handler-call.ts';
import type { AdmissionRequest } from './request.ts';

export interface AdmissionDecision {
  allowed: boolean;
  status?: { code: number; reason: string; message: string; details?: object };
  warnings?: string[] | undefined;
  patchType?: 'JSONPatch';
  patch?: string;
}

/** Nobody reads more, and an object can hold a hundred thousand bad items. */
const MAX_LISTED = 100;

/** The `ctx` of a hook, which collects what the hook has to say. */
export class ReviewContext extends HandlerCall implements AdmissionContext {
  readonly operation: Operation;
  readonly subresource: string | undefined;
  readonly body: Record<string, unknown> | undefined;
  readonly user: UserInfo;
  readonly dryRun: boolean;
  readonly #kind: Kind;
  readonly #request: AdmissionRequest;
  readonly #faults: { field: string; message: string }[] = [];
  readonly #refusals: string[] = [];
  readonly #warnings: string[] = [];
  #old: KubeObject | undefined;

  constructor(environment: CallEnvironment, request: AdmissionRequest) {
    super(environment, request.namespace);
    this.#kind = environment.controller.resource;
    this.#request = request;
    this.operation = request.operation;
    this.subresource = request.subresource;
    this.body = request.body;
    this.user = request.userInfo;
    this.dryRun = request.dryRun;
    this.saw(this.#kind, request.object);
    this.saw(this.#kind, request.old);
  }

  get old(): KubeObject | undefined {
    const { old } = this.#request;
    return (this.#old ??= old && fitted(this.#kind, old).object);
  }

  deny = (field: string, message: string): void => void this.#faults.push({ field, message });
  forbid = (message: string): void => void this.#refusals.push(message);
  warn = (message: string): void => void this.#warnings.push(message);

  verdict(): AdmissionDecision {
    const status = this.#forbidden() ?? this.#invalid();
    return { allowed: !status, status, warnings: this.#warnings.length > 0 ? this.#shown(this.#warnings) : undefined };
  }

  #shown(texts: string[]): string[] {
    return texts.slice(0, MAX_LISTED).map((text) => this.masked(text));
  }

  #forbidden(): AdmissionDecision['status'] {
    if (this.#refusals.length === 0) return undefined;
    return { code: 403, reason: 'Forbidden', message: this.#shown(this.#refusals).join('; ') };
  }

  /** In the API server's own form: kubectl prints `details`, a line for each cause, and other clients `message`. */
  #invalid(): AdmissionDecision['status'] {
    if (this.#faults.length === 0) return undefined;
    const { id, group, kind } = this.#kind;
    const name = this.#request.object.metadata.name ?? '';
    const causes = this.#faults.slice(0, MAX_LISTED).map(({ field, message }) => ({
      reason: 'FieldValueInvalid',
      field: this.masked(field),
      message: this.masked(message),
    }));
    const listed = causes.map(({ field, message }) => `${field}: ${message}`).join('; ');
    const message = `${id} ${JSON.stringify(name)} is invalid: ${listed}`;
    return { code: 422, reason: 'Invalid', message, details: { name, group, kind, causes } };
  }
}
