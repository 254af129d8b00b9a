import { z } from 'zod';
import type { ApplyChoices } from '../../model/controller/context.ts';
import { describeIssues, ReconcileError } from '../../model/resource/errors.ts';
import { isRecord } from '../../model/resource/object.ts';

const shape = z
  .strictObject({
    mode: z.enum(['own', 'adopt', 'share']),
    ifForeign: z.enum(['fail', 'share']),
    ifImmutable: z.enum(['fail', 'replace']),
    propagation: z.enum(['Background', 'Foreground', 'Orphan']),
    createOnly: z.boolean(),
    retain: z.boolean(),
    under: z.custom((value) => isRecord(value) && isRecord(value.metadata), 'expected an object that was read'),
  })
  .partial();

/** Node runs TypeScript without checking it, so what the type `ApplyOptions` rules out is refused here too. */
export function checkApplyOptions(options: ApplyChoices, ref: string): void {
  const { error } = shape.safeParse(options);
  const problem = error ? describeIssues(error) : clashIn(options);
  if (problem) throw invalidOptions(`Cannot apply ${ref}: ${problem}`, ref);
}

export function invalidOptions(message: string, object?: string): ReconcileError {
  return new ReconcileError({ reason: 'InvalidOptions', message, object, permanent: true });
}

function clashIn({
  mode,
  ifForeign,
  createOnly,
  retain,
  under,
  ifImmutable,
  propagation,
}: ApplyChoices): string | undefined {
  const replaces = ifImmutable === 'replace';
  const ofOwners =
    (retain && 'retain') || (under && 'under') || (ifForeign && 'ifForeign') || (replaces && 'ifImmutable');
  if (mode === 'share' && ofOwners) return `mode: 'share' owns nothing, so ${ofOwners} would have no effect`;
  if (retain && under) return 'retain keeps the object, and under has it deleted with another. Give one of them';
  if (createOnly && mode === 'adopt')
    return "createOnly leaves an existing object alone, so mode: 'adopt' would never adopt";
  if (createOnly && ifForeign === 'fail')
    return "createOnly accepts anybody's object, so ifForeign: 'fail' would never fail";
  if (createOnly && replaces) return 'createOnly leaves an existing object alone, so it would never be replaced';
  if (propagation && !replaces) return "propagation is for ifImmutable: 'replace', as nothing else deletes";
  return undefined;
}
