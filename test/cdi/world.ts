import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  crdNameOf,
  CronJob,
  CustomResourceDefinition,
  Deployment,
  Event,
  findCondition,
  type Kind,
  MutatingWebhookConfiguration,
  Namespace,
  toYaml,
  ValidatingWebhookConfiguration,
} from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { expect, vi } from 'vitest';
import controller, { CDI } from '../../src/controllers/cdi/index.ts';
import {
  DataVolume,
  operandKinds,
  Route,
  SecurityContextConstraints,
  ServiceMonitor,
  VolumePopulator,
} from '../../src/controllers/cdi/kinds.ts';
import { prunedKinds } from '../../src/controllers/cdi/relations.ts';
import { isReady } from '../../src/controllers/cdi/rollout.ts';
import { operandCrds } from '../../src/controllers/cdi/demo/crds.ts';
import { sample } from '../../src/controllers/cdi/demo/index.ts';
import { standInCrd } from '../../src/testing/demo/stand-in-crd.ts';
import { applySample } from '../../src/cli/dev/samples.ts';
import { layoutOf, nameOf } from '../../src/engine/manifests/layout.ts';
import { readObjects } from '../../src/engine/manifests/object-files.ts';
import { accounts } from '../../src/engine/manifests/rbac.ts';
import { kubeconfigOf } from '../support/accounts.ts';
import { type Seen, startApiProxy } from '../support/api-proxy.ts';
import { backUp, empty } from '../support/restore.ts';

export const PATIENCE = { timeoutMs: 90_000 };
export const at = (name: string) => ({ name, namespace: 'cdi' });
export const DEPLOYMENTS = ['cdi-apiserver', 'cdi-deployment', 'cdi-uploadproxy'];
export const CREATED_BY = 'operator.cdi.kubevirt.io/createVersion';
export const UPDATED_BY = 'operator.cdi.kubevirt.io/updateVersion';

/** A cluster has one CDI, so the scenarios take turns on one install. Each leaves it as the next expects it. */
export class World {
  cluster!: TestCluster;
  proxy!: Awaited<ReturnType<typeof startApiProxy>>;
  kubelet!: ReturnType<TestCluster['kubelet']>;
  sample: any = sample;
  /** Mostly fields that only CDI's own pods read. */
  otherSpec: object = {
    workload: { tolerations: [{ operator: 'Exists' }] },
    cloneStrategyOverride: 'csi-clone',
    config: { featureGates: ['Unheard'], podResourceRequirements: { limits: { cpu: 2 } }, fromALaterRelease: true },
  };
  operandCrds: any[] = operandCrds;
  optionalCrds: any[] = [SecurityContextConstraints, Route, ServiceMonitor, VolumePopulator].map((kind) =>
    standInCrd(kind),
  );
  /** A folder with the eleven CRDs. */
  source!: string;
  /** The resource that the methods below speak of. */
  name = 'cdi';
  readonly upstream: string | undefined;
  #engines: Awaited<ReturnType<TestCluster['run']>>[] = [];
  readonly #kubeconfigs = new Map<'gateway' | 'worker', string>();

  /** Slow scenarios to which the CRDs make no difference run only in the first world. */
  get isRepeat() {
    return this.upstream !== undefined;
  }

  /** `upstream` is a folder with the real CRDs and samples. */
  constructor(upstream?: string) {
    this.upstream = upstream && join(upstream, 'cdi');
  }

  async start() {
    const crds = this.upstream ? await this.real('crds/cdis.cdi.kubevirt.io.yaml') : [];
    this.cluster = await startCluster({ controllers: controller, crds });
    this.proxy = await startApiProxy(this.cluster);
    await this.#createAccounts();
    this.kubelet = this.cluster.kubelet({ namespace: 'cdi' });
    if (this.upstream) {
      this.source = join(this.upstream, 'crds/operand');
      this.operandCrds = await this.real('crds/operand');
      this.optionalCrds = [...(await this.real('crds/optional')), standInCrd(VolumePopulator)];
      [{ spec: this.otherSpec }] = await this.real('samples/cdi-quota.yaml');
      [this.sample] = await this.real('samples/cdi-cr.yaml');
    } else {
      this.source = await this.folderOf(operandCrds);
    }
  }

