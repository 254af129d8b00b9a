// What a client's pod needs from others, and whether it is there.
import { ConfigMap, findCondition, type ObjectOf, type Reader, Secret } from 'evenkeel';
import { KeystoneAPI, MetricStorage } from '../neighbours.ts';
import { blocked, faulty, ready, type StepResult } from '../step-results.ts';
import type { PodInputs } from './manifests.ts';
import { BUNDLE_KEY, type Client } from './resource.ts';

export const inputKinds = [KeystoneAPI, ConfigMap, Secret, MetricStorage] as const;

export interface Inputs {
  keystones: ObjectOf<typeof KeystoneAPI>[];
  config: ObjectOf<typeof ConfigMap> | undefined;
  secret: ObjectOf<typeof Secret> | undefined;
  bundle: ObjectOf<typeof Secret> | undefined;
  metrics: ObjectOf<typeof MetricStorage> | undefined;
}

export async function readInputs({ spec }: Client, ctx: Reader<(typeof inputKinds)[number]>): Promise<Inputs> {
  const [keystones, config, secret, bundle, metrics] = await Promise.all([
    ctx.list(KeystoneAPI),
    ctx.get(ConfigMap, spec.openStackConfigMap),
    ctx.get(Secret, spec.openStackConfigSecret),
    spec.caBundleSecretName ? ctx.get(Secret, spec.caBundleSecretName) : undefined,
    ctx.get(MetricStorage, 'metric-storage'),
  ]);
  return { keystones, config, secret, bundle, metrics };
}

export function checkKeystone({ keystones }: Inputs): StepResult {
  const [keystone, another] = keystones;
  if (!keystone) return blocked('Waiting for a KeystoneAPI', 5);
  if (another) return faulty(`The namespace has ${keystones.length} KeystoneAPIs, and must have one`, 5);
  return findCondition(keystone, 'Ready')?.status === 'True'
    ? ready('Keystone is ready')
    : blocked(`Waiting for KeystoneAPI ${keystone.metadata.name} to be ready`, 5);
}

export function checkConfig({ spec }: Client, { config, secret }: Inputs): StepResult {
  if (!config) return blocked(`Waiting for ConfigMap ${spec.openStackConfigMap}`, 10);
  return secret ? ready('The configuration is there') : blocked(`Waiting for Secret ${spec.openStackConfigSecret}`, 10);
}

export function checkBundle({ spec }: Client, { bundle }: Inputs): StepResult {
  if (!spec.caBundleSecretName || bundle?.data?.[BUNDLE_KEY] !== undefined) return ready('The TLS input is complete');
  return faulty(`Secret ${spec.caBundleSecretName} ${bundle ? `has no ${BUNDLE_KEY}` : 'does not exist'}`, 10);
}

export function podInputsOf({ config, secret, bundle, metrics }: Inputs): PodInputs {
  return {
    files: [config?.data, config?.binaryData, secret?.data, bundle?.data],
    prometheusTls: Boolean(metrics?.spec?.prometheusTls?.secretName),
  };
}
