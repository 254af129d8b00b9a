import type { Kind } from '../resource/kind.ts';
import { refusal, statusOf } from './refusal.ts';
import type { Transport } from './transport.ts';

/** How the cluster serves a kind. */
export interface Served {
  readonly apiVersion: string;
  readonly plural: string;
  readonly namespaced: boolean;
  readonly hasStatus: boolean;
}

interface ApiResource {
  name: string;
  kind: string;
  namespaced: boolean;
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
      const found = resources.find(({ name, kind: candidate }) => candidate === kind.kind && !name.includes('/'));
      if (!found) continue;
      const hasStatus = resources.some(({ name }) => name === `${found.name}/status`);
      const served = { apiVersion, plural: found.name, namespaced: found.namespaced, hasStatus };
      this.#served.set(nameOf(kind), { served, at: performance.now() });
      return served;
    }
    return undefined;
  }

  forget(kind: Kind): void {
    this.#served.delete(nameOf(kind));
  }

  #resources(apiVersion: string): Promise<ApiResource[]> {
    let asking = this.#asking.get(apiVersion);
    if (!asking) {
      asking = this.#ask(apiVersion).finally(() => this.#asking.delete(apiVersion));
      this.#asking.set(apiVersion, asking);
    }
    return asking;
  }

  async #ask(apiVersion: string): Promise<ApiResource[]> {
    const reply = await this.#transport.send({ method: 'GET', path: apiPath(apiVersion) });
    if (reply.status === 404) return [];
    if (reply.status !== 200) throw refusal(statusOf(reply), { verb: 'discover', object: apiVersion });
    return (JSON.parse(reply.text) as { resources: ApiResource[] | null }).resources ?? [];
  }
}

function nameOf({ apiVersion, kind }: Kind): string {
  return `${apiVersion}/${kind}`;
}
