// One sandbox with the stand-ins, and a namespace in it for each scenario.
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Controller, defineController, findCondition, type Kind, parseYaml, StatefulSet, waiting } from 'evenkeel';
import { type SimulatedKubelet, startCluster, type TestCluster } from 'evenkeel/testing';
import { OpenStackClient } from '../../src/controllers/openstack/client/resource.ts';
import { isObserved } from '../../src/controllers/openstack/conditions.ts';
import { OpenStackControlPlane } from '../../src/controllers/openstack/control-plane/resource.ts';
import controllers from '../../src/controllers/openstack/index.ts';
import { OpenStackVersion } from '../../src/controllers/openstack/version/resource.ts';
import { standIns } from '../../src/controllers/openstack/demo/index.ts';
import { KeystoneAPI, standInFor } from '../../src/controllers/openstack/demo/kinds.ts';
import { controlPlaneSample, keystoneSample, releaseSettings } from '../../src/controllers/openstack/demo/samples.ts';
import { workerRights } from '../../src/engine/manifests/rights.ts';
import { crdOf } from '../../src/model/resource/crd.ts';
import { createAccount, kubeconfigOf } from '../support/accounts.ts';

export const OK = 'True/Ready';
export const UNKNOWN = 'Unknown/Init';
export const WAITING = 'False/Requested/Info';
export const FAILED = 'False/Error/Warning';
const PAUSED = 'evenkeel.dev/paused';
export const PAUSE = { metadata: { annotations: { [PAUSED]: 'true' } } };
export const RESUME = { metadata: { annotations: { [PAUSED]: null } } };
export const WITH_KEYSTONE = { keystone: {}, galera: {}, memcached: {} };
export const PATIENCE = { timeoutMs: 90_000 };

/** A condition as `status/reason/severity`. */
export function state(object: any, type: string) {
  const condition = findCondition<any>(object, type);
  return condition && [condition.status, condition.reason, condition.severity].filter(Boolean).join('/');
}

export const message = (object: any, type: string): string => findCondition<any>(object, type)?.message;
export const controllerOf = (object: any) =>
  object.metadata.ownerReferences?.find((owner: any) => owner.controller)?.uid;

async function documentsIn(folder: string): Promise<any[]> {
  const files = (await readdir(folder)).map(async (name) => parseYaml(await readFile(join(folder, name), 'utf8')));
  return (await Promise.all(files)).flat();
}

export class World {
  cluster!: TestCluster;
  kubelet!: SimulatedKubelet;
  samples!: any[];
  versionSample: any;
  readonly held = new Set<string>();
  readonly upstream: string | undefined;
  #operator: Awaited<ReturnType<TestCluster['run']>>[] = [];
  #workerKubeconfig!: string;
  #realCrds: any[] = [];

  /** `upstream` is a folder with the real CRDs and samples. */
  constructor(upstream?: string) {
    this.upstream = upstream && join(upstream, 'openstack');
  }

  async start() {
    this.#realCrds = this.upstream ? await documentsIn(join(this.upstream, 'crds')) : [];
    const samples = await documentsIn(join(this.upstream ?? import.meta.dirname, 'samples'));
    this.samples = samples.filter(({ kind }) => kind === OpenStackControlPlane.kind);
    this.versionSample = samples.find(({ kind }) => kind === OpenStackVersion.kind);
    // The legacy CRD comes later, so that most scenarios run without it.
    const crds = this.#realCrds.filter(({ spec }) => spec.group !== 'rabbitmq.com');
    const holdable = standIns.map((standIn) => this.#holdable(standIn));
    this.cluster = await startCluster({ controllers: [...controllers, ...holdable], crds });
    this.kubelet = this.cluster.kubelet();
    await this.cluster.run({ controllers: holdable });
    this.#workerKubeconfig = await this.#workerAccount();
    await this.operate(releaseSettings('A'));
  }

  /** Starts the operator, in place of the one that runs. */
  async operate(env: Record<string, string>, { webhooks = true, prefix = '' } = {}) {
    await this.stopOperator();
    // Under another prefix, the operator finds Redis empty.
    const common = { controllers, env, ...(prefix && { redis: { url: this.cluster.valkey.url, prefix } }) };
    this.#operator = [
      await this.cluster.run({ ...common, roles: ['gateway'], webhooks }),
      await this.cluster.run({ ...common, roles: ['worker'], kubeconfig: this.#workerKubeconfig }),
    ];
  }

  async stopOperator() {
    await Promise.all(this.#operator.splice(0).map((engine) => engine.stop()));
    await this.cluster.removeWebhooks();
  }

  /** Pauses what earlier scenarios left, which would otherwise take up the operator's time. */
  async retire() {
    for (const kind of [OpenStackControlPlane, OpenStackVersion, OpenStackClient] as Kind[]) {
      // One that is being deleted may be gone before it can be patched.
      const objects = (await this.cluster.list(kind)).filter(
        ({ metadata }) => !metadata.annotations?.[PAUSED] && !metadata.deletionTimestamp,
      );
      await Promise.all(objects.map((object) => this.cluster.patch(kind, object, PAUSE)));
    }
  }

  async install(kinds: Kind[]) {
    const real = (kind: Kind) => this.#realCrds.find(({ spec }) => spec.names.kind === kind.kind);
    await this.cluster.controlPlane.installCrds(kinds.map((kind) => real(kind) ?? crdOf(standInFor(kind))));
  }

  async site() {
    return new Site(this, await this.cluster.namespace('openstack'));
  }

  /** A new site whose control plane has been created, and has become `Ready`. */
  async readySite(spec: Record<string, unknown> = {}) {
    const site = await this.site();
    if (spec.keystone) await site.addKeystone();
    await site.createPlane(spec);
    await site.until('Ready', OK);
    return site;
  }

  /** A kubeconfig with just the rights that an install gives its workers. */
  async #workerAccount() {
    const { cluster } = this;
    return kubeconfigOf(cluster, await createAccount(cluster, workerRights({ controllers })));
  }

  #holdable(standIn: Controller) {
    const { resource, owns, reads } = standIn;
    return defineController({
      resource,
      owns,
      reads,
      reconcile: (object, ctx) =>
        this.held.has(`${resource.kind}/${object.metadata.namespace}/${object.metadata.name}`)
          ? waiting({ reason: 'Held' })
          : standIn.reconcile!(object, ctx as any),
    });
  }
}

/** A namespace with at most one control plane, called `openstack`. */
export class Site {
  readonly cluster: TestCluster;
  readonly namespace: string;
  readonly plane: { name: string; namespace: string };
  readonly #world: World;

