import { z } from 'zod';
import type { ConditionClock } from '../resource/conditions.ts';
import { type Duration, toMilliseconds } from '../resource/duration.ts';
import { describeIssues, ReconcileError, SetupError } from '../resource/errors.ts';
import type { Kind, ObjectOf } from '../resource/kind.ts';
import type { KubeObject } from '../resource/object.ts';
import { type AdmissionContext, type AdmissionRules, admissionSchema, hasOwnBody, type Hooks } from './admission.ts';
import { type Call, isCall } from './calls.ts';
import type { Context, StatusContext } from './context.ts';
import type { Source, SourceContext, StartContext } from './life.ts';
import type { Outcome, Result } from './outcome.ts';
import type { PolicyRule } from './permissions.ts';
import type { EventContext, EventMappers } from './pushed-events.ts';

/** An object that has not been through its schema: any field of its body may be missing or of another type. */
export type Unvalidated<K extends Kind> = KubeObject<{
  [Field in Exclude<keyof ObjectOf<K>, keyof KubeObject>]?: unknown;
}>;

/**
 * Use the long form for a name that running operators have too, such as kubebuilder's `manager`. Only what is `within`
 * that top-level field is taken, and only at the first apply, so their finalizers and later writes stay theirs.
 */
export type ReplacedManager = string | { manager: string; within: string };

type Handled = Result | void | Promise<Result | void>;

/** What a controller works on. Types, watches and RBAC all come from here. */
export interface Relations<
  Primary extends Kind = Kind,
  Owned extends Kind = Kind,
  Edited extends Kind = Kind,
  Read extends Kind = Kind,
  Peeked extends Kind = Kind,
  Schema extends z.ZodObject = z.ZodObject,
  AnyKind extends boolean = boolean,
  Services = unknown,
  Calls extends Call = Call,
> {
  /** The kind that is reconciled. */
  resource: Primary;
  /** Names the queue, the field manager and the metrics. Default: the kind in lower case. */
  name?: string;
  /** Kinds that it creates, changes and deletes. A change to one of its own wakes the owner. */
  owns?: readonly Owned[];
  /** Kinds that it changes with `ctx.update`, and reads. */
  edits?: readonly Edited[];
  /** Kinds that it reads. A change to what a run read wakes that object. */
  reads?: readonly Read[];
  /** Kinds that it reads without subscribing. They are not watched. */
  peeks?: readonly Peeked[];
  /** Its other requests: `'evict'`, `'exec'`, `'logs'`, `scaleOf(kind)`, and the kinds that it gives to `ctx.ask`. */
  calls?: readonly Calls[];
  /** Allows kinds that are known only at run time. Those not listed above are not watched, so their drift wakes nobody. */
  anyKind?: AnyKind;
  /** Rights that the worker needs beyond what the lists above imply, such as those it grants to others. */
  permissions?: readonly PolicyRule[];
  /** A zod object over environment variables, checked at start. */
  settings?: Schema;
  /** Values that `evenkeel manifests` gives those variables. Unlike a schema's defaults, they apply nowhere else. */
  installSettings?: Readonly<Record<string, string>>;
  /** Opens what handlers share, in each worker, before its first run. They get the result as `ctx.services`. */
  start?(
    ctx: NoInfer<
      StartContext<AnyKind extends true ? Kind : Primary | Owned | Edited | Read | Peeked, z.output<Schema>>
    >,
  ): Services | Promise<Services>;
}

export interface Behaviour<Primary extends Kind, Ctx, Settings> {
  /** Makes the world match the object. It may run at any time, any number of times. */
  reconcile?(object: ObjectOf<Primary>, ctx: Ctx): Handled;
  /** Cleans up before the object goes. The finalizer is held until this ends as done. */
  finalize?(object: Unvalidated<Primary>, ctx: Ctx): Handled;
  /** Default: `evenkeel.dev/NAME`. */
  finalizer?: string;
  /** Only objects that pass get the finalizer. The others lose it, and `finalize` is not called for them. */
  finalizeIf?(object: Unvalidated<Primary>): boolean;
  /** Also calls `finalize` for an object that leaves the selection of `resource`. By default it only loses the finalizer. */
  finalizeOnLeave?: boolean;
  /** Lets `finalize` call `ctx.cascade()`. Each object with the finalizer gets one small dependent for that. */
  tracksCascade?: boolean;
  /**
   * Turns the end of each run, failures included, into status. The default, `reportReady`, is used for resources
   * from `defineResource`. The status of somebody else's kind is left alone unless this is given. Return `false` for
   * an object whose status somebody else writes, and `observedGeneration` is left alone too.
   */
  report?(
    this: void,
    outcome: Outcome,
    ctx: StatusContext<Primary, Settings>,
    object: Unvalidated<Primary>,
  ): void | false;
  conditions?: ConditionClock;
  /** Field managers of an operator that this controller replaces. Their fields on what it applies become its own. */
  replaces?: readonly ReplacedManager[];
  /** Run each object again this long after its last run ends. */
  every?: Duration;
  /** Aborts a run through `ctx.signal`. Default: 5 minutes. */
  timeout?: Duration;
  /** Runs at a time in each worker. Default: 128. */
  concurrency?: number;
  /** Starts per period, shared by all workers. */
  rateLimit?: { max: number; per: Duration };
}

