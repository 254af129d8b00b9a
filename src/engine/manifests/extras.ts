// Objects for KEDA, cert-manager and the Prometheus Operator. `deploy/components` is written from these too.
import { readFile } from 'node:fs/promises';
import { NetworkPolicy } from '../../model/resource/builtin.ts';
import { packagePath } from '../../package-files.ts';
import { parseYaml } from '../../toolkit/yaml.ts';
import { NAMESPACE_NAME } from '../admission/configurations.ts';
import { all, call, entriesOf, isDeferred, itemsIf } from './deferred.ts';
import { type InstallObject, labelsOf, type Layout, nameOf, PORTS, selectorOf } from './layout.ts';
import { portsOf } from './network.ts';

export function keda(layout: Layout): InstallObject[] {
  const { enabled, namespace, minReplicas, maxReplicas, targetValue } = layout.values.keda;
  const [apiVersion, name] = ['keda.sh/v1alpha1', nameOf('keda', layout)];
  const trigger = {
    type: 'metrics-api',
    metricType: 'AverageValue',
    metadata: {
      url: `http://${gatewayHost(layout)}:${PORTS.http}/api/controllers`,
      valueLocation: 'demand',
      targetValue: isDeferred(targetValue) ? call('toJson', targetValue) : String(targetValue),
      authMode: 'bearer',
    },
    authenticationRef: { name },
  };
  return itemsIf(enabled, [
    extra(layout, { apiVersion, kind: 'TriggerAuthentication' }, name, {
      secretTargetRef: [{ parameter: 'token', name: layout.credentialsSecret, key: 'EVENKEEL_READ_TOKEN' }],
    }),
    extra(layout, { apiVersion, kind: 'ScaledObject' }, name, {
      scaleTargetRef: { name: nameOf('worker', layout) },
      minReplicaCount: minReplicas,
      maxReplicaCount: maxReplicas,
      pollingInterval: 5,
      cooldownPeriod: 120,
      // When the number cannot be had, work may still be waiting.
      fallback: { failureThreshold: 3, replicas: 1 },
      triggers: [trigger],
    }),
    ...httpAccess(layout, name, selectorOf(layout, 'gateway'), namespace),
  ]);
}

/** A CA, and the webhooks' certificate from it. The gateways still register the CA. */
export function certManager(layout: Layout): InstallObject[] {
  const [issuer, certificate] = ['Issuer', 'Certificate'].map((kind) => ({ apiVersion: 'cert-manager.io/v1', kind }));
  const [ca, name] = [nameOf('webhooks-ca', layout), nameOf('webhooks', layout)];
  return itemsIf(all(layout.webhooks, layout.values.certManager.enabled), [
    extra(layout, issuer!, ca, { selfSigned: {} }),
    extra(layout, certificate!, ca, {
      secretName: ca,
      commonName: 'evenkeel webhook CA',
      isCA: true,
      duration: '87600h0m0s',
      // With the same key, certificates from before a renewal stay valid.
      privateKey: { algorithm: 'ECDSA', rotationPolicy: 'Never' },
      issuerRef: { name: ca },
    }),
    extra(layout, issuer!, name, { ca: { secretName: ca } }),
    extra(layout, certificate!, name, {
      secretName: name,
      dnsNames: [gatewayHost(layout)],
      usages: ['digital signature', 'server auth'],
      privateKey: { algorithm: 'ECDSA', rotationPolicy: 'Always' },
      issuerRef: { name },
    }),
  ]);
}

export async function prometheus(layout: Layout): Promise<InstallObject[]> {
  const { enabled, namespace, labels, alerts } = layout.values.prometheus;
  if (!enabled) return [];
  const [apiVersion, name] = ['monitoring.coreos.com/v1', nameOf('prometheus', layout)];
  const [rules] = await parseYaml(await readFile(packagePath('deploy/monitoring/alerts.yaml'), 'utf8'));
  const monitor = {
    // Gateways and workers are one job, as the alerts expect.
    jobLabel: 'app.kubernetes.io/instance',
    selector: { matchLabels: layout.selector },
    endpoints: [{ port: 'http', interval: '30s' }],
  };
  return itemsIf(enabled, [
    extra(layout, { apiVersion, kind: 'ServiceMonitor' }, name, monitor, labels),
    ...httpAccess(layout, name, layout.selector, namespace),
    ...itemsIf(alerts, [extra(layout, { apiVersion, kind: 'PrometheusRule' }, name, rules, labels)]),
  ]);
}

function gatewayHost(layout: Layout): string {
  return `${nameOf('gateway', layout)}.${layout.home}.svc`;
}

function httpAccess(layout: Layout, name: string, pods: Record<string, string>, namespace: string): InstallObject[] {
  const from = [{ namespaceSelector: { matchLabels: { [NAMESPACE_NAME]: namespace } } }];
  const spec = {
    podSelector: { matchLabels: pods },
    policyTypes: ['Ingress'],
    ingress: [{ from, ports: portsOf('http') }],
  };
  return itemsIf(layout.values.networkPolicy.enabled, [extra(layout, NetworkPolicy, name, spec)]);
}

function extra(
  layout: Layout,
  { apiVersion, kind }: { apiVersion: string; kind: string },
  name: string,
  spec: unknown,
  labels: Record<string, string> = {},
): InstallObject {
  const metadata = { name, namespace: layout.home, labels: { ...labelsOf(layout), ...entriesOf(labels) } };
  return { apiVersion, kind, metadata, spec };
}
