// From the flags of `evenkeel manifests` to an install's values.
import type { Controller } from '../../model/controller/controller.ts';
import { settingsOf } from '../../model/controller/settings.ts';
import { SetupError } from '../../model/resource/errors.ts';
import { CREDENTIALS_SECRET } from './credentials.ts';
import { RESERVED_VARIABLES, type Values, VALUES } from './values.ts';

/** Each is also a kustomize component. */
export const EXTRAS = ['keda', 'cert-manager', 'prometheus', 'openshift'] as const;

export interface InstallChoices {
  controllers: readonly Controller[];
  /** What names those controllers on the command line, inside the image. */
  modules: readonly string[];
  /** The install's own namespace. */
  home: string;
  /** What the install is limited to, if it is. */
  namespaces?: readonly string[] | undefined;
  layout?: Values['layout'] | undefined;
  with?: readonly (typeof EXTRAS)[number][] | undefined;
  image: string;
  valkeyImage: string;
  workers: number;
  env?: Readonly<Record<string, string>> | undefined;
  /** Names of Secrets in `home`. */
  envSecret?: string | undefined;
  redisSecret?: string | undefined;
  redisCaSecret?: string | undefined;
}

export function valuesOf(choices: InstallChoices): Values {
  const { controllers, env = {}, envSecret, with: extras = [] } = choices;
  const reserved = RESERVED_VARIABLES.find((name) => name in env);
  if (reserved) {
    throw new SetupError(
      `--env cannot set ${reserved}, which the install sets itself. For an outside Redis use --redis-secret, and put tokens of your own in the Secret "${CREDENTIALS_SECRET}".`,
    );
  }
  const declared = controllers.flatMap(({ installSettings = {} }) => Object.entries(installSettings));
  // A colon before the last slash belongs to the registry's port.
  const [, repository, tag, digest] = /^(.*?)(?::([^:/@]+))?(?:@(.+))?$/.exec(choices.image)!;
  return VALUES.parse({
    layout: choices.layout,
    image: { repository, tag, digest },
    watchNamespaces: choices.namespaces?.toSorted(),
    env: { ...Object.fromEntries(declared), ...env },
    envFrom: envSecret ? [{ secretRef: { name: envSecret } }] : [],
    openShift: extras.includes('openshift'),
    worker: { replicas: choices.workers },
    valkey: { image: choices.valkeyImage },
    redis: { secret: choices.redisSecret, caSecret: choices.redisCaSecret },
    keda: { enabled: extras.includes('keda') },
    certManager: { enabled: extras.includes('cert-manager') },
    prometheus: { enabled: extras.includes('prometheus') },
  });
}

/** What a Secret will add cannot be known here. The pods check again when they start. */
export function checkSettings(controllers: readonly Controller[], { env, envFrom }: Values): void {
  if (envFrom.length > 0) return;
  try {
    for (const controller of controllers) settingsOf(controller, env as Record<string, string>);
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    throw new SetupError(`${error.message} The pods get theirs from --env and --env-secret.`, { cause: error });
  }
}
