import { ReconcileError } from '../model/resource/errors.ts';
import type { Kind } from '../model/resource/kind.ts';
import { refusal, statusOf } from './refusal.ts';
import type { Transport } from './transport.ts';

/** How the cluster serves a kind. */
export interface Served {
  readonly apiVersion: string;
  readonly plural: string;
  readonly namespaced: boolean;
  readonly hasStatus: boolean;
  readonly hasScale?: boolean;
  /** Its objects cannot be read back, as with a SubjectAccessReview. */
  readonly isCreateOnly?: boolean;
}

interface ApiResource {
  name: string;
  kind: string;
  namespaced: boolean;
  verbs?: string[];
}

/** The kind's objects exist, and cannot be reached by the versions that its definition names. */
export class VersionNotServedError extends ReconcileError {
  /** Each as an `apiVersion`. */
  readonly served: readonly string[];

  constructor(kind: Kind, served: readonly string[]) {
    const message = `The cluster serves ${kind.kind} as ${served.join(', ')}, and not as ${kind.apiVersion}. Change the kind's apiVersion, or add to its otherVersions`;
    super({ reason: 'VersionNotServed', message, object: kind.id });
    this.served = served;
  }
}

/** A CRD can gain or lose its status subresource without any request failing. */
const REMEMBER_MS = 60_000;

export function apiPath(apiVersion: string): string {
  return apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

/** Asks about one group version at a time, so an API that is down holds up only those who use it. */
export class Discovery {
  readonly #transport: Transport;
  readonly #served = new Map<string, { served: Served; at: number }>();
  readonly #asking = new Map<string, Promise<ApiResource[]>>();

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** `undefined` if the cluster lacks the kind. That answer is never remembered, as the kind may arrive at any moment. */
  async resolve(kind: Kind): Promise<Served | undefined> {
    const known = this.#served.get(nameOf(kind));
    if (known && performance.now() - known.at < REMEMBER_MS) return known.served;
    for (const version of kind.versions) {
      const apiVersion = kind.group ? `${kind.group}/${version}` : version;
      const resources = await this.#resources(apiVersion);
      const found = findKind(resources, kind);
      if (!found) continue;
      const has = (subresource: string): boolean =>
        resources.some(({ name }) => name === `${found.name}/${subresource}`);
      const served = {
        apiVersion,
        plural: found.name,
        namespaced: found.namespaced,
        hasStatus: has('status'),
        hasScale: has('scale'),
        isCreateOnly: found.verbs?.join() === 'create',
      };
      this.#served.set(nameOf(kind), { served, at: performance.now() });
      return served;
    }
    return undefined;
  }

  /** For a kind that did not resolve: throws if the cluster has it in other versions, as it is then not absent. */
  async refuseOtherVersions(kind: Kind): Promise<void> {
    const group = kind.group
      ? await this.#ask<{ versions: { groupVersion: string; version: string }[] | null }>(
          `/apis/${kind.group}`,
          kind.group,
        )
      : { versions: [{ groupVersion: 'v1', version: 'v1' }] };
    const served: string[] = [];
    for (const { groupVersion, version } of group?.versions ?? []) {
      if (!kind.versions.includes(version) && findKind(await this.#resources(groupVersion), kind))
        served.push(groupVersion);
    }
    if (served.length > 0) throw new VersionNotServedError(kind, served);
  }

  forget(kind: Kind): void {
    this.#served.delete(nameOf(kind));
  }

  #resources(apiVersion: string): Promise<ApiResource[]> {
    let asking = this.#asking.get(apiVersion);
    if (!asking) {
      asking = this.#ask<{ resources: ApiResource[] | null }>(apiPath(apiVersion), apiVersion)
        .then((list) => list?.resources ?? [])
        .finally(() => this.#asking.delete(apiVersion));
      this.#asking.set(apiVersion, asking);
    }
    return asking;
  }

  async #ask<Body>(path: string, object: string): Promise<Body | undefined> {
    const reply = await this.#transport.send({ method: 'GET', path });
    if (reply.status === 404) return undefined;
    if (reply.status !== 200) throw refusal(statusOf(reply), { verb: 'discover', object });
    return JSON.parse(reply.text) as Body;
  }
}

function findKind(resources: readonly ApiResource[], { kind }: Kind): ApiResource | undefined {
  return resources.find((resource) => resource.kind === kind && !resource.name.includes('/'));
}

function nameOf({ id, versions }: Kind): string {
  return `${id} ${versions.join()}`;
}
