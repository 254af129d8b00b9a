// The checks that are too large for every run of the tests: npm test -- --config test/scale/vitest.config.ts
import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.ts';

export default defineConfig({
  ...base,
  // The migration spends half of its time waiting, so another file runs beside it.
  test: { ...base.test, include: ['test/scale/*.check.ts'], maxWorkers: 2, testTimeout: 600_000 },
});
