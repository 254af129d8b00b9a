import { NetworkPolicy, Service } from '../../model/resource/builtin.ts';
import type { BodyOf } from '../../model/resource/kind.ts';
import { itemsIf, not } from './deferred.ts';
import {
  hasValkey,
  type InstallObject,
  isSmall,
  type Layout,
  objectOf,
  type Part,
  PORTS,
  selectorOf,
} from './layout.ts';

type PolicySpec = Omit<NonNullable<BodyOf<typeof NetworkPolicy>['spec']>, 'podSelector'>;

/** Pods in a namespace with this label may reach the HTTP ports, as an ingress controller or a sender of events must. */
const CLIENTS = { namespaceSelector: { matchLabels: { 'evenkeel.dev/http-access': 'true' } } };

/** The gateways of 0.1.0 listen here. An upgrade changes the policy at once, while they still answer every review. */
const EARLIER_WEBHOOK_PORT = { protocol: 'TCP', port: 9443 };

/** A policy sees the port behind the Service, which on OpenShift is 5353. */
const DNS = { ports: [53, 5353].flatMap((port) => ['UDP', 'TCP'].map((protocol) => ({ protocol, port }))) };

export function services(layout: Layout): InstallObject[] {
  const service = (part: Part, ports: Record<string, number>): InstallObject =>
    objectOf(layout, part, Service, {
      spec: {
        selector: selectorOf(layout, part),
        ports: Object.entries(ports).map(([name, port]) => ({ name, port, targetPort: name })),
      },
    });
  return [
    service('gateway', { http: PORTS.http, ...(layout.webhooks && { webhooks: 443 }) }),
    ...itemsIf(not(isSmall(layout)), [service('worker', { http: PORTS.http })]),
    ...itemsIf(hasValkey(layout, 'standard'), [service('valkey', { valkey: PORTS.valkey })]),
  ];
}

export function portsOf(...names: (keyof typeof PORTS)[]): { protocol: string; port: number }[] {
  return names.map((name) => ({ protocol: 'TCP', port: PORTS[name] }));
}

/** What gateways and workers connect to is left open: only the operator knows where the API server and the rest are. */
export function networkPolicies(layout: Layout): InstallObject[] {
  const podsOf = (part: Part): { podSelector: { matchLabels: Record<string, string> } } => ({
    podSelector: { matchLabels: selectorOf(layout, part) },
  });
  const policy = (part: Part, spec: PolicySpec): InstallObject =>
    objectOf(layout, part, NetworkPolicy, { spec: { ...podsOf(part), policyTypes: ['Ingress'], ...spec } });
  const http = { from: [CLIENTS], ports: portsOf('http') };
  // No selector can name the API server.
  const webhooks = layout.webhooks ? [{ ports: [...portsOf('webhooks'), EARLIER_WEBHOOK_PORT] }] : [];
  const [engine, members] = [[podsOf('gateway'), podsOf('worker')], [podsOf('sentinel')]];
  const policyTypes = ['Ingress', 'Egress'];
  const valkey = { policyTypes, ingress: [{ from: engine, ports: portsOf('valkey') }] };
  const ports = portsOf('valkey', 'sentinel');
  const sentinel = {
    policyTypes,
    // A Sentinel reaches its own Valkey through a Service, and that connection then seems to come from the node.
    ingress: [{ from: [...engine, ...members], ports }, { ports: portsOf('valkey') }],
    egress: [{ to: members, ports }, DNS],
  };
  return itemsIf(layout.values.networkPolicy.enabled, [
    policy('gateway', { ingress: [http, ...webhooks] }),
    ...itemsIf(not(isSmall(layout)), [policy('worker', { ingress: [http] })]),
    ...itemsIf(hasValkey(layout, 'standard'), [policy('valkey', valkey)]),
    ...itemsIf(hasValkey(layout, 'ha'), [policy('sentinel', sentinel)]),
  ]);
}
