// The command lines of the control plane's programs.
import { files } from './credentials.ts';

/** Socket files in the sandbox's private folder: etcd has no port for other users to reach. It insists on `host:port`. */
const etcdClientUrl = 'unix://etcd-client:0';
const etcdPeerUrl = 'unix://etcd-peer:0';

/** Those that work with no nodes. */
const controllers = [
  'garbagecollector',
  'namespace',
  'serviceaccount',
  'serviceaccount-token',
  'root-ca-cert-publisher',
  'clusterrole-aggregation',
  'deployment',
  'replicaset',
  'statefulset',
  'job',
  'disruption',
  'resourcequota',
  'pvc-protection',
  'pv-protection',
];

export const etcdFlags = [
  '--data-dir=etcd',
  `--listen-client-urls=${etcdClientUrl}`,
  `--advertise-client-urls=${etcdClientUrl}`,
  `--listen-peer-urls=${etcdPeerUrl}`,
  `--initial-advertise-peer-urls=${etcdPeerUrl}`,
  `--initial-cluster=default=${etcdPeerUrl}`,
  // A lone member still waits out an election before it serves.
  '--heartbeat-interval=20',
  '--election-timeout=100',
  '--unsafe-no-fsync',
];

export function apiServerFlags(port: number, hasControllerManager: boolean): string[] {
  return [
    `--etcd-servers=${etcdClientUrl}`,
    '--bind-address=127.0.0.1',
    `--secure-port=${port}`,
    // Without these two it needs a default route, to publish an address that no pod is there to use.
    '--advertise-address=127.0.0.1',
    '--endpoint-reconciler-type=none',
    `--tls-cert-file=${files.servingCert}`,
    `--tls-private-key-file=${files.servingKey}`,
    `--client-ca-file=${files.ca}`,
    `--token-auth-file=${files.tokens}`,
    '--authorization-mode=RBAC',
    '--service-account-issuer=https://kubernetes.default.svc',
    `--service-account-key-file=${files.serviceAccountKey}`,
    `--service-account-signing-key-file=${files.serviceAccountKey}`,
    '--service-cluster-ip-range=10.96.0.0/16',
    // No cluster IP is routed here. This way a call to a Service with no endpoints fails at once, and dials nothing.
    '--enable-aggregator-routing',
    '--allow-privileged',
    // An exec with stdin then reaches the simulated kubelet as a WebSocket, and not as SPDY.
    '--feature-gates=TranslateStreamCloseWebsocketRequests=false',
    '--enable-admission-plugins=OwnerReferencesPermissionEnforcement',
    // It refuses pods until a controller has made the namespace's default account.
    ...(hasControllerManager ? [] : ['--disable-admission-plugins=ServiceAccount']),
    '--profiling=false',
  ];
}

export const controllerManagerFlags = [
  `--kubeconfig=${files.kubeconfig}`,
  `--controllers=${controllers.join(',')}`,
  `--root-ca-file=${files.ca}`,
  `--service-account-private-key-file=${files.serviceAccountKey}`,
  '--leader-elect=false',
  '--secure-port=0',
  '--profiling=false',
  '--kube-api-qps=2000',
  '--kube-api-burst=4000',
];
