import type { Report } from './harness.ts';
import { measureCount } from './large.ts';

export default function huge(report: Report): Promise<void> {
  return measureCount(report, 100_000, ['floor', 'evenkeel']);
}
