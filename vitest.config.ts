import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: {
    alias: [
      { find: /^evenkeel$/, replacement: `${import.meta.dirname}/src/index.ts` },
      { find: /^evenkeel\/(engine|testing)$/, replacement: `${import.meta.dirname}/src/$1/index.ts` },
    ],
  },
  test: {
    include: ['test/**/*.test.ts'],
    // Most files start a control plane of their own and then wait on it, so more files than cores can run at once.
    maxWorkers: 3,
    testTimeout: 120_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 30_000, interval: 50 } },
  },
});
