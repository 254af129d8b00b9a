import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { SetupError } from '../../model/resource/errors.ts';
import { toJson } from '../../model/resource/json.ts';
import type { Credentials } from './credentials.ts';

const REQUEST_TIMEOUT_MS = 60_000;
/** `/apis` answers with every group's resources, as `v2beta1` before Kubernetes 1.30. Other paths fall back to plain JSON. */
const accept = [
  ...['v2', 'v2beta1'].map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`),
  'application/json',
].join(',');
const crdsPath = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

interface Crd {
  metadata?: { name?: string };
  spec?: {
    group: string;
    names: { plural: string };
    versions: { name: string; served: boolean }[];
    conversion?: { webhook?: { clientConfig?: { url?: string } } };
  };
  status?: { conditions?: { type: string; status: string; message?: string }[] | null };
}

interface Discovery {
  items: { metadata: { name: string }; versions?: { version: string; resources?: { resource: string }[] }[] }[];
}

export function servedVersions({ metadata, spec }: Crd): string[] {
  return spec?.versions.filter(({ served }) => served).map(({ name }) => `${metadata?.name}/${name}`) ?? [];
}

/** The few requests that bring a sandbox up. They cost far less CPU than as many runs of kubectl. */
export class AdminClient {
  readonly server: string;
  readonly #credentials: Credentials;

  constructor(server: string, credentials: Credentials) {
    this.server = server;
    this.#credentials = credentials;
  }

  /** Whether a GET succeeds. A server that is not listening yet counts as no. */
  answers(path: string): Promise<boolean> {
    return this.#send('GET', path).then(
      () => true,
      () => false,
    );
  }

  /** Creates or updates the CRD, and waits until it is served. */
  async installCrd(crd: Crd): Promise<void> {
    const name = crd.metadata?.name;
    if (!name) throw new SetupError('A CRD given to the sandbox has no metadata.name.');
    const path = `${crdsPath}/${encodeURIComponent(name)}`;
    await this.#send(
      'PATCH',
      `${path}?fieldManager=evenkeel-sandbox&force=true`,
      await this.#keepingGateway(crd, path),
    );
    const deadline = performance.now() + REQUEST_TIMEOUT_MS;
    while (performance.now() < deadline) {
      const conditions = (JSON.parse(await this.#send('GET', path)) as Crd).status?.conditions ?? [];
      const refusal = conditions.find(({ type, status }) => type === 'NamesAccepted' && status === 'False');
      if (refusal) throw new SetupError(`The names of CRD ${name} were refused: ${refusal.message}`);
      const established = conditions.some(({ type, status }) => type === 'Established' && status === 'True');
      if (established && (await this.#isDiscoverable(crd))) return;
      await setTimeout(100);
    }
    throw new SetupError(`CRD ${name} was not served after ${REQUEST_TIMEOUT_MS / 1000} s.`);
  }

  /** No Service is routed here, so a CRD that a gateway has pointed at its own URL goes on calling that. */
  async #keepingGateway(crd: Crd, path: string): Promise<Crd> {
    const { spec } = crd;
    const webhook = spec?.conversion?.webhook;
    if (!webhook || webhook.clientConfig?.url || !(await this.answers(path))) return crd;
    const url = (JSON.parse(await this.#send('GET', path)) as Crd).spec?.conversion?.webhook?.clientConfig?.url;
    const conversion = { ...spec.conversion, webhook: { ...webhook, clientConfig: { url } } };
    return url ? { ...crd, spec: { ...spec, conversion } } : crd;
  }

  /** Discovery trails the Established condition, and it is what kubectl and the garbage collector go by. */
  async #isDiscoverable({ spec }: Crd): Promise<boolean> {
    if (!spec) return false;
    const { items } = JSON.parse(await this.#send('GET', '/apis')) as Discovery;
    const listed = (items.find(({ metadata }) => metadata.name === spec.group)?.versions ?? [])
      .filter(({ resources }) => resources?.some(({ resource }) => resource === spec.names.plural))
      .map(({ version }) => version);
    return spec.versions.every(({ name, served }) => !served || listed.includes(name));
  }

  #send(method: 'GET' | 'PATCH', path: string, body?: object): Promise<string> {
    const { ca, token } = this.#credentials;
    const headers = { accept, authorization: `Bearer ${token}`, 'content-type': 'application/apply-patch+yaml' };
    const options = { method, headers, ca: ca.cert, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) };
    return new Promise((resolve, reject) => {
      request(this.server + path, options, (response) => {
        const { statusCode = 0 } = response;
        text(response).then((reply) => {
          if (statusCode < 300) resolve(reply);
          else reject(new SetupError(`The sandbox's API server answered ${statusCode} to ${method} ${path}: ${reply}`));
        }, reject);
      })
        .on('error', reject)
        .end(body && toJson(body));
    });
  }
}
