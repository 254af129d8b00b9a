import { expect, test } from 'vitest';
import { isReady } from '../../src/controllers/cdi/rollout.ts';

test.each([
  [{}, true],
  [{ observedGeneration: 4 }, false],
  [{ updatedReplicas: 1 }, false],
  [{ readyReplicas: undefined }, false],
  [{ replicas: 3 }, false],
])('a Deployment whose status differs by %j is ready: %s', (change, ready) => {
  const status = { observedGeneration: 5, replicas: 2, updatedReplicas: 2, readyReplicas: 2, ...change };
  expect(isReady({ metadata: { generation: 5 }, spec: { replicas: 2 }, status } as any)).toBe(ready);
});
