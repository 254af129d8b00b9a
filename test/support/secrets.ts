import { secretValues } from 'evenkeel';

/** Throws if the key is missing, so that no assertion passes for want of a value. */
export function decoded(secret: any, key: string): string {
  const value = secretValues(secret)[key];
  if (value === undefined) throw new Error(`The Secret has no ${key}`);
  return value;
}
