import { defineResource } from 'evenkeel';
import { z } from 'zod';

// The TypeScript types and the CRD both come from these schemas.
export const Greeting = defineResource({
  apiVersion: 'example.com/v1',
  kind: 'Greeting',
  spec: z.object({
    name: z.string().min(1).describe('Whom to greet.'),
    language: z.enum(['en', 'fr']).default('en'),
  }),
  status: z.object({ text: z.string() }),
});
