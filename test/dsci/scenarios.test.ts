// The controller from end to end, on a real API server.
import { afterAll, afterEach, beforeAll, beforeEach, describe } from 'vitest';
import { admissionScenarios } from './scenarios/admission.ts';
import { caBundleScenarios } from './scenarios/ca-bundle.ts';
import { flavours } from './scenarios/flavours.ts';
import { monitoringScenarios } from './scenarios/monitoring.ts';
import { plainScenarios } from './scenarios/plain.ts';
import { platformScenarios } from './scenarios/platforms.ts';
import { sourceScenarios } from './scenarios/sources.ts';
import { World } from './scenarios/world.ts';

for (const flavour of flavours) {
  describe(`with ${flavour.name}`, () => {
    const world = new World(flavour);
    beforeAll(() => world.open());
    afterAll(() => world.close());
    beforeEach(() => world.begin());
    afterEach(() => world.end());

    describe('on plain Kubernetes', () => {
      plainScenarios(world);
      sourceScenarios(world);
      if (flavour.versions.includes('v2')) caBundleScenarios(world);
    });

    describe('with the OpenShift APIs', () => {
      beforeAll(() => world.cluster.controlPlane.installCrds(flavour.openShiftCrds));
      platformScenarios(world);
      monitoringScenarios(world);
      admissionScenarios(world);
    });
  });
}
