import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** Vitest starts the largest files first. A file of scenarios is small and takes minutes, so it would end the run alone. */
class ScenariosFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rankOf = ({ moduleId }: TestSpecification): number => (moduleId.endsWith('/scenarios.test.ts') ? 0 : 1);
    return (await super.sort(files)).toSorted((one, other) => rankOf(one) - rankOf(other));
  }
}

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
    sequence: { sequencer: ScenariosFirst },
    // Only a test that fails waits these out, so they allow for a very busy machine.
    testTimeout: 240_000,
    hookTimeout: 240_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
  },
});
