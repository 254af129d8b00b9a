import type { Report } from './harness.ts';
import { measureCount } from './large.ts';

export default async function huge(report: Report): Promise<void> {
  await measureCount(report, 100_000, ['floor', 'evenkeel']);
}
