// The type of each handler's `ctx`, worked out from a controller's relations, for helpers outside `defineController`.
import type { z } from 'zod';
import type { Kind } from '../resource/kind.ts';
import type { AdmissionContext } from './admission.ts';
import type { Call } from './calls.ts';
import type { Context, StatusContext } from './context.ts';
import type { Relations } from './controller.ts';
import type { EventContext } from './pushed-events.ts';

type KindList = 'owns' | 'edits' | 'reads' | 'peeks';

/** The kinds in one or more of the lists. A list that is left out has none. */
type KindsIn<R, List extends KindList> = List extends keyof R
  ? R[List] extends readonly (infer K extends Kind)[]
    ? K
    : never
  : never;

/** `Listed`, or every kind if the controller sets `anyKind`. */
type Allowed<R, Listed extends Kind> = R extends { anyKind: infer AnyKind }
  ? true extends AnyKind
    ? Kind
    : Listed
  : Listed;

type CallsOf<R> = R extends { calls: readonly (infer Listed extends Call)[] } ? Listed : never;

type SettingsOf<R> = R extends { settings: infer Schema extends z.ZodObject } ? z.output<Schema> : unknown;

type ServicesOf<R> = R extends { start: (ctx: never) => infer Services } ? Awaited<Services> : unknown;

/** The `ctx` of `reconcile` and `finalize`, as in `ContextOf<typeof relations>`. */
export type ContextOf<R extends Relations> = Context<
  R['resource'],
  Allowed<R, KindsIn<R, 'owns'>>,
  KindsIn<R, 'edits'>,
  KindsIn<R, 'reads' | 'peeks'>,
  SettingsOf<R>,
  ServicesOf<R>,
  CallsOf<R>
>;

/** The `ctx` of `report`. */
export type StatusContextOf<R extends Relations> = StatusContext<R['resource'], SettingsOf<R>>;

/** The `ctx` of `mutate`, `validate` and `validateDelete`. */
export type AdmissionContextOf<R extends Relations> = AdmissionContext<
  R['resource'],
  Allowed<R, KindsIn<R, KindList>>,
  SettingsOf<R>
>;

/** The `ctx` of the functions in `events`. */
export type EventContextOf<R extends Relations> = EventContext<
  Allowed<R, R['resource'] | KindsIn<R, KindList>>,
  SettingsOf<R>
>;
