// The image, version and size that a broker gets. One that exists changes its version only in an update, and never shrinks.
import type { ObjectOf } from 'evenkeel';
import type { RabbitMq } from '../neighbours.ts';
import {
  compareSeries,
  CURRENT_RABBITMQ,
  FIRST_RABBITMQ,
  UNKNOWN_RABBITMQ,
  versionInTag,
} from '../version/rabbitmq-version.ts';
import type { Version } from '../version/resource.ts';
import { isBehind } from '../version/stages.ts';
import { imageOf } from './release.ts';
import type { BrokerTemplate } from './resource.ts';

export type Running = ObjectOf<typeof RabbitMq>;

/** What a plan needs to know of a broker that exists. */
export type Existing = Pick<Running, 'spec' | 'status'>;

export interface Software {
  containerImage: string;
  targetVersion: string | undefined;
  /** Why the broker does not get the release's image and version, if it does not. */
  held?: string;
  /** For a new broker whose version had to be assumed, how to state it. */
  assumed?: string;
}

const DEFAULT_STORAGE = '10Gi';

export function isUpdating(version: Version | undefined): boolean {
  return version !== undefined && isBehind(version, version.spec.targetVersion);
}

/** The image and the version move together or not at all, as one version cannot read another's storage. */
export function softwareFor(
  template: BrokerTemplate,
  version: Version | undefined,
  running: Existing | undefined,
): Software {
  const { image, rabbitmq, custom, unknown } = offerOf(template, version);
  if (!running) return { containerImage: image, targetVersion: rabbitmq, ...(unknown && { assumed: unknown }) };

  const { containerImage, targetVersion } = running.spec;
  const current = targetVersion || running.status?.currentVersion || versionInTag(containerImage);
  const step = current ? compareSeries(rabbitmq, current) : undefined;
  if (isUpdating(version) && !unknown && (step === undefined || step > 0)) {
    return { containerImage: image, targetVersion: rabbitmq };
  }
  const isOwnImage = image === containerImage;
  // A guess that matches the broker proves nothing. It is trusted only for a custom image outside an update, as that
  // is how a patched build arrives.
  const isTrusted = !unknown || (custom && !isUpdating(version));
  const fits = isOwnImage ? Boolean(unknown) || !step : isTrusted && step === 0;
  if (fits) return { containerImage: image, targetVersion: current };

  const isOlder = step !== undefined && step < 0;
  const reason = isOlder
    ? 'a broker cannot go back a version'
    : 'only a minor update may change the version, as that wipes the storage';
  // The broker's version may have been a wrong guess, and infra-operator refuses to lower it.
  const remedy =
    isOwnImage || isOlder
      ? `. If the broker does run ${rabbitmq}, delete its RabbitMq to have it made anew, at the cost of its messages`
      : '';
  const stays = current ? `stays at RabbitMQ ${current}` : 'has a RabbitMQ version that is not known yet';
  const why = unknown ?? `Image ${image} is RabbitMQ ${rabbitmq}, and ${reason}${remedy}`;
  return { containerImage, targetVersion: current, held: `${stays}, and keeps its image. ${why}` };
}

/** If nothing states the image's version, `rabbitmq` is the likeliest one, and `unknown` says how to state it. */
function offerOf(
  template: BrokerTemplate,
  version: Version | undefined,
): { image: string; rabbitmq: string; custom: boolean; unknown?: string } {
  const image = imageOf(version, 'rabbitmqImage');
  const ofRelease = version?.status?.serviceDefaults?.rabbitmqVersion;
  const custom = image === version?.spec.customContainerImages?.rabbitmqImage;
  const stated = custom ? versionInTag(image) || template.targetVersion : ofRelease;
  if (stated) return { image, rabbitmq: stated, custom };
  const remedy = custom ? "the template's targetVersion" : 'OPENSTACK_RABBITMQ_VERSION';
  return {
    image,
    rabbitmq: ofRelease === UNKNOWN_RABBITMQ ? CURRENT_RABBITMQ : (ofRelease ?? FIRST_RABBITMQ),
    custom,
    unknown: `The RabbitMQ version of image ${image} is not known. Set ${remedy}`,
  };
}

/** The template, raised to the size that the broker has. `kept` names what was raised. */
export function withoutShrinking(
  template: BrokerTemplate,
  running: Existing | undefined,
): { template: BrokerTemplate; kept: string[] } {
  const { replicas = 0, persistence: { storage = 0 } = {} } = running?.spec ?? {};
  const raised = { ...template };
  const kept: string[] = [];
  if (replicas > template.replicas) {
    raised.replicas = replicas;
    kept.push(`${replicas} replicas`);
  }
  if (bytesIn(storage) > bytesIn(template.persistence?.storage ?? DEFAULT_STORAGE)) {
    raised.persistence = { ...template.persistence, storage };
    kept.push(`${storage} of storage`);
  }
  return { template: raised, kept };
}

/** Reads a Kubernetes quantity, such as `10Gi` or `5e9`. What is no size, such as `500m` or `1GB`, counts as 0. */
function bytesIn(quantity: string | number): number {
  const [, amount, prefix = '', binary] = /^(.*?)(?:([kKMGTPE])(i)?)?$/.exec(String(quantity)) ?? [];
  const power = ['', 'K', 'M', 'G', 'T', 'P', 'E'].indexOf(prefix.toUpperCase());
  return Number(amount) * (binary ? 1024 : 1000) ** power || 0;
}
