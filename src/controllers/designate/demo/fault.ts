import type { z } from 'zod';

/** A refusal, as Designate words it. */
export class Fault extends Error {
  readonly code: number;
  readonly type: string;

  constructor(code: number, type: string, message: string) {
    super(message);
    this.code = code;
    this.type = type;
  }
}

export function check<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  const parsed = schema.safeParse(body);
  if (!parsed.success) throw new Fault(400, 'invalid_object', parsed.error.issues[0]?.message ?? '');
  return parsed.data;
}
