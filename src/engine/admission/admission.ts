import type { Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import type { Controller } from '../../model/controller/controller.ts';
import { drain } from '../http/drain.ts';
import { type Address, listen } from '../http/server.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { WorkQueue } from '../../queue/work-queue.ts';
import { backoffMs } from '../../toolkit/backoff.ts';
import { hasStatus, messageOf, SetupError } from '../../model/resource/errors.ts';
import { webhookConfigurations } from './configurations.ts';
import { Conversions } from './conversion/conversions.ts';
import { versionedResources } from './conversion/resources.ts';
import { type Install, installOf, type InstallOptions } from './install.ts';
import { webhooksOf } from './webhooks.ts';
import { certificateFiles, type IdentitySource, sharedSecret } from './certificates.ts';
import { Hints } from './hints.ts';
import { Registration } from './registration.ts';
import { Repairs } from './repairs.ts';
import { createWebhookServer, present } from './server.ts';

export interface WebhookOptions extends Omit<InstallOptions, 'namespaces'> {
  /** Where to listen. Port 0 in the endpoint's URL stands for the port that this gives. */
  address: Address;
  /** A folder with the certificate. Without it, the gateways issue their own. */
  certDir?: string | undefined;
  /** How often the certificate and the registration are checked. Default: 5 seconds. */
  checkEveryMs?: number | undefined;
}

export interface AdmissionOptions extends WebhookOptions {
  controllers: ReadonlyMap<Controller, unknown>;
  kube: KubeClient;
  namespaces: readonly string[] | undefined;
  log: Logger;
  now: () => number;
  /** The queues of those that have one. */
  queues: ReadonlyMap<Controller, WorkQueue>;
  /** Whether Redis is there, and has been found to be this cluster's. */
  queueIsOpen(): boolean;
  onAnswered(path: string, status: number, seconds: number): void;
}

/** A place in which the API server finds the CA: a webhook configuration or a CRD. */
type Registered = Pick<Registration, 'read' | 'write'>;

/** Serves the webhooks, and keeps them registered and trusted. It needs the API server, and never Redis. */
export class Admission {
  /** With the port that was picked, once it listens. */
  install: Install;
  /** `undefined` unless a resource has older versions. */
  readonly conversions: Conversions | undefined;
  readonly #options: AdmissionOptions;
  readonly #server: FastifyInstance<Server>;
  readonly #repairs: Repairs;
  readonly #stopping = new AbortController();
  #startProblem: string | undefined = 'starting';
  #presented: string | undefined;
  #published: string | undefined;

  constructor(options: AdmissionOptions) {
    const { controllers, kube, namespaces, log, now } = options;
    const { endpoint, name, home } = options;
    this.#options = options;
    this.#repairs = new Repairs(log);
    this.install = installOf([...controllers.keys()], { endpoint, name, home, namespaces });
    this.#server = createWebhookServer(
      webhooksOf([...controllers.keys()]).map((webhook) => {
        const { controller } = webhook;
        const queue = options.queues.get(controller);
        const hints = queue && webhook.hints ? new Hints(controller.resource, queue) : undefined;
        return {
          webhook,
          environment: { controller, settings: controllers.get(controller), kube, namespaces, log, now },
          onAllowed: (request) => (options.queueIsOpen() ? hints?.add(request) : undefined),
        };
      }),
    ).addHook('onResponse', async ({ routeOptions: { url } }, { statusCode, elapsedTime }) => {
      if (url) options.onAnswered(url, statusCode, elapsedTime / 1000);
    });
    const resources = versionedResources([...controllers.keys()]);
    if (resources.length > 0) this.conversions = new Conversions(this.#server, resources, { kube, namespaces, log });
  }

  get port(): number {
    return (this.#server.server.address() as AddressInfo).port;
  }

  /** Only the start counts. A later fault would hit every replica at once, and take a working webhook off its Service. */
  problems(): Record<string, string> {
    return this.#startProblem ? { registration: this.#startProblem } : {};
  }

  /** Resolves once the webhooks are registered, however long the API server takes. Rejects with a `SetupError`. */
  async start(): Promise<void> {
    const { controllers, address, certDir } = this.#options;
    const kube = this.#options.kube.with({ guard: { signal: this.#stopping.signal } });
    const source = certDir ? certificateFiles(certDir) : sharedSecret(kube, this.install);
    await listen(this.#server, address, '--webhook-port');
    const { endpoint } = this.install;
    if ('url' in endpoint) {
      this.install = { ...this.install, endpoint: { url: endpoint.url.replace(/:0$/, `:${this.port}`) } };
    }
    const registrations = webhookConfigurations([...controllers.keys()], this.install).map(
      (configuration) => new Registration(kube, configuration),
    );
    const crds = this.conversions?.register(this.install, kube) ?? [];
    await new Promise<void>((resolve, reject) => {
      this.#maintain(registrations, crds, source, resolve).then(resolve, reject);
    });
  }

  /** The configurations stay, for the other replicas and the next start. */
  async stop(graceMs: number): Promise<void> {
    this.#stopping.abort();
    await this.conversions?.stop();
    if ('service' in this.install.endpoint && !this.#startProblem) await drain(this.#server.server, graceMs);
    // A review that is under way may still have most of its timeout to come.
    const cutOff = globalThis.setTimeout(() => this.#server.server.closeAllConnections(), graceMs);
    await this.#server.close();
    clearTimeout(cutOff);
  }

  async #maintain(
    registrations: Registration[],
    crds: Registered[],
    source: IdentitySource,
    onStarted: () => void,
  ): Promise<void> {
    const { log, checkEveryMs = 5000 } = this.#options;
    const { signal } = this.#stopping;
    const { name, endpoint } = this.install;
    let failures = 0;
    let reported: string | undefined;
    while (!signal.aborted) {
      try {
        await this.#check([...registrations, ...crds], source);
        if (this.#startProblem) {
          if ('url' in endpoint) await Promise.all(registrations.map((each) => each.removeRivalsAt(endpoint.url)));
          log.info({ name, endpoint: 'url' in endpoint ? endpoint.url : endpoint.service }, 'Serving webhooks');
          this.#startProblem = undefined;
          onStarted();
        }
        await this.conversions?.advance();
        [failures, reported] = [0, undefined];
      } catch (error) {
        if (signal.aborted) return;
        if (this.#startProblem && error instanceof SetupError) throw error;
        failures++;
        // A conflict means that another replica was first, and the next check finds what it wrote.
        if (!hasStatus(error, 409) && messageOf(error) !== reported) {
          reported = messageOf(error);
          log.error(`Cannot keep the webhooks registered and their certificate current, retrying. ${reported}`);
          this.#startProblem &&= hasStatus(error, 403) ? 'forbidden' : 'failing';
        }
      }
      const pauseMs = failures > 0 ? backoffMs(failures, 100, checkEveryMs) : checkEveryMs;
      await setTimeout(pauseMs, undefined, { signal }).catch(() => undefined);
    }
  }

  /** A certificate from a new CA is presented one check after that CA was registered, when every API server knows it. */
  async #check(registrations: Registered[], source: IdentitySource): Promise<void> {
    const registered = await Promise.all(registrations.map((registration) => registration.read()));
    const identity = await source(registered.join(''));
    if (identity.cert !== this.#presented && (!this.#presented || identity.bundle === this.#published)) {
      present(this.#server, identity);
      if (this.#presented) this.#options.log.info('The webhooks have a new certificate');
      this.#presented = identity.cert;
    }
    const replaced = await Promise.all(registrations.map((registration) => registration.write(identity.bundle)));
    // The start and a new CA are the gateways' own reasons to write.
    if (!this.#startProblem && identity.bundle === this.#published)
      for (const each of replaced) if (each) this.#repairs.add(each);
    this.#published = identity.bundle;
  }
}
