import type { Controller } from '../../model/controller/controller.ts';
import type { PolicyRule } from '../../model/controller/permissions.ts';
import { MutatingWebhookConfiguration, Secret, ValidatingWebhookConfiguration } from '../../model/resource/builtin.ts';
import { digest } from '../../model/resource/digest.ts';
import type { Endpoint } from '../../model/resource/endpoint.ts';

export interface InstallOptions {
  endpoint: Endpoint;
  /** Of both configurations and of the Secret. */
  name?: string | undefined;
  /** The gateways' own namespace. Default: the Service's. */
  home?: string | undefined;
  /** What the install is limited to, if it is. */
  namespaces?: readonly string[] | undefined;
}

/** What tells one install's webhooks from another's. */
export interface Install extends InstallOptions {
  name: string;
  secretNamespace: string;
}

/** Replicas, and later versions, must arrive at the same name. A URL is no part of it, as ports come and go. */
export function installOf(controllers: readonly Controller[], options: InstallOptions): Install {
  const { endpoint, namespaces } = options;
  const service = 'service' in endpoint ? endpoint.service : undefined;
  const home = options.home ?? service?.namespace;
  const served = controllers.map(({ name, resource }) => `${name} ${resource.id}`).toSorted();
  const scope = namespaces?.toSorted();
  const name = service
    ? `${service.name}.${service.namespace}`
    : Buffer.from(digest(JSON.stringify([served, scope])))
        .toString('hex')
        .slice(0, 12);
  return {
    ...options,
    home,
    namespaces: scope,
    name: options.name ?? `${name}.webhooks.evenkeel.dev`,
    secretNamespace: home ?? scope?.[0] ?? 'default',
  };
}

/** The name that the API server expects in the certificate. */
export function hostOf(endpoint: Endpoint): string {
  return 'url' in endpoint
    ? new URL(endpoint.url).hostname
    : `${endpoint.service.name}.${endpoint.service.namespace}.svc`;
}

/**
 * What a gateway needs for registration, across the cluster, and for the certificate Secret, in `secretNamespace`.
 * It creates by server-side apply, so even that right can be limited to one name.
 */
export function webhookRules({ name }: Install): { cluster: PolicyRule[]; secretNamespace: PolicyRule[] } {
  const rights = { resourceNames: [name], verbs: ['get', 'create', 'patch'] };
  const kinds = [MutatingWebhookConfiguration, ValidatingWebhookConfiguration];
  return {
    cluster: [{ apiGroups: [kinds[0]!.group], resources: kinds.map(({ plural }) => plural), ...rights }],
    secretNamespace: [{ apiGroups: [''], resources: [Secret.plural], ...rights }],
  };
}