/** A checked controller definition, with its defaults filled in. */
export interface Controller
  extends
    Omit<Relations, 'start'>,
    Behaviour<Kind, Context, unknown>,
    Omit<Hooks<Kind, AdmissionContext>, 'admission'> {
  readonly admission: AdmissionRules;
  readonly events?: EventMappers<EventContext>;
  start?(this: void, ctx: StartContext): unknown;
  readonly source?: Source<SourceContext>;
  readonly name: string;
  readonly owns: readonly Kind[];
  readonly edits: readonly Kind[];
  readonly reads: readonly Kind[];
  readonly peeks: readonly Kind[];
  readonly calls: readonly Call[];
  readonly finalizer: string;
  readonly concurrency: number;
  readonly everyMs: number | undefined;
  readonly timeoutMs: number;
}

const defined = new WeakSet<object>();

const kind = z.custom<Kind>(
  (value) => typeof (value as Partial<Kind> | undefined)?.id === 'string',
  'expected a kind from defineResource or defineKind',
);
const kinds = z.array(kind).default([]);
const handler = z.custom((value) => typeof value === 'function', 'expected a function').optional();
const duration = z.custom<Duration>();

const definitionSchema = z.strictObject({
  resource: kind,
  name: z
    .string()
    .regex(/^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$/, 'use lower-case letters, digits and dashes')
    .optional(),
  owns: kinds,
  edits: kinds,
  reads: kinds,
  peeks: kinds,
  calls: z.array(z.custom<Call>(isCall, "expected 'evict', 'exec', 'logs', scaleOf(kind) or a kind")).default([]),
  anyKind: z.boolean().optional(),
  permissions: z.array(z.looseObject({ verbs: z.array(z.string()) })).optional(),
  settings: z.instanceof(z.ZodObject, { error: 'expected z.object({ ... })' }).optional(),
  installSettings: z.record(z.string(), z.string()).optional(),
  start: handler,
  source: handler,
  reconcile: handler,
  finalize: handler,
  finalizer: z
    .string()
    .regex(/^[\w.-]+(\/[\w.-]+)?$/, 'write it as example.com/cleanup')
    .optional(),
  finalizeIf: handler,
  finalizeOnLeave: z.boolean().optional(),
  tracksCascade: z.boolean().optional(),
  mutate: handler,
  validate: handler,
  validateDelete: handler,
  admission: admissionSchema,
  events: z.record(z.string(), handler.unwrap()).optional(),
  report: handler,
  conditions: z
    .strictObject({ transitionOn: z.array(z.string()), heartbeat: z.boolean() })
    .partial()
    .optional(),
  replaces: z.array(z.union([z.string(), z.strictObject({ manager: z.string(), within: z.string() })])).optional(),
  every: duration.optional(),
  timeout: duration.default('5m'),
  // Handlers mostly wait. The API server is shielded by the client's connection limit, not by this.
  concurrency: z.int().positive().default(128),
  rateLimit: z.strictObject({ max: z.int().positive(), per: duration }).optional(),
});

export function defineController<
  Primary extends Kind,
  Owned extends Kind = never,
  Edited extends Kind = never,
  Read extends Kind = never,
  Peeked extends Kind = never,
  Schema extends z.ZodObject = z.ZodObject<Record<never, never>>,
  AnyKind extends boolean = false,
  Services = unknown,
  Calls extends Call = never,
