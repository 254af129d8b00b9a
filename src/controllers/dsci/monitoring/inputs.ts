// What managed monitoring reads from the cluster. Each read subscribes, so the resource runs again when a missing
// object appears.
import { Secret, secretValues } from 'evenkeel';
import type { DsciContext } from '../relations.ts';
import { Route } from '../kinds.ts';
import { OPERATOR_NAMESPACE } from '../platform.ts';

/** Which key fills which placeholder. With no namespace, the Secret is in the monitoring namespace. */
const SOURCES: { name: string; namespace?: string; keys: Record<string, string> }[] = [
  { name: 'redhat-rhods-deadmanssnitch', keys: { SNITCH_URL: '<snitch_url>' } },
  { name: 'redhat-rhods-pagerduty', keys: { PAGERDUTY_KEY: '<pagerduty_token>' } },
  {
    name: 'redhat-rhods-smtp',
    keys: { host: '<smtp_host>', port: '<smtp_port>', username: '<smtp_username>', password: '<smtp_password>' },
  },
  {
    name: 'addon-managed-odh-parameters',
    namespace: OPERATOR_NAMESPACE,
    keys: { 'notification-email': '<user_emails>' },
  },
];

export const CREDENTIAL_PLACEHOLDERS = SOURCES.flatMap(({ keys }) => Object.values(keys));

/** The decoded values by placeholder, and the Secrets and keys that are not there. */
export async function readCredentials(
  monitoringNamespace: string,
  ctx: DsciContext,
): Promise<{ credentials: Record<string, string>; missing: string[] }> {
  const credentials: Record<string, string> = {};
  const missing: string[] = [];
  for (const { name, namespace = monitoringNamespace, keys } of SOURCES) {
    const data = secretValues(await ctx.get(Secret, { name, namespace }));
    const absent = Object.keys(keys).filter((key) => data[key] === undefined);
    if (absent.length > 0) missing.push(`Secret ${namespace}/${name} to have ${absent.join(', ')}`);
    else for (const [key, placeholder] of Object.entries(keys)) credentials[placeholder] = data[key]!;
  }
  return { credentials, missing };
}

export async function readRouteHost(name: string, namespace: string, ctx: DsciContext): Promise<string | undefined> {
  return (await ctx.get(Route, { name, namespace }))?.spec.host || undefined;
}

export function readConsoleHost(ctx: DsciContext): Promise<string | undefined> {
  return readRouteHost('console', 'openshift-console', ctx);
}