  /** Each role gets the account that `evenkeel manifests` prints for it, and reaches the cluster through the proxy. */
  async #createAccounts() {
    const { cluster } = this;
    const home = 'evenkeel';
    const layout = layoutOf({ controllers: [controller], modules: [], home, image: '', valkeyImage: '', workers: 1 });
    await cluster.create(Namespace, { metadata: { name: home } });
    for (const object of accounts(layout)) await applySample(cluster.kube, object);
    for (const role of ['gateway', 'worker'] as const) {
      this.#kubeconfigs.set(role, await kubeconfigOf(cluster, { name: nameOf(role), namespace: home }, this.proxy.url));
    }
  }

  async stop() {
    await this.cluster?.stop();
    this.proxy?.[Symbol.dispose]();
  }

  async real(path: string): Promise<any[]> {
    return (await readObjects([join(this.upstream!, path)])).map(({ object }) => object);
  }

  async folderOf(crds: object[]) {
    const folder = join(this.cluster.controlPlane.directory, crypto.randomUUID());
    await mkdir(folder);
    await writeFile(join(folder, 'crds.yaml'), await toYaml(crds));
    return folder;
  }

  /** Starts the controller, or starts it anew, with the CRD source and these settings. */
  async run(env: Record<string, string> = {}) {
    await this.halt();
    const settings = { CDI_CRD_SOURCE: this.source, EVENKEEL_NAMESPACE: 'evenkeel', ...env };
    this.#engines = await Promise.all(
      [...this.#kubeconfigs].map(([role, kubeconfig]) =>
        this.cluster.run({ roles: [role], kubeconfig, env: settings }),
      ),
    );
  }

  async halt() {
    await Promise.all(this.#engines.splice(0).map((engine) => engine.stop(30_000)));
  }

  /** The resource, all that it made, and the objects of CDI's kinds, in an order in which they can be restored. */
  async backUp() {
    const optional = [SecurityContextConstraints, Route, ServiceMonitor, VolumePopulator];
    const candidates = [CustomResourceDefinition, ...operandKinds, ...prunedKinds, CronJob, ...optional, CDI];
    const served = await Promise.all(candidates.map((kind) => this.cluster.kube.resolve(kind)));
    return backUp(
      this.cluster,
      candidates.filter((_, index) => served[index]),
      {
        only: ({ metadata: { name, namespace, labels } }, kind) =>
          kind.group.endsWith(CDI.group) ||
          (kind === CustomResourceDefinition && operandKinds.map(crdNameOf).includes(name)) ||
          labels?.[CREATED_BY] ||
          (namespace === 'cdi' && name !== 'default' && name !== 'kube-root-ca.crt'),
      },
    );
  }

  /** Stops the controller, and removes every trace of CDI from the cluster and from Redis. Gives a backup of it. */
  async empty() {
    await this.halt();
    const backup = await this.backUp();
    // The webhooks have no server here, so they go before the objects that they guard.
    const isWebhook = ({ kind }) => kind.kind.endsWith('WebhookConfiguration');
    await empty(this.cluster, backup.filter(isWebhook));
    await empty(this.cluster, backup);
    await this.cluster.redis.client.flushall();
    return backup;
  }

  /** Installs the sample afresh, unless a healthy install is there. */
  async install() {
    const cdi = await this.cdi();
    if (cdi && summary(cdi) === 'Available') return;
    await this.empty();
    this.name = 'cdi';
    await this.create();
    await this.run();
    await this.deployed();
  }

  /** CDI's webhooks have no server here, so they are told to pass over every namespace. */
  async addVolume(metadata: {
    name: string;
    namespace: string;
    labels?: Record<string, string>;
    finalizers?: string[];
  }) {
    for (const [kind, name] of [
      [ValidatingWebhookConfiguration, 'cdi-api-datavolume-validate'],
      [MutatingWebhookConfiguration, 'cdi-api-datavolume-mutate'],
    ] as const) {
      const [webhook] = (await this.get(kind, { name })).webhooks;
      const namespaceSelector = { matchLabels: { none: 'such' } };
      await this.cluster.patch(kind, { name }, { webhooks: [{ ...webhook, namespaceSelector }] });
    }
    await expect.poll(() => this.cluster.create(DataVolume, { metadata, spec: {} })).toBeDefined();
    return this.get(DataVolume, metadata);
  }

  create(name = 'cdi', metadata = {}, spec = this.sample.spec) {
    return this.cluster.create(CDI, { metadata: { name, ...metadata }, spec });
  }

  cdi(): Promise<any> {
    return this.cluster.get(CDI, this);
  }

  edit(spec: object) {
    return this.cluster.patch(CDI, this, { spec });
  }

  /** Edits the spec, and waits for the run that takes it up. */
  async change(spec: object) {
    await this.edit(spec);
    return this.runNow();
  }

  runNow() {
    return this.cluster.runNow(CDI, this, PATIENCE);
  }

  until(test: (cdi: any) => unknown, name = this.name): Promise<any> {
    return this.cluster.waitFor(CDI, { name }, test, PATIENCE);
  }

  /** Waits until CDI is Available and will stay so. The status alone may be from before a run that rolls a Deployment. */
  deployed() {
    const isAvailable = (cdi) => cdi.status?.phase === 'Deployed' && summary(cdi) === 'Available';
    return this.until(
      async (cdi) =>
        isAvailable(cdi) &&
        (await this.deployments()).every(isReady) &&
        isAvailable(await this.cluster.settled(CDI, this, PATIENCE)),
    );
  }

  /** The resource has no timer while a run is queued or under way, so this waits for one. */
  timer() {
    return vi.waitUntil(() => this.cluster.timer(CDI, this), PATIENCE.timeoutMs);
  }

  /** Waits until `Degraded` has this reason, and gives its message. */
  async degraded(reason: string, name = this.name): Promise<string> {
    const cdi = await this.until((found) => findCondition<any>(found, 'Degraded')?.reason === reason, name);
    return findCondition<any>(cdi, 'Degraded').message;
  }

  gone(kind: Kind, target: { name: string; namespace?: string }) {
    return this.cluster.gone(kind, target, PATIENCE);
  }

  /** Checks that further runs store nothing, and that a routine one does not even ask to. */
  async assertQuiet() {
    await this.cluster.assertQuiet(CDI, this, PATIENCE);
    const writesOfRun = async () => {
      const from = this.proxy.requests.length;
      await this.runNow();
      const writes = this.proxy.requests.slice(from).filter(({ verb }) => !/^(get|list|watch)$/.test(verb));
      return writes.map(({ verb, url }) => `${verb} ${url.pathname}`);
    };
    // When the gateway notices a new kind, one run applies everything afresh.
    await expect.poll(writesOfRun).toEqual([]);
  }

  /** Answers 500 to the controller's matching requests, until disposed of. */
  failing(matches: (seen: Seen) => boolean) {
    this.proxy.intercept = (seen, reply) => matches(seen) && Boolean(reply.writeHead(500).end('out of order'));
    return { [Symbol.dispose]: () => void (this.proxy.intercept = undefined) };
  }

  async get(kind: Kind, target: { name: string; namespace?: string }): Promise<any> {
    return this.cluster.get(kind, target);
  }

  deployments(): Promise<any[]> {
    return Promise.all(DEPLOYMENTS.map((name) => this.get(Deployment, at(name))));
  }

  async generations() {
    return (await this.deployments()).map(({ metadata }) => metadata.generation);
  }

  crds(): Promise<any[]> {
    return Promise.all(operandKinds.map((kind) => this.get(CustomResourceDefinition, { name: crdNameOf(kind) })));
  }

  async events() {
    const events = await this.cluster.list(Event, { fields: { 'involvedObject.kind': 'CDI' } });
    return events.map(({ type, reason, message }) => `${type} ${reason} ${message}`);
  }
}

/** The conditions that hold. */
export function summary({ status }): string {
  return (status?.conditions ?? [])
    .filter((condition) => condition.status === 'True')
    .map(({ type }) => type)
    .join();
}
