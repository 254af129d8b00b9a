// What can be there of a broker that has no RabbitMq. infra-operator takes a RabbitMq that has no status, and whose
// StatefulSet exists, to be RabbitMQ 3.9. If its `targetVersion` is another, it wipes the storage.
import { StatefulSet } from 'evenkeel';
import { RabbitmqCluster } from '../neighbours.ts';
import { faulty, type StepResult } from '../step-results.ts';
import { FIRST_RABBITMQ, versionInTag } from '../version/rabbitmq-version.ts';
import type { Broker } from './broker-manifests.ts';
import type { Existing } from './broker-plan.ts';
import type { PlaneContext } from './relations.ts';

/** The broker that a RabbitmqCluster of this name runs. One with no image has never run, as its operator fills that in. */
export async function legacyBroker(name: string, ctx: Pick<PlaneContext, 'get'>): Promise<Existing | undefined> {
  const { image, replicas = 1, persistence = {} } = (await ctx.get(RabbitmqCluster, name))?.spec ?? {};
  if (!image) return undefined;
  return {
    spec: { containerImage: image, targetVersion: versionInTag(image) ?? FIRST_RABBITMQ, replicas, persistence },
  };
}

/** Why the broker's RabbitMq must not be created yet, if infra-operator could then be wrong about its version. */
export async function wipeRisk(
  { name, plane }: Broker,
  legacy: Existing | undefined,
  ctx: PlaneContext,
): Promise<StepResult | undefined> {
  const server = `${name}-server`;
  if (legacy?.spec.targetVersion === FIRST_RABBITMQ || !(await ctx.get(StatefulSet, server))) return undefined;
  const risk = `infra-operator would take StatefulSet ${server} for RabbitMQ ${FIRST_RABBITMQ}, and may wipe its storage`;
  const command = `kubectl delete statefulset ${server} -n ${plane.metadata.namespace} --cascade=orphan`;
  return faulty(`Broker ${name} is not created, as ${risk}. This keeps its pods and volumes: ${command}`, 10);
}
