import { z } from 'zod';
import type { CustomResourceDefinition } from './builtin.ts';
import { checkPaths } from './crd-paths.ts';
import { type BodyOf, crdNameOf } from './kind.ts';
import type { Manifest } from './object.ts';
import { ageColumn, type Column, readyColumn, type Resource } from './resource.ts';
import { structuralSchema } from './structural-schema.ts';

export type Crd = { apiVersion: string; kind: string } & Manifest<BodyOf<typeof CustomResourceDefinition>>;

const DEFAULT_COLUMNS: readonly Column[] = [
  readyColumn,
  { name: 'Reason', jsonPath: '.status.conditions[?(@.type=="Ready")].reason' },
  ageColumn,
];

/** Throws a `SetupError` with the field's path if a schema says what a CRD cannot. */
export function crdOf({ kind, group, plural, scope, versions, crd }: Resource): Crd {
  const { spec, status, description, shortNames, categories, columns = DEFAULT_COLUMNS, selectableFields } = crd;
  const body = structuralSchema(
    z.object({ spec: spec.safeParse({}).success ? spec.optional() : spec, status: status.optional() }),
    kind,
  );
  checkPaths(body, crd, kind);
  const openAPIV3Schema = {
    ...body,
    description,
    properties: {
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      metadata: { type: 'object' },
      ...body.properties,
    },
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: crdNameOf({ plural, group }) },
    spec: {
      group,
      scope,
      names: {
        kind,
        plural,
        singular: kind.toLowerCase(),
        shortNames: shortNames && [...shortNames],
        categories: categories && [...categories],
      },
      versions: versions.map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        subresources: { status: {}, scale: crd.scale },
        additionalPrinterColumns: columns.map((column) => ({ type: 'string', ...column })),
        selectableFields: selectableFields?.map((jsonPath) => ({ jsonPath })),
        schema: { openAPIV3Schema },
      })),
    },
  };
}
