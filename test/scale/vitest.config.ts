// The checks that are too large for every run of the tests: npm test -- --config test/scale/vitest.config.ts
import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.ts';

export default defineConfig({
  ...base,
  test: { ...base.test, include: ['test/scale/*.check.ts'], maxWorkers: 1, testTimeout: 600_000 },
});
