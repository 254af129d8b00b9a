import { applyOver } from '../../kube/apply-over.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasStatus, SetupError } from '../../model/resource/errors.ts';
import type { Kind } from '../../model/resource/kind.ts';
import type { KubeObject } from '../../model/resource/object.ts';
import { MANAGED_BY } from '../../model/resource/ownership.ts';
import { type Configuration, configurationKinds, DEFINITION, type Entry } from './configurations.ts';
import type { Replaced } from './repairs.ts';

type Stored = KubeObject<{ webhooks?: Entry[] }>;

/** Longer than a rollout takes. A gateway that outlives it has seen the rollout undone, and registers its own rules again. */
const YIELD_MS = 10 * 60_000;
/**
 * Helm and others delete an install's configurations before its gateways. One that a gateway put back in between would
 * outlive the install, and refuse every request.
 */
const REMOVAL_MS = 30_000;

export function isOurs({ metadata }: KubeObject): boolean {
  return Object.entries(MANAGED_BY).every(([label, value]) => metadata.labels?.[label] === value);
}

/** Whether it is from an install's YAML or chart. Gateways give this label to no other. */
function isPrinted({ metadata }: KubeObject): boolean {
  return metadata.labels?.['app.kubernetes.io/instance'] !== undefined;
}

/**
 * Keeps one webhook configuration in the cluster. Of gateways whose definitions differ, the last to start has its way.
 *
 * It patches what exists, and so comes to own only the fields that it changes. In a printed configuration that is the CA
 * alone: whoever applies the install sees no drift, and meets no conflict with new rules.
 */
export class Registration {
  readonly #kube: KubeClient;
  readonly #kind: Kind;
  readonly #wanted: Configuration;
  readonly #definition: string;
  #stored: Stored | undefined;
  #written: { version: string; bundle: string | undefined } | undefined;
  #hadItsWay = false;
  #yieldingSince: number | undefined;
  #printed: { seenAt: number; metadata: Stored['metadata'] } | undefined;

  constructor(kube: KubeClient, wanted: Configuration) {
    this.#kube = kube;
    this.#kind = Object.values(configurationKinds).find(({ kind }) => kind === wanted.kind)!;
    this.#wanted = wanted;
    this.#definition = wanted.metadata.annotations![DEFINITION]!;
  }

  /** Returns the CAs that are registered. Call it before reading the bundle, so that `write` cannot put back an older one. */
  async read(): Promise<string> {
    const { kind, metadata } = this.#wanted;
    this.#stored = await this.#kube.get(this.#kind, metadata);
    // Helm puts its own name in the label.
    if (this.#stored && !isOurs(this.#stored) && !this.#stored.metadata.annotations?.[DEFINITION]) {
      throw new SetupError(`The ${kind} ${metadata.name} is not evenkeel's. Choose another name with --webhook-name.`);
    }
    if (this.#stored && isPrinted(this.#stored))
      this.#printed = { seenAt: performance.now(), metadata: this.#stored.metadata };
    return Buffer.from(this.#stored?.webhooks?.[0]?.clientConfig.caBundle ?? '', 'base64').toString();
  }

  /** Without a bundle, whichever is registered stays. Returns what was there, if it had to be changed. */
  async write(bundle: string | undefined): Promise<Replaced | undefined> {
    const found = this.#stored;
    const mayBeRemoval = this.#printed && performance.now() - this.#printed.seenAt <= REMOVAL_MS;
    const isMissed = this.#wanted.webhooks.length > 0 && !mayBeRemoval;
    if (found || isMissed) await this.#update(bundle);
    this.#hadItsWay = true;
    return this.#stored?.metadata.resourceVersion === found?.metadata.resourceVersion
      ? undefined
      : (found ?? this.#wanted);
  }

  async #update(bundle: string | undefined): Promise<void> {
    const stored = this.#stored;
    const caBundle = bundle ? Buffer.from(bundle).toString('base64') : stored?.webhooks?.[0]?.clientConfig.caBundle;
    const trusting = (entries: Entry[] = []): Entry[] =>
      entries.map((entry) => ({ ...entry, clientConfig: { ...entry.clientConfig, caBundle } }));

    if (stored && this.#yieldsTo(stored)) {
      if ((stored.webhooks ?? []).every(({ clientConfig }) => clientConfig.caBundle === caBundle)) return;
      await this.#patch(stored, trusting(stored.webhooks));
    } else if (
      !stored ||
      stored.metadata.resourceVersion !== this.#written?.version ||
      bundle !== this.#written.bundle
    ) {
      const { metadata } = this.#wanted;
      const webhooks = trusting(this.#wanted.webhooks);
      if (stored)
        await this.#patch(stored, webhooks, { annotations: metadata.annotations, managedFields: released(stored) });
      else
        this.#stored = await applyOver(this.#kube, this.#kind, undefined, { metadata: this.#newMetadata(), webhooks });
      this.#written = { version: this.#stored!.metadata.resourceVersion, bundle };
    }
  }

  /**
   * Deletes other configurations of evenkeel's that call this URL, which a start with other controllers has left.
   * Their CA is not the one being served, so they could only fail requests.
   */
  async removeRivalsAt(url: string): Promise<void> {
    try {
      const configurations: Stored[] = await this.#kube.list(this.#kind, { labels: MANAGED_BY });
      for (const { metadata, webhooks } of configurations) {
        if (metadata.name === this.#wanted.metadata.name || !webhooks?.[0]?.clientConfig.url?.startsWith(`${url}/`))
          continue;
        await this.#kube.delete(this.#kind, metadata, { preconditions: { resourceVersion: metadata.resourceVersion } });
      }
    } catch (error) {
      // An account that is limited to its own name cannot have left any.
      if (!hasStatus(error, 403)) throw error;
    }
  }

  /** Helm and Argo CD know their objects by labels and annotations, so a printed configuration gets its own back. */
  #newMetadata(): Configuration['metadata'] {
    const { name, labels, annotations } = this.#wanted.metadata;
    const printed = this.#printed?.metadata;
    return { name, labels: printed?.labels ?? labels, annotations: { ...printed?.annotations, ...annotations } };
  }

  #yieldsTo({ metadata }: Stored): boolean {
    const replaced = this.#hadItsWay && metadata.annotations?.[DEFINITION] !== this.#definition;
    this.#yieldingSince = replaced ? (this.#yieldingSince ?? Date.now()) : undefined;
    return replaced && Date.now() - this.#yieldingSince! < YIELD_MS;
  }

  async #patch(stored: Stored, webhooks: Entry[], metadata: object = {}): Promise<void> {
    const { name, resourceVersion } = stored.metadata;
    this.#stored = await this.#kube.patch(
      this.#kind,
      { name },
      // The API server counts an empty list as a change each time, which every other gateway would then answer.
      { metadata: { ...metadata, resourceVersion }, webhooks: webhooks.length > 0 ? webhooks : null },
    );
  }
}

/** The managed fields without a gateway's claim to all the rules, if a printed configuration has one from an apply. */
function released(stored: Stored): KubeObject['metadata']['managedFields'] {
  const { managedFields = [] } = stored.metadata;
  const others = managedFields.filter(({ manager, operation }) => manager !== 'evenkeel' || operation !== 'Apply');
  return isPrinted(stored) && others.length > 0 && others.length < managedFields.length ? others : undefined;
}
