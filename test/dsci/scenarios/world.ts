import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { ClusterRole, ClusterRoleBinding, Event, findCondition, type Kind, Namespace, Secret } from 'evenkeel';
import { startCluster } from 'evenkeel/testing';
import { expect } from 'vitest';
import controllers, { DSCInitialization } from '../../../src/controllers/dsci/index.ts';
import { Route } from '../../../src/controllers/dsci/kinds.ts';
import { OPERATOR_NAMESPACE } from '../../../src/controllers/dsci/platform.ts';
import { monitoringSecrets } from '../../../src/controllers/dsci/demo/samples.ts';
import { type Files, writeTree } from '../../../src/controllers/dsci/demo/tree.ts';
import { gatewayRights, workerRights } from '../../../src/engine/manifests/rights.ts';
import { createAccount, kubeconfigOf } from '../../support/accounts.ts';
import { type Seen, startApiProxy } from '../../support/api-proxy.ts';
import { apiVersionOf, type Flavour, type Version } from './flavours.ts';

type Engine = Awaited<ReturnType<World['cluster']['run']>>;

/** Failures in a row back off, so a scenario that makes several can wait long for the next run. */
const PATIENCE = { timeoutMs: 90_000 };

interface Wish {
  app: string;
  /** Turns monitoring on, unless `off`. */
  mon?: string;
  off?: boolean;
  uri?: string;
}

function specOf(version: Version, { app, mon, off = false, uri }: Wish) {
  const state = version === 'v1alpha1' ? { enabled: !off } : { managementState: off ? 'Removed' : 'Managed' };
  return {
    applicationsNamespace: app,
    monitoring: mon && { namespace: mon, ...state },
    ...(uri && (version === 'v1alpha1' ? { manifestsUri: uri } : { devFlags: { manifestsUri: uri } })),
  };
}

export const ownersOf = (object: any) => object.metadata.ownerReferences?.map(({ name }: any) => name) ?? [];
/** The five conditions' statuses, in the order that the manual's table has them. */
export const statesOf = (dsci: any) =>
  ['ReconcileComplete', 'Available', 'Progressing', 'Degraded', 'Upgradeable']
    .map((type) => findCondition<any>(dsci, type)?.status)
    .join(' ');
export const verdictOf = (dsci: any) => findCondition<any>(dsci, 'Available');

/** One cluster for all scenarios of a flavour. They take turns, as a cluster has one active resource. */
export class World {
  readonly flavour: Flavour;
  cluster!: Awaited<ReturnType<typeof startCluster>>;
  proxy!: Awaited<ReturnType<typeof startApiProxy>>;
  /** Fresh for each scenario: names for the resource and its namespaces. */
  name = '';
  app = '';
  mon = '';
  #sharedTree = '';
  #kubeconfig = '';
  #engine: Engine | undefined;
  #hasWebhooks = false;
  #count = 0;

  constructor(flavour: Flavour) {
    this.flavour = flavour;
  }

  async open() {
    this.cluster = await startCluster({ controllers, crds: this.flavour.crds });
    this.proxy = await startApiProxy(this.cluster);
    // What an install without webhooks gives its gateway and its worker.
    const layout = { controllers, home: 'default', webhooks: undefined };
    const account = await createAccount(this.cluster, [...gatewayRights(layout), ...workerRights(layout)]);
    this.#kubeconfig = await kubeconfigOf(this.cluster, account, this.proxy.url);
    this.#sharedTree = await this.writeTree(this.flavour.tree);
    await this.cluster.create(Namespace, { metadata: { name: OPERATOR_NAMESPACE } });
  }

  async close() {
    await this.cluster?.stop();
    this.proxy?.[Symbol.dispose]();
  }

  begin() {
    const id = ++this.#count;
    Object.assign(this, { name: `dsci-${id}`, app: `app-${id}`, mon: `mon-${id}` });
  }

