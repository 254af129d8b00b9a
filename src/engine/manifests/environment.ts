import type { V1EnvVar } from '@kubernetes/client-node';
import type { CREDENTIALS } from './credentials.ts';
import { call, entry, flatMapEntries, is, isDeferred, itemsIf, itemsOf, not } from './deferred.ts';
import { isSmall, type Layout, nameOf, PORTS } from './layout.ts';

export const REDIS_CA_FOLDER = '/etc/evenkeel/redis';
/** What the Sentinels call the primary. */
export const SENTINEL_GROUP = 'evenkeel';

export const OWN_NAMESPACE = fromPod('EVENKEEL_NAMESPACE', 'metadata.namespace');
export const OWN_NAME = fromPod('EVENKEEL_POD', 'metadata.name');

export function credential({ credentialsSecret }: Layout, name: (typeof CREDENTIALS)[number]): V1EnvVar {
  return fromSecret(name, credentialsSecret);
}

/** The kubelet expands `$(NAME)` in arguments and values, and reads `$$` as `$`. */
export function literal(text: string): string {
  return isDeferred(text) ? call('replace', '$', '$$', text) : text.split('$').join('$$');
}

/** The Services of the three Valkeys of the `ha` layout. Each leads to one pod, and gives it an address that lasts. */
export function memberServices(layout: Layout): string[] {
  return [0, 1, 2].map((index) => nameOf(`valkey-${index}`, layout));
}

/** What gateways and workers have in common. Their settings must agree, as both compute the code's version from them. */
export function sharedVariables(layout: Layout): V1EnvVar[] {
  return [
    OWN_NAMESPACE,
    ...redisVariables(layout),
    ...itemsIf(not(entry(layout.values.env, 'REDIS_PREFIX')), [{ name: 'REDIS_PREFIX', value: layout.redisPrefix }]),
    ...settings(layout),
    ...(itemsOf(layout.values.extraEnv) as V1EnvVar[]),
  ];
}

export function settings({ values }: Layout): V1EnvVar[] {
  return flatMapEntries(values.env, (name, text) => itemsIf(text, [{ name, value: literal(text) }]));
}

function redisVariables(layout: Layout): V1EnvVar[] {
  const { secret, caSecret } = layout.values.redis;
  const outside = [
    fromSecret('REDIS_URL', secret),
    fromSecret('REDIS_SENTINEL_PASSWORD', secret, true),
    ...itemsIf(caSecret, [{ name: 'REDIS_CA_FILE', value: `${REDIS_CA_FOLDER}/ca.crt` }]),
  ];
  const url = (scheme: string, place: string): V1EnvVar => ({
    name: 'REDIS_URL',
    value: `${scheme}://:$(REDIS_PASSWORD)@${place}`,
  });
  const sentinels = [
    url('redis+sentinel', `${memberServices(layout).join(',')}/${SENTINEL_GROUP}`),
    { name: 'REDIS_SENTINEL_PASSWORD', value: '$(REDIS_PASSWORD)' },
  ];
  const single = itemsIf(
    isSmall(layout),
    [url('redis', `127.0.0.1:${PORTS.valkey}`)],
    [url('redis', `${nameOf('valkey', layout)}:${PORTS.valkey}`)],
  );
  const own = [credential(layout, 'REDIS_PASSWORD'), ...itemsIf(is(layout.values.layout, 'ha'), sentinels, single)];
  return itemsIf(secret, outside, own);
}

function fromSecret(key: string, name: string, optional?: true): V1EnvVar {
  return { name: key, valueFrom: { secretKeyRef: { name, key, optional } } };
}

function fromPod(name: string, fieldPath: string): V1EnvVar {
  return { name, valueFrom: { fieldRef: { fieldPath } } };
}
