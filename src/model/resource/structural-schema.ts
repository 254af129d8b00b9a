import type { z } from 'zod';
import { storeSpecAlways } from './crd-default.ts';
import { crdNode } from './crd-node.ts';
import { completeRules, mentions } from './crd-rules.ts';
import { SetupError } from './errors.ts';
import { Inexpressible, type JsonSchema } from './json-schema.ts';
import { IMMUTABLE } from './rules.ts';

export type { JsonSchema };

/**
 * The schema of an object's `spec` and `status`, in the OpenAPI subset that a CRD accepts. It never refuses a value that
 * zod accepts. What it cannot check, such as a refinement, is left to the webhook.
 */
export function structuralSchema(schema: z.ZodObject, kind: string): JsonSchema {
  try {
    const root = crdNode(schema);
    // Otherwise an object that was made without a spec could never get one, as its defaults would count as changes.
    if (mentions(root.properties?.spec ?? {}, IMMUTABLE)) storeSpecAlways(root);
    completeRules(root);
    return root;
  } catch (error) {
    throw error instanceof Inexpressible ? new SetupError(`${kind}: ${error.message}`) : error;
  }
}
