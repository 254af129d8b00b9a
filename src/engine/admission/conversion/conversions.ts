import type { Server } from 'node:https';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { hasStatus, messageOf } from '../../../model/resource/errors.ts';
import type { Versioned } from '../../../model/resource/versions/versions.ts';
import type { Install } from '../install.ts';
import { CrdRegistration } from './crd-registration.ts';
import { Migration, type MigrationOptions } from './migration.ts';
import { hasAnchor, isBeingRemoved, REMOVAL_PATH, retire } from './removal.ts';
import { addConversionRoute } from './route.ts';

const removalReview = z.object({
  request: z.object({ uid: z.string().max(256), name: z.string().optional(), dryRun: z.boolean().optional() }),
});
const CONFLICT_ATTEMPTS = 5;

/** All that a gateway does for resources with older versions: it converts them, migrates them, and lets go of their CRDs. */
export class Conversions {
  readonly #resources: readonly Versioned[];
  readonly #options: MigrationOptions;
  #install: Install | undefined;
  #migrations: Migration[] = [];
  #hadAnchor: boolean | undefined;
  /** By whether the anchor counts. */
  readonly #retiring = new Map<boolean, Promise<string[]>>();

  constructor(server: FastifyInstance<Server>, resources: readonly Versioned[], options: MigrationOptions) {
    this.#resources = resources;
    this.#options = options;
    for (const resource of resources) addConversionRoute(server, resource, options.log);
    server.post(REMOVAL_PATH, async ({ body }, reply) => {
      const request = removalReview.safeParse(body).data?.request;
      if (!request) return reply.code(400).send({ message: 'This is not an AdmissionReview' });
      const response = {
        uid: request.uid,
        allowed: true,
        warnings: request.dryRun ? [] : await this.#retireIfRemoved(this.#isAnchoredAccount(request.name)),
      };
      return { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response };
    });
  }

  /** Returns what keeps the CA in the CRDs. */
  register(install: Install, kube: MigrationOptions['kube']): CrdRegistration[] {
    const registrations = this.#resources.map((resource) => new CrdRegistration(kube, resource, install.endpoint));
    this.#install = install;
    this.#migrations = registrations.map((registration) => new Migration(registration, this.#options));
    return registrations;
  }

  /** Call it at each check, after the registrations. */
  async advance(): Promise<void> {
    this.#hadAnchor ??= await hasAnchor(this.#options.kube, this.#install!);
    await Promise.all(this.#migrations.map((migration) => migration.advance())).catch((error: unknown) => {
      // Another gateway wrote first. Checking again sooner would shorten the waits, which are counted in checks.
      if (!hasStatus(error, 409)) throw error;
    });
  }

  notices(): NonNullable<Migration['notice']>[] {
    return this.#migrations.flatMap(({ notice }) => notice ?? []);
  }

  /** When a namespace is deleted by itself, its pods are stopped before its accounts go. */
  async stop(): Promise<void> {
    for (const migration of this.#migrations) migration.stop();
    await this.#retireIfRemoved(false);
  }

  /** In a generated install, the gateways' account has the name of their Service. */
  #isAnchoredAccount(name: string | undefined): boolean {
    const endpoint = this.#hadAnchor ? this.#install?.endpoint : undefined;
    return endpoint !== undefined && 'service' in endpoint && endpoint.service.name === name;
  }

  #retireIfRemoved(byAnchor: boolean): Promise<string[]> {
    const retiring =
      this.#retiring.get(byAnchor) ?? this.#retire(byAnchor, 1).finally(() => this.#retiring.delete(byAnchor));
    this.#retiring.set(byAnchor, retiring);
    return retiring;
  }

  async #retire(byAnchor: boolean, attempt: number): Promise<string[]> {
    const [install, { log }] = [this.#install, this.#options];
    // An API server that does not answer must not hold up a stop.
    const kube = this.#options.kube.with({ guard: { signal: AbortSignal.timeout(5000) } });
    try {
      if (!install || !(await isBeingRemoved(kube, install, byAnchor))) return [];
      const registrations = this.#resources.map((resource) => new CrdRegistration(kube, resource, install.endpoint));
      const refusals = await Promise.all(registrations.map((each) => retire(each, (message) => log.info(message))));
      const warnings = refusals.flatMap((refusal) =>
        refusal ? `${refusal} Install it again, and let the migration finish.` : [],
      );
      for (const warning of warnings) log.error(warning);
      return warnings;
    } catch (error) {
      if (hasStatus(error, 409) && attempt < CONFLICT_ATTEMPTS) return this.#retire(byAnchor, attempt + 1);
      log.warn(`Cannot tell whether the CRDs should stop calling this install. ${messageOf(error)}`);
      return [];
    }
  }
}
