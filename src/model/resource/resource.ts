import { z } from 'zod';
import { type Condition, conditionSchema } from './conditions.ts';
import { SetupError } from './errors.ts';
import { defineKind, type Kind, type KindOptions } from './kind.ts';

export interface Column {
  name: string;
  jsonPath: string;
  type?: 'string' | 'integer' | 'number' | 'boolean' | 'date';
  /** Above 0, the column shows only with `-o wide`. */
  priority?: number;
}

/** Paths such as `.spec.replicas`. */
export interface ScaleOptions {
  /** The integer that `kubectl scale` and an autoscaler set. */
  specReplicasPath: string;
  /** The integer in which the handler reports how many replicas there are. */
  statusReplicasPath: string;
  /** A string that selects the pods, such as `app=web`. A HorizontalPodAutoscaler needs it. */
  labelSelectorPath?: string;
}

export interface CrdOptions {
  description?: string;
  shortNames?: readonly string[];
  categories?: readonly string[];
  /** What `kubectl get` prints. Default: `readyColumn`, the reason and `ageColumn`. */
  columns?: readonly Column[];
  /** Fields that lists can select by, such as `.spec.domain`. */
  selectableFields?: readonly string[];
  /** Serves the scale subresource. */
  scale?: ScaleOptions;
}

export interface StandardStatus {
  observedGeneration?: number;
  conditions?: Condition[];
}

/** A kind of our own, whose CRD comes from its schemas. */
export interface Resource<Name extends string = string, Body = unknown, Input = Body> extends Kind<Name, Body, Input> {
  readonly crd: CrdOptions & { spec: z.ZodType; status: z.ZodObject };
}

export interface ResourceOptions<Name extends string, Spec, Status> extends KindOptions<Name>, CrdOptions {
  spec: Spec;
  /** Gains `observedGeneration` and `conditions`, unless it has them. Every field of it is optional. */
  status?: Status;
}

type StatusOf<Status extends z.ZodObject> = Partial<z.output<Status>> & Omit<StandardStatus, keyof Status['shape']>;

export const readyColumn: Column = { name: 'Ready', jsonPath: '.status.conditions[?(@.type=="Ready")].status' };
export const ageColumn: Column = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };

const standardStatus = {
  observedGeneration: z.int().describe('The generation that this status describes.'),
  conditions: z
    .array(conditionSchema)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] }),
};

/** Defines a custom resource. Its types and its CRD both come from the zod schemas. */
export function defineResource<
  const Name extends string,
  Spec extends z.ZodType,
  Status extends z.ZodObject = z.ZodObject<Record<never, never>, z.core.$strip>,
>(
  options: ResourceOptions<Name, Spec, Status>,
): Resource<Name, { spec: z.output<Spec>; status?: StatusOf<Status> }, { spec: z.input<Spec> }> {
  const { spec, status = z.object({}) } = options;
  const kind = defineKind(options);
  if (!kind.group.includes('.')) {
    throw new SetupError(`${kind.kind}: a custom resource needs a group with a dot, such as "example.com/v1".`);
  }
  if (!(spec instanceof z.ZodType) || !(status instanceof z.ZodObject)) {
    throw new SetupError(`${kind.kind}: spec and status must be zod schemas. Write them as z.object({ ... }).`);
  }
  const { '~types': _types, ...described } = kind;
  return {
    ...described,
    // Status is left out: a bad one must not keep the handler from writing a good one.
    schema: z.object({ spec: spec.safeParse({}).success ? (spec as z.ZodType).prefault({}) : spec }),
    crd: {
      ...options,
      spec,
      status: status
        .extend({ ...standardStatus, ...status.shape })
        .partial()
        .meta({ ...status.meta() }),
    },
  };
}

export function isResource(kind: Kind): kind is Resource {
  return 'crd' in kind;
}
