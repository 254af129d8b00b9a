// A minor update goes in two stages: the brokers, then everything else.
import { holds } from '../conditions.ts';
import { BROKERS_READY, type Plane, templatesOf } from '../control-plane/resource.ts';
import type { ImageName } from '../settings.ts';
import { blocked, faulty, ready, type StepResult } from '../step-results.ts';
import type { Images, Version } from './resource.ts';

export const BROKER_STAGE = 'MinorUpdateRabbitMQ';
export const FINAL_STAGE = 'MinorUpdateControlplane';

/** Whether the object has deployed some release, and another is now the target. */
export function isBehind({ status }: Plane | Version, target: string): boolean {
  return Boolean(status?.deployedVersion) && status?.deployedVersion !== target;
}

/** Whether a minor update is in its first stage, in which the control plane may update its brokers, but not its client. */
export function isUpdatingBrokers(plane: Plane, version: Version): boolean {
  const target = version.spec.targetVersion;
  return isBehind(plane, target) && isBehind(version, target) && !holds(version, BROKER_STAGE);
}

export function brokerStage(plane: Plane | undefined, images: Images): StepResult {
  if (!plane) return blocked('Waiting for a control plane of this name');
  const updated = holds(plane, BROKERS_READY) && !staleImages(plane, images).includes('rabbitmqImage');
  return updated || !plane.spec.rabbitmq?.enabled
    ? ready('The brokers are up to date')
    : blocked('The brokers are being updated');
}

export function finalStage(plane: Plane | undefined, images: Images, target: string): StepResult {
  if (!plane || !isReadyOn(plane, target)) return blocked('The control plane is being updated');
  const stale = staleImages(plane, images);
  return stale.length > 0
    ? faulty(`The control plane is ready, but does not run this version's ${stale.join(' and ')}`)
    : ready('The control plane is up to date');
}

/** `Ready` is not enough: a control plane that has not seen a new target yet is still `Ready` for the previous release. */
export function isReadyOn(plane: Plane | undefined, target: string): boolean {
  return holds(plane, 'Ready') && plane?.status?.deployedVersion === target;
}

/** The images that the control plane needs, and has not yet seen running. */
function staleImages(plane: Plane, images: Images): ImageName[] {
  const needed: ImageName[] = [];
  if (templatesOf(plane.spec).size > 0) needed.push('rabbitmqImage');
  if (plane.spec.keystone?.enabled) needed.push('openstackClientImage');
  return needed.filter((name) => plane.status?.containerImages?.[name] !== images[name]);
}
