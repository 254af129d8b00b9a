import type { Logger } from 'pino';
import { z } from 'zod';
import type { Duration } from '../resource/duration.ts';
import { messageOf } from '../resource/errors.ts';
import type { BodyOf, Kind, ObjectOf } from '../resource/kind.ts';
import type { Metadata } from '../resource/object.ts';
import { type Labels, type Requirement, requirementsOf } from '../resource/selector.ts';
import type { Context, Reader } from './context.ts';

/** A loose object takes any key too, but its named fields can be missing. */
type IsMap<Value> = string extends keyof Value ? (unknown extends Value[string & keyof Value] ? false : true) : false;

type Sparse<Value> = Value extends readonly (infer Item)[]
  ? Sparse<Item>[]
  : Value extends object
    ? IsMap<Value> extends true
      ? { [Field in keyof Value]: Sparse<Value[Field]> }
      : { [Field in keyof Value]?: Sparse<Value[Field]> }
    : Value;

/** An object on its way in. No schema has checked it yet, so any field may be missing, its name too. */
export type Draft<K extends Kind> = {
  apiVersion: string;
  kind: string;
  metadata: Partial<Metadata> & { generateName?: string };
} & Sparse<BodyOf<K>>;

export interface UserInfo {
  username: string;
  uid?: string;
  groups?: string[];
  extra?: Record<string, string[]>;
}

/** What a hook can do. Reads are live, default to the object's namespace, and subscribe to nothing. */
export interface AdmissionContext<Primary extends Kind = Kind, Read extends Kind = Kind, Settings = unknown>
  extends Reader<Primary | Read>, Pick<Context, 'mask' | 'unmask' | 'now'> {
  /** `CONNECT` is only for subresources such as `exec`. */
  readonly operation: 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';
  /** One of `admission.subresources`, if the request is for that. */
  readonly subresource: string | undefined;
  /** What was sent to a subresource that takes something other than the object, such as a Scale or an Eviction. */
  readonly body: Record<string, unknown> | undefined;
  /** The stored object, except on create and with a `body`. One that does not fit the schema comes as it is. */
  readonly old: ObjectOf<Primary> | undefined;
  readonly user: UserInfo;
  /** Nothing will be stored. The verdict should be the same, and nothing outside may be changed either way. */
  readonly dryRun: boolean;
  readonly settings: Settings;
  readonly log: Logger;
  /** Aborted at the deadline. */
  readonly signal: AbortSignal;

  /** Denies the request as Invalid (422). The hook goes on, so that the user learns of every bad field at once. */
  deny(this: void, field: string, message: string): void;
  /** Denies the request as Forbidden (403), which wins over `deny`. The hook goes on. */
  forbid(this: void, message: string): void;
  /** Shown by kubectl, whatever the verdict. */
  warn(this: void, message: string): void;
}

export interface AdmissionOptions {
  /** What the API server does when no gateway answers. Default: `Fail`. */
  failurePolicy?: 'Fail' | 'Ignore';
  /** How long the API server waits, from 1 to 30 seconds. A hook gets nine tenths of it. Default: 10 seconds. */
  timeout?: Duration;
  /** Only objects that have or had these labels are reviewed. */
  labels?: Labels;
  /** Only objects in namespaces that have these labels are reviewed. */
  namespaceLabels?: Labels;
  /** The operations on the object itself that `mutate` and `validate` are called for. Default: both. */
  operations?: readonly ('CREATE' | 'UPDATE')[];
  /** They are also called for requests to these, such as `status`, `scale`, `eviction` or `exec`. */
  subresources?: readonly string[];
}

/** `AdmissionOptions`, checked and with their defaults. */
export interface AdmissionRules extends Required<
  Pick<AdmissionOptions, 'failurePolicy' | 'operations' | 'subresources'>
> {
  timeoutMs: number;
  labels: readonly Requirement[];
  namespaceLabels: readonly Requirement[];
}

const labelsSchema = z
  .custom<Labels>()
  .default({})
  .transform((labels, { issues }) => {
    try {
      return requirementsOf(labels);
    } catch (error) {
      issues.push({ code: 'custom', message: messageOf(error), input: labels });
      return z.NEVER;
    }
  });

/** @internal */
export const admissionSchema = z
  .strictObject({
    failurePolicy: z.enum(['Fail', 'Ignore']).default('Fail'),
    timeout: z.custom<Duration>().default('10s'),
    labels: labelsSchema,
    namespaceLabels: labelsSchema,
    operations: z
      .array(z.enum(['CREATE', 'UPDATE'], 'use CREATE or UPDATE. Deletes go to validateDelete'))
      .default(['CREATE', 'UPDATE']),
    subresources: z.array(z.string().regex(/^[a-z]+$/, 'name one subresource, such as "status"')).default([]),
  })
  .refine(({ operations, subresources }) => operations.length + subresources.length > 0, {
    error: 'choose at least one operation or subresource',
  })
  .prefault({});

/** The others, such as `status`, `resize` and `ephemeralcontainers`, are sent the whole object. */
const OWN_BODY = new Set(['attach', 'binding', 'eviction', 'exec', 'portforward', 'proxy', 'scale', 'token']);

export function hasOwnBody(subresource: string): boolean {
  return OWN_BODY.has(subresource);
}

/** A webhook cannot select by field, so only the labels of the resource's selector count. */
export function reviewedLabels({ resource, admission }: { resource: Kind; admission: AdmissionRules }): Requirement[] {
  return [...(resource.selector?.requirements ?? []), ...admission.labels];
}

/** Admission hooks. Gateways call them, when webhooks are on. A hook that throws denies the request. */
export interface Hooks<Primary extends Kind, Ctx> {
  /** Edits the object in place, on create and update, before any schema sees it. What it returns is ignored. */
  mutate?(this: void, object: Draft<Primary>, ctx: Ctx): unknown;
  /** Judges a create or update that has passed the schema. It speaks through `ctx.deny` and `ctx.forbid`. */
  validate?(this: void, object: ObjectOf<Primary>, ctx: Ctx): void | Promise<void>;
  /** Judges a delete. Without it, deletes are not reviewed. */
  validateDelete?(this: void, object: ObjectOf<Primary>, ctx: Ctx): void | Promise<void>;
  admission?: AdmissionOptions;
}
