import { isDeepStrictEqual } from 'node:util';
import type { KubeClient } from '../../../kube/client.ts';
import { CustomResourceDefinition } from '../../../model/resource/builtin.ts';
import { clientConfigOf, type Endpoint } from '../../../model/resource/endpoint.ts';
import { crdNameOf, type ObjectOf } from '../../../model/resource/kind.ts';
import { conversionPath } from '../../../model/resource/versions/crd.ts';
import type { Versioned } from '../../../model/resource/versions/versions.ts';
import type { Replaced } from '../repairs.ts';

export type StoredCrd = ObjectOf<typeof CustomResourceDefinition>;

/** What it writes is given up at once. See `#disown`. */
const MANAGER = 'evenkeel-conversion';

export function storageOf({ spec }: Pick<StoredCrd, 'spec'>): string {
  return spec.versions.find(({ storage }) => storage)!.name;
}

/** The versions that objects may still be stored in, the one for storage aside. */
export function staleVersionsOf(crd: StoredCrd): string[] {
  return crd.status?.storedVersions?.filter((version) => version !== storageOf(crd)) ?? [];
}

/** Keeps the gateways' address and CA in one CRD. The rest of the CRD belongs to whoever installs it. */
export class CrdRegistration {
  readonly resource: Versioned;
  readonly #kube: KubeClient;
  readonly #endpoint: Endpoint;
  #stored: StoredCrd | undefined;
  #hadItsWay = false;

  constructor(kube: KubeClient, resource: Versioned, endpoint: Endpoint) {
    this.resource = resource;
    this.#kube = kube.with({ manager: MANAGER });
    this.#endpoint = endpoint;
  }

  /** The CRD as it was last seen, if it calls this install. */
  get crd(): StoredCrd | undefined {
    const config = this.#stored?.spec.conversion?.webhook?.clientConfig;
    if (!config) return undefined;
    const endpoint = this.#endpoint;
    const isOurs =
      'url' in endpoint
        ? config.url !== undefined
        : config.service?.namespace === endpoint.service.namespace && config.service.name === endpoint.service.name;
    return isOurs ? this.#stored : undefined;
  }

  /** Returns the CAs that are registered. */
  async read(): Promise<string> {
    this.#stored = (await this.#kube.get(CustomResourceDefinition, { name: crdNameOf(this.resource) })) as StoredCrd;
    return Buffer.from(this.crd?.spec.conversion!.webhook!.clientConfig!.caBundle ?? '', 'base64').toString();
  }

  /** Without a bundle, whichever is registered stays. Returns what was there, if it had to be changed. */
  async write(bundle: string | undefined): Promise<Replaced | undefined> {
    let replaced: Replaced | undefined;
    const config = this.#stored?.spec.conversion?.webhook?.clientConfig;
    // A Service with a CA is another install's, which converts too. One without has never been served.
    if (config && (this.crd ?? (!config.caBundle || (config.url && !this.#hadItsWay)))) {
      const { url, service } = clientConfigOf(this.#endpoint, conversionPath(this.resource));
      const wanted = {
        // Of gateways with different URLs, the last to start has its way.
        url: url && this.#hadItsWay ? (config.url ?? url) : url,
        service,
        caBundle: bundle ? Buffer.from(bundle).toString('base64') : config.caBundle,
      };
      if (!isDeepStrictEqual(wanted, { url: config.url, service: config.service, caBundle: config.caBundle })) {
        const clientConfig = { ...wanted, url: wanted.url ?? null, service: wanted.service ?? null };
        replaced = this.#stored;
        await this.patch({ spec: { conversion: { webhook: { clientConfig } } } });
      }
    }
    await this.#disown();
    this.#hadItsWay = true;
    return replaced;
  }

  /** Fails with a conflict if the CRD has changed since it was last seen. */
  async patch(patch: { metadata?: object; spec?: object; status?: object }): Promise<void> {
    const { name, resourceVersion } = this.#stored!.metadata;
    const conditional = { ...patch, metadata: { ...patch.metadata, resourceVersion } };
    const subresource = patch.status && 'status';
    this.#stored = (await this.#kube.patch(CustomResourceDefinition, { name }, conditional, subresource)) as StoredCrd;
    if (patch.spec) await this.#disown();
  }

  /**
   * An apply leaves other managers' fields alone, and a CA with no webhook is invalid. So if the CA were ours, the API
   * server would refuse every later CRD with one version: the one of a rollback, and the one that drops the older version.
   */
  async #disown(): Promise<void> {
    const entries = this.#stored?.metadata.managedFields ?? [];
    const others = entries.filter(({ manager, fieldsV1 }) => manager !== MANAGER || !fieldsV1?.['f:spec']);
    // An empty list would mean "no change".
    if (others.length < entries.length)
      await this.patch({ metadata: { managedFields: others.length ? others : [{}] } });
  }
}
