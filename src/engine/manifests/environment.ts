import type { V1EnvVar } from '@kubernetes/client-node';
import { settingsOf } from '../../model/controller/settings.ts';
import { SetupError } from '../../model/resource/errors.ts';
import { CREDENTIALS, CREDENTIALS_SECRET } from './credentials.ts';
import { type Layout, nameOf, PORTS } from './layout.ts';

export const REDIS_CA_FOLDER = '/etc/evenkeel/redis';

const RESERVED = [
  ...CREDENTIALS,
  'REDIS_URL',
  'REDIS_SENTINEL_PASSWORD',
  'REDIS_CA_FILE',
  'EVENKEEL_NAMESPACE',
  'EVENKEEL_POD',
];

export function credential(name: (typeof CREDENTIALS)[number]): V1EnvVar {
  return fromSecret(name, CREDENTIALS_SECRET);
}

/** The kubelet expands `$(NAME)` in arguments and values, and reads `$$` as `$`. */
export function literal(text: string): string {
  return text.split('$').join('$$');
}

/** What gateways and workers have in common. Their settings must agree, as both compute the code's version from them. */
export function sharedVariables(layout: Layout): V1EnvVar[] {
  // Installs may share an outside Redis, and no two have the same namespace.
  const values = { REDIS_PREFIX: layout.home, ...settingsFor(layout) };
  return [...redisVariables(layout), ...Object.entries(values).map(([name, text]) => ({ name, value: literal(text) }))];
}

function settingsFor({ controllers, env = {}, envSecret }: Layout): Record<string, string> {
  const reserved = RESERVED.find((name) => name in env);
  if (reserved) {
    throw new SetupError(
      `--env cannot set ${reserved}, which the install sets itself. For an outside Redis use --redis-secret, and put tokens of your own in the Secret "${CREDENTIALS_SECRET}".`,
    );
  }
  const declared = controllers.flatMap(({ installSettings = {} }) => Object.entries(installSettings));
  const values = { ...Object.fromEntries(declared), ...env };
  // What a Secret will add cannot be known here. The pods check again when they start.
  if (!envSecret) {
    try {
      for (const controller of controllers) settingsOf(controller, values);
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      throw new SetupError(`${error.message} The pods get theirs from --env and --env-secret.`, { cause: error });
    }
  }
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== ''));
}

function redisVariables({ redisSecret, redisCaSecret }: Layout): V1EnvVar[] {
  if (!redisSecret) {
    const value = `redis://:$(REDIS_PASSWORD)@${nameOf('valkey')}:${PORTS.valkey}`;
    return [credential('REDIS_PASSWORD'), { name: 'REDIS_URL', value }];
  }
  return [
    fromSecret('REDIS_URL', redisSecret),
    fromSecret('REDIS_SENTINEL_PASSWORD', redisSecret, true),
    ...(redisCaSecret ? [{ name: 'REDIS_CA_FILE', value: `${REDIS_CA_FOLDER}/ca.crt` }] : []),
  ];
}

function fromSecret(key: string, name: string, optional?: true): V1EnvVar {
  return { name: key, valueFrom: { secretKeyRef: { name, key, optional } } };
}
