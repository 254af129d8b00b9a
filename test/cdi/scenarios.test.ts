// The controller from end to end: on our CRD, and again on the real CRDs and samples if EVENKEEL_UPSTREAM is set.
import { afterAll, afterEach, beforeAll, describe } from 'vitest';
import { worldsOf } from '../support/upstream.ts';
import { certificateScenarios } from './scenarios/certificates.ts';
import { deletionScenarios } from './scenarios/deletion.ts';
import { installScenarios } from './scenarios/install.ts';
import { integrationScenarios } from './scenarios/integrations.ts';
import { recoveryScenarios } from './scenarios/recovery.ts';
import { schemaScenarios } from './scenarios/schema.ts';
import { settingScenarios } from './scenarios/settings.ts';
import { upgradeScenarios } from './scenarios/upgrades.ts';
import { World } from './world.ts';

describe.each(worldsOf(World))('on $crds CRDs', ({ world }) => {
  beforeAll(() => world.start());
  afterEach(() => void world.proxy.requests.splice(0));
  afterAll(() => world.stop());

  installScenarios(world);
  settingScenarios(world);
  certificateScenarios(world);
  integrationScenarios(world);
  upgradeScenarios(world);
  deletionScenarios(world);
  schemaScenarios(world);
  recoveryScenarios(world);
});
