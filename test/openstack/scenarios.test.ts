import { afterAll, beforeAll, describe } from 'vitest';
import { worldsOf } from '../support/upstream.ts';
import { admissionScenarios } from './scenarios/admission.ts';
import { brokerScenarios } from './scenarios/brokers.ts';
import { clientScenarios } from './scenarios/client.ts';
import { lifecycleScenarios } from './scenarios/lifecycle.ts';
import { optionalKindScenarios } from './scenarios/optional-kinds.ts';
import { restoreScenarios } from './scenarios/restore.ts';
import { slipScenarios, unguardedSlipScenarios } from './scenarios/slips.ts';
import { storedScenarios } from './scenarios/stored.ts';
import { trustScenarios } from './scenarios/trust.ts';
import { unguardedScenarios } from './scenarios/unguarded.ts';
import { updateScenarios } from './scenarios/updates.ts';
import { World } from './world.ts';

describe.each(worldsOf(World))('on $crds CRDs', ({ world }) => {
  beforeAll(() => world.start());
  afterAll(() => world.cluster.stop());

  // Within a phase the scenarios run together. Between phases the operator restarts, or the cluster gains CRDs.
  describe.each([
    [
      'with one release',
      [
        trustScenarios,
        brokerScenarios,
        clientScenarios,
        lifecycleScenarios,
        admissionScenarios,
        slipScenarios,
        storedScenarios,
      ],
    ],
    ['after the operator is upgraded', [updateScenarios]],
    ['with optional kinds installed', [optionalKindScenarios]],
    ['without webhooks or default images', [unguardedScenarios, unguardedSlipScenarios]],
    ['after a restore', [restoreScenarios]],
  ])('%s', (_phase, groups) => {
    beforeAll(() => world.retire());
    for (const scenarios of groups) scenarios(world);
  });
});
