// Which of a control plane's services are enabled, and what follows from that.
import { isRecord } from 'evenkeel';
import type { Condition } from '../conditions.ts';
import { ready } from '../step-results.ts';
import type { PlaneSpec } from './resource.ts';
import type { Problem } from './template-rules.ts';

/** A section that is present and does not say `enabled` is on if it is one of these. An absent one is always off. */
const ON_BY_DEFAULT = new Set([
  'barbican',
  'cinder',
  'dns',
  'galera',
  'glance',
  'keystone',
  'memcached',
  'neutron',
  'nova',
  'ovn',
  'placement',
  'rabbitmq',
  'swift',
  'telemetry',
]);

const ON_THE_BUS = ['cinder', 'neutron', 'nova', 'heat', 'octavia', 'watcher', 'ceilometer', 'autoscaling'];

/** Each service that others need, with those others. */
const DEPENDANTS = {
  galera: ['keystone'],
  memcached: ['keystone'],
  rabbitmq: ['keystone', ...ON_THE_BUS],
  keystone: [...ON_THE_BUS, 'glance', 'placement', 'swift', 'horizon', 'barbican'],
};

/** Says which enabled services somebody else must deploy, if there are any. */
export function unmanagedNotices(spec: PlaneSpec): Condition[] {
  const unmanaged = enabledServices(spec).filter((name) => name !== 'rabbitmq');
  if (unmanaged.length === 0) return [];
  return [{ type: 'UnmanagedServices', ...ready(`Enabled, but not deployed by evenkeel: ${unmanaged.join(', ')}`) }];
}

export function dependencyProblems(spec: PlaneSpec): Problem[] {
  const parts = telemetryParts(spec);
  const enabled = [...enabledServices(spec), ...parts];
  const absent = Object.entries(DEPENDANTS).filter(([needed]) => !enabled.includes(needed));
  return enabled.flatMap((name) => {
    const lacking = absent.filter(([, dependants]) => dependants.includes(name)).map(([needed]) => needed);
    const field = `spec.${parts.includes(name) ? 'telemetry.template.' : ''}${name}.enabled`;
    return lacking.length > 0 ? { field, message: `${name} needs ${lacking.join(', ')} to be enabled too` } : [];
  });
}

function enabledServices(spec: PlaneSpec): string[] {
  return Object.entries(spec)
    .flatMap(([name, section]) => (isOn(section, ON_BY_DEFAULT.has(name)) ? name : []))
    .toSorted();
}

function telemetryParts({ telemetry }: Record<string, unknown>): string[] {
  const template = isOn(telemetry, true) && isRecord(telemetry) && telemetry.template;
  if (!isRecord(template)) return [];
  return ['ceilometer', 'autoscaling'].filter((part) => isOn(template[part], part === 'ceilometer'));
}

function isOn(section: unknown, byDefault: boolean): boolean {
  return isRecord(section) && (section.enabled ?? byDefault) === true;
}
