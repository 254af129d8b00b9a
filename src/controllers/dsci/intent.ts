import { DEFAULT_NAMESPACE, type Dsci } from './resource.ts';

/** What a resource asks for, whichever version it was written in. */
export interface Intent {
  appNamespace: string;
  /** Unset while monitoring is off. */
  monitoringNamespace: string | undefined;
  manifestsUri: string | undefined;
}

export function intentOf({ applicationsNamespace, monitoring = { namespace: '' }, ...spec }: Dsci['spec']): Intent {
  const monitored = monitoring.managementState ? monitoring.managementState === 'Managed' : monitoring.enabled;
  return {
    appNamespace: applicationsNamespace || DEFAULT_NAMESPACE,
    monitoringNamespace: monitored ? monitoring.namespace || DEFAULT_NAMESPACE : undefined,
    manifestsUri: spec.devFlags?.manifestsUri || spec.manifestsUri || undefined,
  };
}

/** The fields that ask for something which is stored but not acted on. */
export function unsupportedFields({ serviceMesh, monitoring }: Dsci['spec']): string[] {
  const asks = {
    serviceMesh: serviceMesh?.managementState === 'Managed',
    'monitoring.metrics': Object.keys(monitoring?.metrics ?? {}).length > 0,
    'monitoring.traces': Object.keys(monitoring?.traces ?? {}).length > 0,
    // `alerting` has no fields. Its presence turns it on.
    'monitoring.alerting': monitoring?.alerting !== undefined,
    'monitoring.collectorReplicas': monitoring?.collectorReplicas !== undefined,
  };
  return Object.entries(asks).flatMap(([field, asked]) => (asked ? field : []));
}
