import type { RequestOptions } from 'node:https';
import { setTimeout } from 'node:timers/promises';
import type { ConnectionOptions } from 'node:tls';
import { messageOf, SetupError } from '../model/resource/errors.ts';
import { unlessAborted } from '../toolkit/abort.ts';
import { type Kubeconfig, loadKubeconfig } from './kubeconfig.ts';

export interface Credentials {
  readonly server: URL;
  readonly proxy: string | undefined;
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly tls: Pick<ConnectionOptions, 'ca' | 'cert' | 'key' | 'rejectUnauthorized' | 'servername'>;
}

/** Asking client-node reads files, so an answer serves every request for this long. */
const FRESH_MS = 5000;
/** Wrong credentials must not start an exec plugin for every refused request. */
const RELOAD_GAP_MS = 1000;
/** An exec plugin that takes longer than this is probably waiting for somebody to log in. */
const PATIENCE_MS = 5000;

/** Keeps tokens and certificates current as files are swapped and plugins' tokens expire. */
export class CredentialSource {
  readonly #paths: string | undefined;
  readonly #closing = new AbortController();
  #kubeconfig: Kubeconfig;
  #current!: Promise<Credentials>;
  #lastGood: Credentials | undefined;
  #fetchingSince: number | undefined;
  #fetchedAt = -Infinity;
  #reloadedAt = -Infinity;

  private constructor(paths: string | undefined, kubeconfig: Kubeconfig) {
    this.#paths = paths;
    this.#kubeconfig = kubeconfig;
  }

  /** It does not wait for a login, so that the process can answer probes and signals meanwhile. */
  static async open(paths: string | undefined): Promise<CredentialSource> {
    const source = new CredentialSource(paths, await loadKubeconfig(paths));
    await Promise.race([source.get(), setTimeout(PATIENCE_MS, undefined, { ref: false })]);
    return source;
  }

  /** Set while every request is held up. */
  get problem(): string | undefined {
    const { plugin } = this.#kubeconfig;
    const waitedMs = performance.now() - (this.#fetchingSince ?? Infinity);
    return plugin && waitedMs > PATIENCE_MS ? `waiting for the exec plugin ${plugin.name}` : undefined;
  }

  /** `signal` ends this caller's wait. A login that is under way goes on, for the others. */
  get(signal?: AbortSignal): Promise<Credentials> {
    if (performance.now() - this.#fetchedAt > FRESH_MS) this.#fetch();
    return signal && this.#fetchingSince !== undefined ? unlessAborted(this.#current, signal) : this.#current;
  }

  /** After a 401. A new KubeConfig is the only way to make client-node forget a token that has not expired. */
  reload(): void {
    if (this.#fetchingSince !== undefined || performance.now() - this.#reloadedAt < RELOAD_GAP_MS) return;
    this.#reloadedAt = performance.now();
    this.#fetch(async () => {
      this.#kubeconfig.plugin?.forget();
      const kubeconfig = await loadKubeconfig(this.#paths);
      // `kubectl config use-context` must never move a running controller to another cluster.
      if (serverOf(kubeconfig) === serverOf(this.#kubeconfig)) this.#kubeconfig = kubeconfig;
    });
  }

  /** Ends an exec plugin that is running. */
  close(): void {
    this.#closing.abort();
  }

  #fetch(prepare?: () => Promise<void>): void {
    [this.#fetchedAt, this.#fetchingSince] = [Infinity, performance.now()];
    this.#current = Promise.resolve(prepare?.())
      .then(async () => (this.#lastGood = await credentialsOf(this.#kubeconfig, this.#closing.signal)))
      .catch((error: unknown) => {
        // A file can be missing for a moment while it is swapped. If the old credentials are dead, the server says so.
        if (this.#lastGood) return this.#lastGood;
        throw new SetupError(
          `The cluster's credentials cannot be read: ${messageOf(error).trim()}. Check the kubeconfig.`,
        );
      })
      .finally(() => ([this.#fetchedAt, this.#fetchingSince] = [performance.now(), undefined]));
  }
}

function serverOf({ config }: Kubeconfig): string {
  return config.getCurrentCluster()!.server;
}

async function credentialsOf(kubeconfig: Kubeconfig, signal: AbortSignal): Promise<Credentials> {
  const { config, plugin, impersonation, proxy } = kubeconfig;
  const { server, skipTLSVerify } = config.getCurrentCluster()!;
  const options: RequestOptions = {};
  // client-node also builds an agent, which we do not use, and refuses to for plain HTTP unless this is set.
  if (server.startsWith('http:') && !skipTLSVerify) Object.assign(config.getCurrentCluster()!, { skipTLSVerify: true });
  await config.applyToHTTPSOptions(options);
  const { ca, cert, key, rejectUnauthorized, servername, auth } = options;
  const given = Object.entries(options.headers ?? {}).map(([name, value]) => [
    name.toLowerCase(),
    String(value).trim(),
  ]);
  const { token, clientCertificateData, clientKeyData } = (await plugin?.credential(signal)) ?? {};
  return {
    server: new URL(server),
    proxy,
    headers: {
      ...(auth && { authorization: `Basic ${Buffer.from(auth).toString('base64')}` }),
      ...Object.fromEntries(given),
      ...(token && { authorization: `Bearer ${token.trim()}` }),
      ...impersonation,
    },
    tls: { ca, cert: clientCertificateData ?? cert, key: clientKeyData ?? key, rejectUnauthorized, servername },
  };
}
