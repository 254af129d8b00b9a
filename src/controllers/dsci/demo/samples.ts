import { OPERATOR_NAMESPACE } from '../platform.ts';

export interface SampleSecret {
  apiVersion: 'v1';
  kind: 'Secret';
  metadata: { name: string; namespace: string };
  stringData: Record<string, string>;
}

/** The four Secrets that managed monitoring waits for, with made-up values. */
export function monitoringSecrets(monitoringNamespace: string, password = 'smtp-pass-1'): SampleSecret[] {
  const secret = (name: string, stringData: Record<string, string>, namespace = monitoringNamespace): SampleSecret => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name, namespace },
    stringData,
  });
  return [
    secret('redhat-rhods-deadmanssnitch', { SNITCH_URL: 'https://snitch.example/c0ffee' }),
    secret('redhat-rhods-pagerduty', { PAGERDUTY_KEY: '0123456701234567' }),
    secret('redhat-rhods-smtp', { host: 'mail.example', port: '2587', username: 'postmaster-7', password }),
    secret('addon-managed-odh-parameters', { 'notification-email': 'oncall@example.com' }, OPERATOR_NAMESPACE),
  ];
}
