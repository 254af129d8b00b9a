import { ReconcileError } from 'evenkeel';

export type BlockReason = 'InvalidSpec' | 'DowngradeRefused' | 'OperandCRDsMissing';

/** A failure that only a person can fix. It is permanent, because a retry would not help. */
export function blocked(reason: BlockReason, message: string): ReconcileError {
  return new ReconcileError({ reason, message, permanent: true });
}

export function invalidSpec(field: string, problem: string): ReconcileError {
  return blocked('InvalidSpec', `${field}: ${problem}`);
}

const MAX_NAMED = 11;

/** Joins names for a condition's message, and shortens a long list. */
export function listed(names: readonly string[]): string {
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : '';
  return names.slice(0, MAX_NAMED).join(', ') + more;
}
