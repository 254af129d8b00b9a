import type { Report } from './harness.ts';
import { measurePool } from './pool.ts';

export default function largePool(report: Report): Promise<void> {
  return measurePool(report, 20_000, ['floor', 'evenkeel', 'split']);
}
