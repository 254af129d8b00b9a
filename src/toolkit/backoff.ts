/** Doubles from `firstMs` up to `maxMs`. The jitter keeps those who failed together from retrying together. */
export function backoffMs(failures: number, firstMs: number, maxMs: number): number {
  const delay = Math.min(maxMs / 1.25, firstMs * 2 ** (failures - 1));
  return Math.round(delay * (1 + Math.random() / 4));
}
