import { NetworkPolicy, Service } from '../../model/resource/builtin.ts';
import type { BodyOf } from '../../model/resource/kind.ts';
import { type InstallObject, type Layout, objectOf, type Part, PORTS, selectorOf } from './layout.ts';

type PolicySpec = Omit<NonNullable<BodyOf<typeof NetworkPolicy>['spec']>, 'podSelector'>;

/** Pods in a namespace with this label may reach the HTTP ports, as an ingress controller or a sender of events must. */
const CLIENTS = { namespaceSelector: { matchLabels: { 'evenkeel.dev/http-access': 'true' } } };

/** The gateways of 0.1.0 listen here. An upgrade changes the policy at once, while they still answer every review. */
const EARLIER_WEBHOOK_PORT = { protocol: 'TCP', port: 9443 };

export function services(layout: Layout): InstallObject[] {
  const service = (part: Part, ports: Record<string, number>): InstallObject =>
    objectOf(layout, part, Service, {
      spec: {
        selector: selectorOf(part),
        ports: Object.entries(ports).map(([name, port]) => ({ name, port, targetPort: name })),
      },
    });
  return [
    service('gateway', { http: PORTS.http, ...(layout.webhooks && { webhooks: 443 }) }),
    service('worker', { http: PORTS.http }),
    ...(layout.redisSecret ? [] : [service('valkey', { valkey: PORTS.valkey })]),
  ];
}

/** What gateways and workers connect to is left open: only the operator knows where the API server and the rest are. */
export function networkPolicies(layout: Layout): InstallObject[] {
  const policy = (part: Part, spec: PolicySpec): InstallObject =>
    objectOf(layout, part, NetworkPolicy, {
      spec: { podSelector: { matchLabels: selectorOf(part) }, policyTypes: ['Ingress'], ...spec },
    });
  const port = (name: keyof typeof PORTS): { protocol: string; port: number }[] => [
    { protocol: 'TCP', port: PORTS[name] },
  ];
  const http = { from: [CLIENTS], ports: port('http') };
  // No selector can name the API server.
  const webhooks = layout.webhooks ? [{ ports: [...port('webhooks'), EARLIER_WEBHOOK_PORT] }] : [];
  const engine = (['gateway', 'worker'] as const).map((part) => ({ podSelector: { matchLabels: selectorOf(part) } }));
  const valkey = { policyTypes: ['Ingress', 'Egress'], ingress: [{ from: engine, ports: port('valkey') }] };
  return [
    policy('gateway', { ingress: [http, ...webhooks] }),
    policy('worker', { ingress: [http] }),
    ...(layout.redisSecret ? [] : [policy('valkey', valkey)]),
  ];
}
