// Which RabbitMQ an image holds. infra-operator does not look: it trusts a broker's `targetVersion`, and wipes the
// broker's storage when the major or minor part of that changes.
import { coerce, compare } from 'semver';

/** That of the community image, and what infra-operator assumes for a new broker. */
export const CURRENT_RABBITMQ = '4.2';
/** That of openstack-operator's releases from before they named one. */
export const FIRST_RABBITMQ = '3.9';
/** Stored as a release's `rabbitmqVersion` when nothing tells it. */
export const UNKNOWN_RABBITMQ = '';

/** Reads a tag such as `3.13.7-management`. Other numbers, such as `18.0`, are a product's version and not RabbitMQ's. */
export function versionInTag(image: string | undefined): string | undefined {
  return /:v?(3\.(?:[89]|1[0-3])|4\.\d+)(?:[.-][\w.-]*)?(?:@.*)?$/.exec(image ?? '')?.[1];
}

/** Compares the major and minor parts. It gives NaN if either text is not a version. */
export function compareSeries(a: string, b: string): number {
  const [first, second] = [a, b].map((text) => coerce(text)).map((v) => v && `${v.major}.${v.minor}.0`);
  return first && second ? compare(first, second) : Number.NaN;
}
