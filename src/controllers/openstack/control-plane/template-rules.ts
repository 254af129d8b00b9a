// The rules for a broker template. The webhook denies what breaks them. With webhooks off, reconcile reports it in a
// condition.
import { coerce, lt } from 'semver';
import type { Broker } from './broker-manifests.ts';
import type { BrokerTemplate, Plane, PlaneSpec } from './resource.ts';
import { unknownStatefulSetFields } from './stateful-set-fields.ts';

export interface Problem {
  field: string;
  message: string;
}

/** A label's 63 characters, less the revision hash that a StatefulSet adds. */
const MAX_NAME_LENGTH = 52;
/** Each replica is a name in the certificate. Real clusters have a handful. */
const MAX_REPLICAS = 1000;
const DNS_LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;

export function templatePath(name: string): string {
  return `spec.rabbitmq.templates[${name}]`;
}

export function templateProblems(broker: Broker): Problem[] {
  const { name, template, plane } = broker;
  const path = templatePath(name);
  const { replicas, queueType, targetVersion, topologyRef, override } = template;
  const problems = topologyProblems(topologyRef, plane, `${path}.topologyRef`);
  const add = (field: string, message: string): void => void problems.push({ field: path + field, message });

  if (name.length > MAX_NAME_LENGTH) add('', `the name is longer than ${MAX_NAME_LENGTH} characters`);
  if (!DNS_LABEL.test(name)) add('', 'the name must be lower-case letters and digits, with dashes between them');
  if (replicas > MAX_REPLICAS) add('.replicas', `at most ${MAX_REPLICAS} are supported`);
  if (queueType && queueType !== 'Mirrored' && queueType !== 'Quorum') add('.queueType', 'use Mirrored or Quorum');
  problems.push(...queueProblems(broker, targetVersion));
  if (override?.statefulSet) {
    for (const field of unknownStatefulSetFields(override.statefulSet)) {
      add(`.override.statefulSet${field}`, 'unknown field');
    }
  }
  return problems;
}

export function queueProblems({ name, template }: Broker, rabbitmqVersion: string | undefined): Problem[] {
  if (template.queueType !== 'Mirrored' || (coerce(rabbitmqVersion)?.major ?? 0) < 4) return [];
  const message = `RabbitMQ ${rabbitmqVersion} has no mirrored queues. Use Quorum`;
  return [{ field: `${templatePath(name)}.queueType`, message }];
}

/** Finds the changes to a template that would lose messages. */
export function changeProblems({ name, template }: Broker, before: BrokerTemplate): Problem[] {
  const path = templatePath(name);
  const problems: Problem[] = [];
  if (template.replicas < before.replicas) {
    const message = `a broker cannot be scaled down, here from ${before.replicas} to ${template.replicas}`;
    problems.push({ field: `${path}.replicas`, message });
  }
  const [from, to] = [coerce(before.targetVersion), coerce(template.targetVersion)];
  if (from && to && lt(to, from)) {
    const message = `a broker cannot be downgraded, here from ${before.targetVersion} to ${template.targetVersion}`;
    problems.push({ field: `${path}.targetVersion`, message });
  }
  return problems;
}

export function topologyProblems(ref: PlaneSpec['topologyRef'], { metadata }: Plane, path: string): Problem[] {
  if (!ref?.namespace || ref.namespace === metadata.namespace) return [];
  const message = `the Topology must be in the control plane's own namespace, ${metadata.namespace}`;
  return [{ field: `${path}.namespace`, message }];
}
