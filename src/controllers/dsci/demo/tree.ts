// A small manifest tree with the layout, object names and placeholders of the published ones. Its pods run nothing.
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { toYaml } from 'evenkeel';

/** File contents by path. */
export type Files = Record<string, string>;

const RBAC = 'rbac.authorization.k8s.io';

function object(apiVersion: string, kind: string, name: string, body: object = {}): object {
  return { apiVersion, kind, metadata: { name }, ...body };
}

function configMap(name: string, data: Record<string, string>): object {
  return object('v1', 'ConfigMap', name, { data });
}

function service(name: string, app: string, port: number): object {
  return object('v1', 'Service', name, { spec: { selector: { app }, ports: [{ port }] } });
}

function route(name: string, termination: string): object {
  return object('route.openshift.io/v1', 'Route', name, {
    spec: { to: { kind: 'Service', name }, tls: { termination } },
  });
}

function claim(name: string): object {
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  return object('v1', 'PersistentVolumeClaim', name, { spec });
}

function deployment(app: string, configMaps: string[], args: string[] = [], annotations: object = {}): object {
  const volumes = configMaps.map((name) => ({ name: `${name}-config`, configMap: { name } }));
  const containers = [{ name: app, image: `registry.example/${app}:1`, args }];
  const template = { metadata: { labels: { app }, annotations }, spec: { containers, volumes } };
  return object('apps/v1', 'Deployment', app, { spec: { selector: { matchLabels: { app } }, template } });
}

function probes(skipVerify: boolean): object {
  const module = `{ prober: http, http: { tls_config: { insecure_skip_verify: ${skipVerify} } } }`;
  return configMap('blackbox', { 'blackbox.yml': `modules:\n  http_2xx: ${module}\n` });
}

const ALERTMANAGER_YML = `global:
  smtp_from: alerts@devshift.net
  smtp_smarthost: <smtp_host>:<smtp_port>
  smtp_auth_username: "<smtp_username>"
  smtp_auth_password: '<smtp_password>'
route: { receiver: mail }
receivers:
  - { name: mail, email_configs: [{ to: <user_emails> }] }
  - { name: pager, pagerduty_configs: [{ service_key: <pagerduty_token> }] }
  - { name: heartbeat, webhook_configs: [{ url: <snitch_url> }] }
`;

const PROMETHEUS_YML = `scrape_configs:
  - job_name: dashboard
    static_configs:
      - targets: [dashboard-<odh_application_namespace>.<console_domain>]
  - job_name: probes
    static_configs:
      - targets: [blackbox-exporter.<odh_monitoring_project>.svc]
`;

const DIRECTORIES: Record<string, { objects: object[]; bases?: string[] }> = {
  'osd-configs': {
    objects: [
      object(`${RBAC}/v1`, 'ClusterRole', 'dedicated-admins-mgmt-role', {
        rules: [{ apiGroups: [''], resources: ['configmaps'], verbs: ['get', 'update'] }],
      }),
      object(`${RBAC}/v1`, 'RoleBinding', 'dedicated-admins-mgmt-rolebinding', {
        roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'dedicated-admins-mgmt-role' },
        subjects: [{ kind: 'Group', name: 'dedicated-admins' }],
      }),
    ],
  },
  'monitoring/alertmanager': {
    objects: [
      configMap('alertmanager', { 'alertmanager.yml': ALERTMANAGER_YML, 'default.tmpl': '<html>{{ .Status }}</html>' }),
      service('alertmanager', 'prometheus', 443),
      route('alertmanager', 'Reencrypt'),
      claim('alertmanager-data'),
    ],
  },
  'monitoring/prometheus/apps': { objects: [configMap('prometheus', { 'prometheus.yml': PROMETHEUS_YML })] },
  'monitoring/prometheus/base': {
    objects: [
      object('v1', 'ServiceAccount', 'prometheus'),
      object(`${RBAC}/v1`, 'ClusterRole', 'prometheus-scraper', {
        rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['list'] }],
      }),
      object('authorization.openshift.io/v1', 'ClusterRoleBinding', 'prometheus-scraper', {
        roleRef: { name: 'prometheus-scraper' },
        subjects: [{ kind: 'ServiceAccount', name: 'prometheus', namespace: 'elsewhere' }],
      }),
      deployment('prometheus', ['prometheus', 'alertmanager'], ['--web.external-url=https://<set_alertmanager_host>'], {
        alertmanager: '<alertmanager_config_hash>',
        prometheus: '<prometheus_config_hash>',
      }),
      service('prometheus', 'prometheus', 9091),
      route('prometheus', 'reencrypt'),
      claim('prometheus-data'),
    ],
  },
  'monitoring/blackbox-exporter/base': {
    objects: [deployment('blackbox-exporter', ['blackbox']), service('blackbox-exporter', 'blackbox-exporter', 9114)],
  },
  'monitoring/blackbox-exporter/internal': { objects: [probes(true)], bases: ['../base'] },
  'monitoring/blackbox-exporter/external': { objects: [probes(false)], bases: ['../base'] },
  'monitoring/segment': {
    objects: [
      configMap('odh-segment-key-config', { segmentKeyEnabled: 'true' }),
      object('v1', 'Secret', 'odh-segment-key', { stringData: { segmentKey: 'not-a-key' } }),
    ],
  },
};

/** The two files of a directory that kustomize renders as these objects, after those of `bases`. */
export async function directoryOf(path: string, objects: object[], bases: string[] = []): Promise<Files> {
  return {
    [`${path}/kustomization.yaml`]: await toYaml([{ resources: [...bases, 'objects.yaml'] }]),
    [`${path}/objects.yaml`]: await toYaml(objects),
  };
}

export async function sampleTree(): Promise<Files> {
  const files: Files = {};
  for (const [path, { objects, bases }] of Object.entries(DIRECTORIES)) {
    Object.assign(files, await directoryOf(path, objects, bases));
  }
  return files;
}

export async function writeTree(root: string, files: Files): Promise<void> {
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), text);
  }
}
