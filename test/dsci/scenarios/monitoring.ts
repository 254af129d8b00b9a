import { hash } from 'node:crypto';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  Deployment,
  Event,
  findCondition,
  type Kind,
  Namespace,
  NetworkPolicy,
  parseYaml,
  PersistentVolumeClaim,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
} from 'evenkeel';
import { expect, test } from 'vitest';
import { DSCInitialization } from '../../../src/controllers/dsci/index.ts';
import { Route } from '../../../src/controllers/dsci/kinds.ts';
import { monitoringSecrets } from '../../../src/controllers/dsci/demo/samples.ts';
import { backUp, changesSince, empty, restore } from '../../support/restore.ts';
import { decoded } from '../../support/secrets.ts';
import { filesIn } from './flavours.ts';
import { ownersOf, statesOf, verdictOf, type World } from './world.ts';

const PASSWORD = `it's "a": \\ #secret$& <smtp_host>@devshift.net`;
const KINDS: Kind[] = [
  ConfigMap,
  Secret,
  Service,
  ServiceAccount,
  Deployment,
  Route,
  RoleBinding,
  ClusterRole,
  ClusterRoleBinding,
  NetworkPolicy,
];

export function monitoringScenarios(world: World) {
  const smtp = () => ({ name: 'redhat-rhods-smtp', namespace: world.mon });
  const alertmanagerYml = async () => decoded(await world.get(Secret, 'alertmanager', world.mon), 'alertmanager.yml');
  const pod = async () => (await world.get(Deployment, 'prometheus', world.mon)).spec.template;
  async function owned(): Promise<any[]> {
    const objects = (await Promise.all(KINDS.map((kind) => world.cluster.list(kind)))).flat();
    return objects.filter((object) => ownersOf(object).includes(world.name));
  }

  test('a missing Secret, key or host is named, holds no worker, and ends the wait by arriving', async () => {
    const { cluster, mon } = world;
    await world.runAs('ManagedRHOAI');
    await world.create({ mon });
    const dsci = await world.phase('Progressing', `Secret ${mon}/redhat-rhods-pagerduty to have PAGERDUTY_KEY`);
    expect([verdictOf(dsci).reason, statesOf(dsci)]).toEqual([
      'WaitingForDependency',
      'Unknown False True False Unknown',
    ]);
    await cluster.idle(DSCInitialization);

    for (const { metadata, stringData } of monitoringSecrets(mon)) {
      const { password: _password, ...rest } = stringData;
      await cluster.kube.apply(Secret, { metadata, stringData: rest } as any);
    }
    const waiting = `Waiting for Secret ${mon}/redhat-rhods-smtp to have password`;
    await cluster.waitFor(DSCInitialization, dsci, (now) => verdictOf(now).message === waiting);
    expect(await world.get(Secret, 'alertmanager', mon)).toBeUndefined();

    await cluster.patch(Secret, smtp(), { stringData: { password: 'at last' } });
    await world.phase('Progressing', `Route ${mon}/alertmanager`);
    await world.assignHost();
    await world.phase('Ready');
    expect(await world.warnings()).toEqual([]);
  });

  test('a first install fills every placeholder, keeps credentials in Secrets, and follows a new password', async () => {
    const { cluster, app, mon } = world;
    const root = await world.writeTree(world.flavour.tree);
    await world.runAs('ManagedRHOAI', { DSCI_MANIFESTS_DIR: root });
    const dsci = await world.installMonitoring(PASSWORD);
    await world.assertQuiet();

    const text = await alertmanagerYml();
    const [config] = (await parseYaml(text)) as any[];
    expect(config.global).toMatchObject({
      smtp_from: expect.stringMatching(/@rhmw\.io$/),
      smtp_smarthost: 'mail.example:2587',
      smtp_auth_username: 'postmaster-7',
      smtp_auth_password: PASSWORD,
    });
    expect(Object.assign({}, ...config.receivers)).toMatchObject({
      email_configs: [{ to: 'oncall@example.com' }],
      pagerduty_configs: [{ service_key: '0123456701234567' }],
      webhook_configs: [{ url: expect.stringMatching('^https://snitch.example/c0ffee') }],
    });
    expect(decoded(await world.get(Secret, 'alertmanager', mon), 'default.tmpl')).toContain('</html>');
    expect(await world.get(ConfigMap, 'alertmanager', mon)).toBeUndefined();

    const objects = await owned();
    expect(JSON.stringify(objects)).not.toMatch(/<[a-z]+(_[a-z]+)+>/);
    const visible = JSON.stringify([
      objects.filter(({ kind }) => kind !== 'Secret'),
      dsci,
      await cluster.list(Event),
      cluster.logs,
    ]);
    // A UID or a hash may hold the snitch's few hex digits by chance.
    expect(visible).not.toMatch(/#secret|postmaster-7|mail\.example|\bc0ffee\b|0123456701234567|oncall@/);

    const { data } = await world.get(ConfigMap, 'prometheus', mon);
    expect(data['prometheus.yml']).toContain(`dashboard-${app}.apps.test.example`);
    const template = await pod();
    expect(template.metadata.annotations).toEqual({
      alertmanager: hash('sha256', text, 'base64'),
      prometheus: hash('sha256', Object.values(data).join(''), 'base64'),
    });
    expect(JSON.stringify(template.spec.containers)).toContain('=https://alerts.apps.test.example');
    expect(template.spec.volumes).toContainEqual({
      name: 'alertmanager-config',
      secret: { secretName: 'alertmanager', defaultMode: 420 },
    });
    expect((await world.get(Route, 'alertmanager', mon)).spec.tls.termination).toBe('reencrypt');
    expect((await world.get(ClusterRoleBinding, 'prometheus-scraper')).subjects).toMatchObject([{ namespace: mon }]);

    const proxies = () =>
      Promise.all(['alertmanager', 'prometheus'].map((name) => world.get(Secret, `${name}-proxy`, mon)));
    const before = await proxies();
    for (const secret of before) {
      expect([Buffer.from(decoded(secret, 'session_secret'), 'base64').length, ownersOf(secret)]).toEqual([
        16,
        [world.name],
      ]);
    }
    await cluster.patch(Secret, smtp(), { stringData: { password: 'rotated' } });
    await expect.poll(alertmanagerYml).toContain('smtp_auth_password: "rotated"');
    const rotated = {
      ...template.metadata.annotations,
      alertmanager: hash('sha256', await alertmanagerYml(), 'base64'),
    };
    await expect.poll(async () => (await pod()).metadata.annotations).toEqual(rotated);
    expect(await proxies()).toEqual(before);
    expect(await filesIn(root)).toEqual(world.flavour.tree);
  });

  if (!world.flavour.isRepeat) {
    test("the console's host selects the probes", async () => {
      const { cluster, mon } = world;
      const probes = async () => (await world.get(ConfigMap, 'blackbox', mon)).data['blackbox.yml'];
      await world.runAs('ManagedRHOAI');
      await world.installMonitoring();
      expect(await probes()).toContain('insecure_skip_verify: true');

      await cluster.create(Namespace, { metadata: { name: 'openshift-console' } });
      const metadata = { name: 'console', namespace: 'openshift-console' };
      const spec = { host: 'console.apps.customer.example', to: { kind: 'Service', name: 'console' } };
      await cluster.create(Route, { metadata, spec });
      await expect.poll(probes).toContain('insecure_skip_verify: false');
      const prometheusYml = async () => (await world.get(ConfigMap, 'prometheus', mon)).data['prometheus.yml'];
      await expect.poll(prometheusYml).toContain('.apps.customer.example');
      await cluster.patch(Route, metadata, { spec: { host: 'console.apps.redhat.com' } });
      await expect.poll(probes).toContain('insecure_skip_verify: true');
      await cluster.delete(Route, metadata);
    });
  }

  test("turning monitoring off needs no Secrets, and keeps claims, namespaces and other components' objects", async () => {
    const { cluster, app, mon } = world;
    await world.runAs('ManagedRHOAI');
    await world.installMonitoring();
    const labels = { 'app.opendatahub.io/dashboard': 'true' };
    await cluster.patch(Service, { name: 'prometheus', namespace: mon }, { metadata: { labels } });
    const stranger = { name: 'stranger', namespace: mon, labels: { 'app.opendatahub.io/prometheus': 'true' } };
    await cluster.create(ConfigMap, { metadata: stranger });
    await cluster.delete(Secret, smtp());
    await world.phase('Progressing', 'redhat-rhods-smtp');

    await world.edit({ mon, off: true });
    await world.phase('Ready');
    expect((await owned()).map(({ kind, metadata }) => `${kind} ${metadata.name}`)).toEqual([
      'ConfigMap odh-common-config',
      'Service prometheus',
      `RoleBinding ${app}`,
      'RoleBinding dedicated-admins-mgmt-rolebinding',
      'ClusterRole dedicated-admins-mgmt-role',
      `NetworkPolicy ${app}`,
    ]);
    const claims = await cluster.list(PersistentVolumeClaim, { namespace: mon });
    expect(claims.map(ownersOf)).toEqual([[], []]);
    for (const kept of [...claims, await world.get(Namespace, mon), await cluster.get(ConfigMap, stranger)]) {
      expect(kept.metadata).not.toHaveProperty('deletionTimestamp');
    }
    await world.assertQuiet();
  });

  if (!world.flavour.isRepeat) {
    test("a user's own Prometheus in the monitoring namespace is named and left alone", async () => {
      const { cluster, mon } = world;
      const metadata = { name: 'prometheus', namespace: mon };
      const labels = { app: 'mine' };
      await world.addSecrets();
      await cluster.create(ConfigMap, { metadata, data: { 'prometheus.yml': 'mine' } });
      const spec = {
        containers: [{ name: 'main', image: 'mine' }],
        volumes: [{ name: 'alerts', configMap: { name: 'alertmanager' } }],
      };
      await cluster.create(Deployment, {
        metadata,
        spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
      });
      const theirs = async () => [
        await cluster.get(ConfigMap, metadata),
        (await world.get(Deployment, 'prometheus', mon)).spec,
      ];
      const before = await theirs();

      await world.runAs('ManagedRHOAI');
      await world.create({ mon });
      await world.assignHost();
      const dsci = await cluster.waitFor(DSCInitialization, world, ({ status }) =>
        /Ready|Error/.test(status?.phase ?? ''),
      );
      expect(await theirs()).toEqual(before);
      expect(findCondition<any>(dsci, 'ForeignObjects').message).toContain(
        `ConfigMap ${mon}/prometheus, Deployment ${mon}/prometheus`,
      );

      await world.edit({ mon, off: true });
      await cluster.waitFor(DSCInitialization, world, (now) => !findCondition(now, 'ForeignObjects'));
      expect(await theirs()).toEqual(before);
    });
  }

  if (!world.flavour.isRepeat) {
    test('after a restore into an empty cluster, nothing is made again, changed or lost', async () => {
      const { cluster, app, mon } = world;
      await world.runAs('ManagedRHOAI');
      await world.installMonitoring();
      await cluster.patch(
        ConfigMap,
        { name: 'odh-segment-key-config', namespace: app },
        { data: { segmentKeyEnabled: 'false' } },
      );
      const notebooks = { kind: 'ServiceAccount', name: 'notebooks', namespace: app };
      await cluster.patch(RoleBinding, { name: app, namespace: app }, { subjects: [notebooks] });
      await world.assertQuiet();
      const names = async () => (await owned()).map(({ kind, metadata }) => `${kind} ${metadata.name}`);
      const ownedBefore = await names();
      await world.halt();

      // Kubernetes makes the first two itself, and deletes a token whose ServiceAccount has another UID.
      const only = (object: any) =>
        !/^(default|kube-root-ca\.crt)$/.test(object.metadata.name) &&
        object.type !== 'kubernetes.io/service-account-token' &&
        ([app, mon, world.name].includes(object.metadata.namespace ?? object.metadata.name) ||
          ownersOf(object).includes(world.name));
      const backup = await backUp(cluster, [Namespace, PersistentVolumeClaim, ...KINDS, DSCInitialization], { only });
      await empty(cluster, backup);
      const restored = await restore(cluster, backup);
      await cluster.redis.client.flushall();
      await world.runAs('ManagedRHOAI');
      const dsci = await world.phase('Ready');
      await world.assertQuiet();
      expect(await changesSince(cluster, restored)).toEqual([]);
      expect(await names()).toEqual(ownedBefore);
      expect([findCondition(dsci, 'ForeignObjects'), await world.warnings()]).toEqual([undefined, []]);
    });
  }

  if (!world.flavour.isRepeat) {
    test("taking over another operator's install moves the credentials out of its ConfigMap", async () => {
      const { cluster, app, mon } = world;
      await world.runAs('ManagedRHOAI');
      const dsci = await world.installMonitoring();
      const pause = (value: string | null) =>
        cluster.patch(DSCInitialization, dsci, { metadata: { annotations: { 'evenkeel.dev/paused': value } } });
      await pause('true');
      await world.pass();

      // The objects as the upstream operator leaves them, under its field manager.
      const remake = async (kind: Kind, object: any, changes: object, newKind = kind) => {
        const { name, namespace, labels, ownerReferences } = object.metadata;
        await cluster.delete(kind, object);
        await cluster.create(newKind, { metadata: { name, namespace, labels, ownerReferences }, ...changes });
      };
      await remake(
        Secret,
        await world.get(Secret, 'alertmanager', mon),
        { data: { 'alertmanager.yml': 'old' } },
        ConfigMap,
      );
      const deployment = await world.get(Deployment, 'prometheus', mon);
      const volume = deployment.spec.template.spec.volumes.find(({ name }: any) => name === 'alertmanager-config');
      Object.assign(volume, { secret: undefined, configMap: { name: 'alertmanager' } });
      await remake(Deployment, deployment, { spec: deployment.spec });
      const common = { name: 'odh-common-config', namespace: app };
      await remake(ConfigMap, { metadata: common }, { data: { namespace: app } });

      // Each kind has its own watch, and the first pass must have heard from all of them.
      await cluster.idle(DSCInitialization);
      await pause(null);
      await cluster.gone(ConfigMap, { name: 'alertmanager', namespace: mon });
      expect(await alertmanagerYml()).toContain('postmaster-7');
      expect((await pod()).spec.volumes).toContainEqual({
        name: volume.name,
        secret: { secretName: 'alertmanager', defaultMode: 420 },
      });
      expect(ownersOf(await cluster.get(ConfigMap, common))).toEqual([world.name]);
      expect(await world.warnings()).toEqual([]);
    });
  }
}
