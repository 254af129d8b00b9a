import type { RequestOptions } from 'node:https';
import type { ConnectionOptions } from 'node:tls';
import type { KubeConfig } from '@kubernetes/client-node';
import { messageOf, SetupError } from '../model/resource/errors.ts';
import { loadKubeconfig } from './kubeconfig.ts';

export interface Credentials {
  readonly server: URL;
  readonly proxy: string | undefined;
  readonly headers: Readonly<Record<string, string>>;
  readonly tls: Pick<ConnectionOptions, 'ca' | 'cert' | 'key' | 'rejectUnauthorized' | 'servername'>;
}

/** Asking client-node reads files and may start a plugin, so an answer serves every request for this long. */
const FRESH_MS = 5000;
/** Wrong credentials must not start an exec plugin for every refused request. */
const RELOAD_GAP_MS = 1000;

/** Keeps tokens and certificates current as files are swapped and plugins' tokens expire. */
export class CredentialSource {
  readonly #paths: string | undefined;
  #config: KubeConfig;
  #current: Promise<Credentials>;
  #fetchedAt = performance.now();
  #reloadedAt = -Infinity;

  private constructor(paths: string | undefined, config: KubeConfig) {
    this.#paths = paths;
    this.#config = config;
    this.#current = credentialsOf(config);
  }

  static async open(paths: string | undefined): Promise<CredentialSource> {
    const source = new CredentialSource(paths, await loadKubeconfig(paths));
    await source.#current.catch((error: unknown) => {
      throw new SetupError(
        `The cluster's credentials cannot be read: ${messageOf(error).trim()}. Check the kubeconfig.`,
      );
    });
    return source;
  }

  get(): Promise<Credentials> {
    if (performance.now() - this.#fetchedAt > FRESH_MS) this.#fetch(() => credentialsOf(this.#config));
    return this.#current;
  }

  /** After a 401. A new KubeConfig is the only way to make client-node forget a token that has not expired. */
  reload(): void {
    if (performance.now() - this.#reloadedAt < RELOAD_GAP_MS) return;
    this.#reloadedAt = performance.now();
    this.#fetch(async () => {
      const config = await loadKubeconfig(this.#paths);
      // `kubectl config use-context` must never move a running controller to another cluster.
      if (config.getCurrentCluster()?.server === this.#config.getCurrentCluster()?.server) this.#config = config;
      return credentialsOf(this.#config);
    });
  }

  #fetch(read: () => Promise<Credentials>): void {
    const previous = this.#current;
    this.#fetchedAt = Infinity;
    // A file can be missing for a moment while it is swapped. If the old credentials are dead, the server says so.
    this.#current = read()
      .catch(() => previous)
      .finally(() => (this.#fetchedAt = performance.now()));
  }
}

async function credentialsOf(config: KubeConfig): Promise<Credentials> {
  const { server, proxyUrl, skipTLSVerify } = config.getCurrentCluster()!;
  const options: RequestOptions = {};
  // client-node also builds an agent, which we do not use, and refuses to for plain HTTP unless this is set.
  if (server.startsWith('http:') && !skipTLSVerify) Object.assign(config.getCurrentCluster()!, { skipTLSVerify: true });
  await config.applyToHTTPSOptions(options);
  const { ca, cert, key, rejectUnauthorized, servername, auth } = options;
  const given = Object.entries(options.headers ?? {}).map(([name, value]) => [
    name.toLowerCase(),
    String(value).trim(),
  ]);
  return {
    server: new URL(server),
    proxy: proxyUrl,
    headers: {
      ...(auth && { authorization: `Basic ${Buffer.from(auth).toString('base64')}` }),
      ...Object.fromEntries(given),
    },
    tls: { ca, cert, key, rejectUnauthorized, servername },
  };
}
