// Objects for APIs that only some clusters have.
import { Secret } from 'evenkeel';
import { populatorSources, Route, SecurityContextConstraints, ServiceMonitor, VolumePopulator } from '../kinds.ts';
import type { Settings } from '../settings.ts';
import { type Desired, metricsLabel, named, want } from './object.ts';
import { prometheusRole } from './roles.ts';
import { UPLOAD_PROXY } from './workloads.ts';

export const SCC_NAME = 'containerized-data-importer';

/**
 * `users` is the object's current list. An apply replaces the whole list, so entries that others added must be given
 * again.
 */
export function securityContextConstraints(namespace: string, users: readonly string[]): Desired {
  const ours = ['cdi-sa', 'cdi-cronjob'].map((account) => `system:serviceaccount:${namespace}:${account}`);
  return want(SecurityContextConstraints, {
    metadata: named(SCC_NAME),
    users: [...new Set([...users, ...ours])],
    runAsUser: { type: 'MustRunAsNonRoot' },
    seLinuxContext: { type: 'MustRunAs' },
    supplementalGroups: { type: 'MustRunAs' },
    seccompProfiles: ['runtime/default'],
    requiredDropCapabilities: ['ALL'],
    volumes: [
      'configMap',
      'csi',
      'downwardAPI',
      'emptyDir',
      'ephemeral',
      'persistentVolumeClaim',
      'projected',
      'secret',
    ],
    allowPrivilegeEscalation: false,
    allowPrivilegedContainer: false,
    allowHostDirVolumePlugin: false,
    allowHostIPC: false,
    allowHostNetwork: false,
    allowHostPID: false,
    allowHostPorts: false,
    readOnlyRootFilesystem: false,
    // The schema requires these three fields, even when they are null.
    priority: null,
    allowedCapabilities: null,
    defaultAddCapabilities: null,
  });
}

export function uploadRoute(namespace: string, destinationCACertificate: string): Desired {
  return want(Route, {
    // The timeout is long because no data flows while an uploaded image is converted.
    metadata: { ...named(UPLOAD_PROXY, namespace), annotations: { 'haproxy.router.openshift.io/timeout': '60m' } },
    spec: {
      to: { kind: 'Service', name: UPLOAD_PROXY },
      tls: { termination: 'reencrypt', insecureEdgeTerminationPolicy: 'Redirect', destinationCACertificate },
    },
  });
}

export function volumePopulators(): Desired[] {
  return populatorSources.map(({ group, kind }) =>
    want(VolumePopulator, { metadata: named(kind.toLowerCase()), sourceKind: { group, kind } }),
  );
}

export function monitoring({ CDI_NAMESPACE: namespace, MONITORING_NAMESPACE }: Settings): Desired[] {
  const token = 'cdi-metrics-reader-token';
  return [
    ...prometheusRole(namespace, MONITORING_NAMESPACE),
    want(Secret, {
      metadata: {
        ...named(token, namespace, metricsLabel),
        annotations: { 'kubernetes.io/service-account.name': 'cdi-metrics-reader' },
      },
      type: 'kubernetes.io/service-account-token',
    }),
    want(ServiceMonitor, {
      metadata: named('service-monitor-cdi', namespace, { ...metricsLabel, 'openshift.io/cluster-monitoring': '' }),
      spec: {
        selector: { matchLabels: metricsLabel },
        namespaceSelector: { matchNames: [namespace] },
        endpoints: [
          {
            port: 'metrics',
            scheme: 'https',
            tlsConfig: { insecureSkipVerify: true },
            authorization: { credentials: { name: token, key: 'token' } },
          },
        ],
      },
    }),
  ];
}
