import { hash } from 'node:crypto';
import { ConfigMap, Deployment, Secret } from 'evenkeel';
import { install } from '../components/install.ts';
import type { Plan } from '../components/plan.ts';
import type { DsciContext } from '../relations.ts';
import { type Installer, isPartOfOpenDataHub } from '../installer.ts';
import type { Intent } from '../intent.ts';
import { is, type Rendered } from '../sources/rendered.ts';
import { mountAsSecrets, secretsWithCredentials } from './credentials.ts';
import { fill, type Values } from './fill.ts';
import { readConsoleHost, readCredentials, readRouteHost } from './inputs.ts';

/** Applies Alertmanager, Prometheus and the probes, if they are planned. Returns what there is to wait for. */
export async function installMonitoring(
  plan: Plan,
  intent: Intent,
  installer: Installer,
  ctx: DsciContext,
): Promise<string[]> {
  const { appNamespace, monitoringNamespace: namespace } = intent;
  if (!namespace || !plan.alertmanager) return [];
  const { credentials, missing } = await readCredentials(namespace, ctx);
  if (missing.length > 0) return missing;

  const values: Values = {
    ...credentials,
    '<odh_monitoring_project>': namespace,
    '<odh_application_namespace>': appNamespace,
    // One published version of the manifests has this misspelling.
    '<odh_application_namepsace>': appNamespace,
  };
  const alertmanager = fill(plan.alertmanager, { ...values, '@devshift.net': '@rhmw.io' });
  await install(alertmanager, installer, ctx);

  const host = await readRouteHost('alertmanager', namespace, ctx);
  if (!host) return [`Route ${namespace}/alertmanager to have a host`];
  values['<set_alertmanager_host>'] = host;
  values['<console_domain>'] = ((await readConsoleHost(ctx)) ?? host).replace(/^[^.]*\./, '');

  // These two are pod annotations, so a change to either configuration restarts the pod.
  const rest = [plan.prometheus ?? [], plan['blackbox-exporter'] ?? []].flat();
  values['<alertmanager_config_hash>'] = hashOf(filesOf('alertmanager', alertmanager)?.['alertmanager.yml']);
  values['<prometheus_config_hash>'] = hashOf(inKeyOrder(filesOf('prometheus', fill(rest, values))));

  await remountRunning(rest, secretsWithCredentials([...plan.alertmanager, ...rest]), ctx);
  await install(fill(rest, values), installer, ctx);
  return [];
}

/**
 * Switches running Deployments' volumes from ConfigMap to Secret. An apply cannot remove the `configMap` field that
 * another operator set, and a volume cannot have both.
 */
async function remountRunning(objects: Rendered[], secrets: string[], ctx: DsciContext): Promise<void> {
  for (const object of objects) {
    const volumes = is(Deployment, object) ? object.spec?.template.spec?.volumes : undefined;
    if (!volumes?.some(({ secret }) => secrets.includes(secret?.secretName ?? ''))) continue;
    await ctx.update(
      Deployment,
      object.metadata,
      (running) => isPartOfOpenDataHub(running) && mountAsSecrets(running, secrets),
    );
  }
}

function filesOf(name: string, objects: Rendered[]): Record<string, string> | undefined {
  for (const object of objects.filter(({ metadata }) => metadata.name === name)) {
    if (is(ConfigMap, object)) return object.data;
    if (is(Secret, object)) return object.stringData;
  }
  return undefined;
}

function inKeyOrder(files: Record<string, string> | undefined): string | undefined {
  return (
    files &&
    Object.keys(files)
      .toSorted()
      .map((name) => files[name])
      .join('')
  );
}

function hashOf(text: string | undefined): string | undefined {
  return text === undefined ? undefined : hash('sha256', text, 'base64');
}