  async end() {
    await this.#engine?.stop();
    this.#engine = this.proxy.intercept = undefined;
    if (this.#hasWebhooks) await this.cluster.removeWebhooks();
    await this.clear();
    expect(this.proxy.forbidden.splice(0)).toEqual([]);
  }

  /** Deletes every resource, and the cluster-scoped objects that the next would otherwise find. */
  async clear() {
    const { cluster } = this;
    for (const dsci of await cluster.list(DSCInitialization)) await cluster.delete(DSCInitialization, dsci);
    for (const kind of [ClusterRoleBinding, ClusterRole]) {
      const left = await cluster.list(kind, { labels: { 'app.kubernetes.io/part-of': true } });
      for (const object of left) await cluster.delete(kind, object);
    }
  }

  /** Answers each of the controller's requests with the status that `statusFor` gives, if it gives one. */
  fail(statusFor: (seen: Seen) => number | false) {
    this.proxy.intercept = (seen, reply) => {
      const status = statusFor(seen);
      return status && reply.writeHead(status).end(JSON.stringify({ message: 'failed by the test' }));
    };
  }

  /** Starts the controller, in place of the one that runs. */
  async run(env: Record<string, string> = {}, options: object = {}) {
    await this.#engine?.stop();
    this.#hasWebhooks = 'webhooks' in options;
    this.#engine = await this.cluster.run({ env, kubeconfig: this.#kubeconfig, ...options });
  }

  async halt() {
    await this.#engine?.stop();
    this.#engine = undefined;
  }

  runAs(platform: string, env: Record<string, string> = {}) {
    return this.run({ DSCI_PLATFORM: platform, DSCI_MANIFESTS_DIR: this.#sharedTree, ...env });
  }

  async writeTree(files: Files) {
    const root = await mkdtemp(join(this.cluster.controlPlane.directory, 'tree-'));
    await writeTree(root, files);
    return root;
  }

  /** The flavour's kind, as one version serves it. */
  kindAt(version: Version): typeof DSCInitialization {
    return { ...DSCInitialization, apiVersion: apiVersionOf(version), versions: [version] };
  }

  create(wish: Partial<Wish> = {}, metadata: object = {}, version = this.flavour.versions[0]!) {
    const spec = specOf(version, { app: this.app, ...wish }) as any;
    return this.cluster.create(this.kindAt(version), { metadata: { name: this.name, ...metadata }, spec });
  }

  /** Returns once a pass has taken the edit up. The real CRDs keep no observed generation that would tell. */
  async edit(wish: Partial<Wish>) {
    const spec = specOf(this.flavour.versions[0]!, { app: this.app, ...wish });
    await this.cluster.patch(DSCInitialization, this, { spec });
    await this.pass();
  }

  /** Waits for a phase, and for a message that holds `text`. */
  phase(phase: string, text = '', name = this.name) {
    const reached = (dsci: any) => dsci.status?.phase === phase && verdictOf(dsci).message.includes(text);
    return this.cluster.waitFor(DSCInitialization, { name }, reached, PATIENCE);
  }

  /** A whole pass that starts after this call. */
  pass() {
    return this.cluster.runNow(DSCInitialization, { name: this.name }, PATIENCE);
  }

  assertQuiet() {
    return this.cluster.assertQuiet(DSCInitialization, { name: this.name }, PATIENCE);
  }

  get(kind: Kind, name: string, namespace?: string): Promise<any> {
    return this.cluster.get(kind, { name, namespace });
  }

  async warnings(name = this.name) {
    const events = await this.cluster.list(Event, { fields: { 'involvedObject.name': name, type: 'Warning' } });
    return events.map(({ reason, message }) => `${reason} ${message}`);
  }

  async addSecrets(password?: string) {
    if (!(await this.get(Namespace, this.mon))) await this.cluster.create(Namespace, { metadata: { name: this.mon } });
    for (const secret of monitoringSecrets(this.mon, password)) await this.cluster.kube.apply(Secret, secret);
  }

  /** Does what OpenShift does for a new Route. */
  async assignHost() {
    const route = await this.cluster.waitFor(Route, { name: 'alertmanager', namespace: this.mon });
    await this.cluster.patch(Route, route, { spec: { host: 'alerts.apps.test.example' } });
  }

  async installMonitoring(password?: string) {
    await this.addSecrets(password);
    await this.create({ mon: this.mon });
    await this.assignHost();
    return this.phase('Ready');
  }
}