  constructor(world: World, namespace: string) {
    this.#world = world;
    this.cluster = world.cluster;
    this.namespace = namespace;
    this.plane = this.at('openstack');
  }

  at(name: string) {
    return { name, namespace: this.namespace };
  }

  create(kind: Kind, name: string, { metadata, ...body }: any = {}): Promise<any> {
    return this.cluster.create(kind, { metadata: { ...this.at(name), ...metadata }, ...body });
  }

  /** With one broker, `rabbitmq`, unless the spec says otherwise. */
  createPlane(spec: object = {}, metadata: object = {}) {
    const { secret, storageClass } = controlPlaneSample.spec;
    const defaults = { secret, storageClass, rabbitmq: { templates: { rabbitmq: {} } } };
    return this.create(OpenStackControlPlane, 'openstack', { metadata, spec: { ...defaults, ...spec } });
  }

  addKeystone(metadata: object = {}, name = 'keystone') {
    return this.create(KeystoneAPI, name, { metadata, spec: keystoneSample.spec });
  }

  addStatefulSet(name: string) {
    const labels = { name };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'rabbitmq', image: 'theirs' }] } };
    return this.create(StatefulSet, name, { spec: { replicas: 0, selector: { matchLabels: labels }, template } });
  }

  /** Unless the control plane is paused, it returns once a run has taken the edit up, so none is left with the old spec. */
  async edit(spec: object) {
    const edited = await this.cluster.patch(OpenStackControlPlane, this.plane, { spec });
    if (!edited.metadata.annotations?.[PAUSED]) await this.waitFor(OpenStackControlPlane, 'openstack', isObserved);
    return edited;
  }

  patch(kind: Kind, name: string, patch: object) {
    return this.cluster.patch(kind, this.at(name), patch);
  }

  get(kind: Kind, name = 'openstack'): Promise<any> {
    return this.cluster.get(kind, this.at(name));
  }

  async names(kind: Kind) {
    const objects = await this.cluster.list(kind, { namespace: this.namespace });
    return objects.map(({ metadata }) => metadata.name).toSorted();
  }

  waitFor(kind: Kind, name: string, test?: (object: any) => unknown): Promise<any> {
    return this.cluster.waitFor(kind, this.at(name), test, PATIENCE);
  }

  ready(kind: Kind, name: string) {
    return this.cluster.ready(kind, this.at(name), PATIENCE);
  }

  assertQuiet(kind: Kind, name = 'openstack') {
    return this.cluster.assertQuiet(kind, this.at(name), PATIENCE);
  }

  gone(kind: Kind, name: string) {
    return this.cluster.gone(kind, this.at(name), PATIENCE);
  }

  /** Waits until the control plane's condition is in this state for its current spec, and says these words. */
  until(type: string, expected: string | undefined, words = '') {
    return this.waitFor(
      OpenStackControlPlane,
      'openstack',
      (plane) => isObserved(plane) && state(plane, type) === expected && (message(plane, type) ?? '').includes(words),
    );
  }

  /** Runs the control plane once more, and returns it. */
  async rerun() {
    await this.cluster.runNow(OpenStackControlPlane, this.plane, PATIENCE);
    return this.get(OpenStackControlPlane);
  }

  /** Keeps a stand-in from making this object ready, until the returned function is called. */
  hold(kind: Kind, name: string) {
    const key = `${kind.kind}/${this.namespace}/${name}`;
    this.#world.held.add(key);
    return async () => {
      this.#world.held.delete(key);
      await this.cluster.runNow(kind, this.at(name), PATIENCE);
    };
  }

  /** Creates an object as people do, client-side and without kubectl's own validation. */
  kubectlCreate(object: object) {
    const args = ['create', '--validate=false', '--namespace', this.namespace, '-f', '-'];
    return this.cluster.controlPlane.kubectl(args, JSON.stringify(object));
  }
}