>(
  definition: Relations<Primary, Owned, Edited, Read, Peeked, Schema, AnyKind, Services, Calls> &
    // One NoInfer around all of this would keep the result of `start` from reaching the handlers' types.
    Behaviour<
      NoInfer<Primary>,
      NoInfer<
        Context<Primary, AnyKind extends true ? Kind : Owned, Edited, Read | Peeked, z.output<Schema>, Services, Calls>
      >,
      NoInfer<z.output<Schema>>
    > &
    Hooks<
      NoInfer<Primary>,
      NoInfer<AdmissionContext<Primary, AnyKind extends true ? Kind : Owned | Edited | Read | Peeked, z.output<Schema>>>
    > & {
      /** Runs in each worker, and wakes the objects whose names it yields. */
      source?: Source<
        NoInfer<
          SourceContext<
            AnyKind extends true ? Kind : Primary | Owned | Edited | Read | Peeked,
            z.output<Schema>,
            Services
          >
        >
      >;
      /** Maps CloudEvents that are sent to `POST /events` to the objects that they concern. */
      events?: EventMappers<
        NoInfer<EventContext<AnyKind extends true ? Kind : Primary | Owned | Edited | Read | Peeked, z.output<Schema>>>
      >;
    },
): Controller {
  const label = `Controller ${definition?.name ?? definition?.resource?.kind ?? 'definition'}`;
  const parsed = definitionSchema.safeParse(definition);
  if (!parsed.success) throw new SetupError(`${label}: ${describeIssues(parsed.error)}.`);

  const checked = parsed.data;
  if (!isQueued(checked) && !checked.mutate && !checked.validate && !checked.validateDelete) {
    throw new SetupError(`${label} does nothing. Give it a reconcile, finalize, mutate or validate function.`);
  }
  if (checked.events && !isQueued(checked)) throw new SetupError(`${label} maps events, but has no reconcile to run.`);
  if ((checked.start ?? checked.source) && !isQueued(checked))
    throw new SetupError(`${label} has no reconcile, so no worker would call its start or source.`);
  if (checked.finalizeOnLeave && !(checked.finalize && checked.resource.selector))
    throw new SetupError(
      `${label}: finalizeOnLeave needs a finalize function, and a resource that is wrapped in select.`,
    );
  const unheard = !checked.validate && checked.admission.subresources.find(hasOwnBody);
  if (unheard) throw new SetupError(`${label} has no validate function, and only validate can review ${unheard}.`);
  const stray = Object.keys(checked.installSettings ?? {}).find((variable) => !checked.settings?.shape[variable]);
  if (stray) throw new SetupError(`${label}: installSettings has ${stray}, which is not among its settings.`);
  const { timeout: hookTimeout, ...admission } = checked.admission;
  const hookTimeoutMs = toMilliseconds(hookTimeout, `${label}: admission.timeout`);
  if (hookTimeoutMs < 1000 || hookTimeoutMs > 30_000) {
    throw new SetupError(`${label}: admission.timeout must be from 1s to 30s, which is what the API server allows.`);
  }
  if (checked.rateLimit) toMilliseconds(checked.rateLimit.per, `${label}: rateLimit.per`);
  const name = checked.name ?? checked.resource.kind.toLowerCase();
  const timeoutMs = toMilliseconds(checked.timeout, `${label}: timeout`);
  // A longer timer would fire at once.
  if (timeoutMs === 0 || timeoutMs >= 2 ** 31) throw new SetupError(`${label}: timeout must be from 1ms to 24d.`);
  const controller = {
    ...checked,
    name,
    admission: { ...admission, timeoutMs: hookTimeoutMs },
    finalizer: checked.finalizer ?? `evenkeel.dev/${name}`,
    everyMs: checked.every === undefined ? undefined : toMilliseconds(checked.every, `${label}: every`),
    timeoutMs,
  } as Controller;
  defined.add(controller);
  return controller;
}

export function isController(value: unknown): value is Controller {
  return defined.has(value as object);
}

/** A controller with nothing but admission hooks has no queue, no watches and no runs. */
export function isQueued({ reconcile, finalize }: { reconcile?: unknown; finalize?: unknown }): boolean {
  return reconcile !== undefined || finalize !== undefined;
}

/** The kinds whose changes can wake this controller's objects, its own kind aside. */
export function watchedKinds({ resource, owns, edits, reads }: Controller): Kind[] {
  // Only time wakes a task.
  return resource.inMemory ? [] : [...owns, ...edits, ...reads];
}

/** Whether its objects may get a witness. Only a namespaced owner can have children that the garbage collector cannot reach. */
export function needsWitness({ tracksCascade, resource, owns, anyKind }: Controller): boolean {
  return tracksCascade === true || (resource.scope === 'Namespaced' && (owns.length > 0 || anyKind === true));
}

export function declaredKinds({ resource, owns, edits, reads, peeks }: Controller): Kind[] {
  return [resource, ...owns, ...edits, ...reads, ...peeks];
}

/** Node runs TypeScript without checking it, and an undeclared kind would silently go unwatched. */
export function requireDeclared({ anyKind }: Controller, kind: Kind, declared: readonly Kind[], list: string): Kind {
  if (anyKind || declared.some(({ id }) => id === kind.id)) return kind;
  const message = `The controller uses ${kind.kind} without declaring it. Add it to "${list}"`;
  throw new ReconcileError({ reason: 'UndeclaredKind', message, permanent: true });
}

/** A name is a queue, so two controllers cannot share one. */
export function distinctControllers(controllers: readonly Controller[]): Controller[] {
  const distinct = [...new Set(controllers)];
  const twin = distinct.find(({ name }, index) => distinct.findIndex((other) => other.name === name) !== index);
  if (twin) throw new SetupError(`Two controllers are called "${twin.name}". Give one of them another "name".`);
  return distinct;
}
