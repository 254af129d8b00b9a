import { defineController } from 'evenkeel';
import { conditionClock } from '../conditions.ts';
import { Topology } from '../neighbours.ts';
import { reportFailure, runSteps } from '../steps.ts';
import { blocked, faulty, isReady, pending, ready, type StepResult } from '../step-results.ts';
import { OpenStackVersion, VERSION_FINALIZER } from '../version/resource.ts';
import { isUpdatingBrokers } from '../version/stages.ts';
import { mutate, validate } from './admission.ts';
import { ensureBrokers } from './brokers.ts';
import { ensureClient, removeClient } from './client.ts';
import { inventoryOf } from './inventory.ts';
import { type PlaneContext, relations } from './relations.ts';
import { ensureVersion, recordDeployed } from './release.ts';
import {
  BROKERS_READY,
  CA_READY,
  CLIENT_READY,
  INFRASTRUCTURE_READY,
  type Plane,
  STAGE_ANNOTATION,
  TOPOLOGY_READY,
  VERSION_READY,
} from './resource.ts';
import { unmanagedNotices } from './services.ts';
import { topologyProblems } from './template-rules.ts';
import { ensureTrust } from './trust.ts';

export const controlPlaneController = defineController({
  ...relations,
  // The field manager of openstack-operator, and of the operators that go on running beside this one.
  replaces: [{ manager: 'manager', within: 'spec' }],
  conditions: conditionClock,
  report: reportFailure,
  mutate,
  validate,

  async reconcile(plane, ctx) {
    const { metadata, spec } = plane;
    const version = await ctx.get(OpenStackVersion, metadata.name);
    const held = version !== undefined && isUpdatingBrokers(plane, version);
    const inventory = inventoryOf(ctx);
    const hasClient = spec.keystone?.enabled === true;
    const infrastructureOnly = metadata.annotations?.[STAGE_ANNOTATION] === 'infrastructure-only';

    return runSteps(
      ctx,
      [
        { condition: VERSION_READY, run: () => ensureVersion(plane, version, ctx) },
        // The brokers follow the spec during an update, so what they rely on is never held.
        { condition: TOPOLOGY_READY, when: Boolean(spec.topologyRef), run: () => findTopology(plane, ctx) },
        { condition: CA_READY, run: () => ensureTrust(plane, inventory, ctx) },
        // With RabbitMQ disabled there is no condition, but there may be brokers to remove.
        {
          condition: spec.rabbitmq?.enabled ? BROKERS_READY : undefined,
          run: () => ensureBrokers(plane, version, inventory, ctx),
        },
        { condition: INFRASTRUCTURE_READY, held, run: summarize },
        {
          when: infrastructureOnly,
          run: () => blocked(`Stopped after the infrastructure, as ${STAGE_ANNOTATION} asks`),
        },
        { condition: CLIENT_READY, when: hasClient, held, run: () => ensureClient(plane, version, ctx) },
        { when: !hasClient, held, run: () => removeClient(ctx) },
        { held, run: () => recordDeployed(plane, version, ctx) },
      ],
      unmanagedNotices(spec),
    );
  },

  finalizer: 'openstack.org/openstackcontrolplane',
  // The garbage collector deletes the children. Only the OpenStackVersion has a finalizer of ours, which is removed
  // here.
  async finalize({ metadata }, ctx) {
    await ctx.update(OpenStackVersion, metadata.name, (version) => {
      version.metadata.finalizers &&= version.metadata.finalizers.filter((name) => name !== VERSION_FINALIZER);
    });
  },
});

async function findTopology(plane: Plane, ctx: PlaneContext): Promise<StepResult> {
  const { topologyRef } = plane.spec;
  const [problem] = topologyProblems(topologyRef, plane, 'spec.topologyRef');
  if (problem) return faulty(`${problem.field}: ${problem.message}`);
  if (!topologyRef?.name) return faulty('spec.topologyRef.name is not set');
  return (await ctx.get(Topology, topologyRef.name))
    ? ready(`Topology ${topologyRef.name} exists`)
    : faulty(`Topology ${topologyRef.name} does not exist`, 10);
}

/** The brokers' step is the only earlier one that can be pending without blocking, so any wait is for RabbitMQ. */
function summarize(earlier: readonly StepResult[]): StepResult {
  return earlier.every(isReady) ? ready('The infrastructure is ready') : pending('Waiting for RabbitMQ');
}
