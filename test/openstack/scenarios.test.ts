import { afterAll, beforeAll, describe } from 'vitest';
import { admissionScenarios } from './scenarios/admission.ts';
import { brokerScenarios } from './scenarios/brokers.ts';
import { clientScenarios } from './scenarios/client.ts';
import { lifecycleScenarios } from './scenarios/lifecycle.ts';
import { optionalKindScenarios } from './scenarios/optional-kinds.ts';
import { trustScenarios } from './scenarios/trust.ts';
import { unguardedScenarios } from './scenarios/unguarded.ts';
import { updateScenarios } from './scenarios/updates.ts';
import { World } from './world.ts';

const upstream = process.env.EVENKEEL_UPSTREAM;
const worlds = [
  { crds: 'our', world: new World() },
  ...(upstream ? [{ crds: 'real', world: new World(upstream) }] : []),
];

describe.each(worlds)('on $crds CRDs', ({ world }) => {
  beforeAll(() => world.start());
  afterAll(() => world.cluster.stop());

  describe('with one release', () => {
    trustScenarios(world);
    brokerScenarios(world);
    clientScenarios(world);
    lifecycleScenarios(world);
    admissionScenarios(world);
  });
  // These restart the operator or add CRDs, so they take turns.
  describe('after the operator is upgraded', () => updateScenarios(world));
  describe('with optional kinds installed', () => optionalKindScenarios(world));
  describe('without webhooks or default images', () => unguardedScenarios(world));
});
