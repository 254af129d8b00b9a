import { ConfigMap, findCondition, Namespace, Pod, Role, RoleBinding, Secret, ServiceAccount } from 'evenkeel';
import { test } from 'vitest';
import { OpenStackClient } from '../../../src/controllers/openstack/client/resource.ts';
import { CLIENT_READY } from '../../../src/controllers/openstack/control-plane/resource.ts';
import { KeystoneAPI } from '../../../src/controllers/openstack/neighbours.ts';
import { OpenStackVersion } from '../../../src/controllers/openstack/version/resource.ts';
import { issueCa } from '../../../src/toolkit/pki/issue.ts';
import {
  controllerOf,
  FAILED,
  OK,
  PATIENCE,
  PAUSE,
  RESUME,
  type Site,
  state,
  UNKNOWN,
  WAITING,
  WITH_KEYSTONE,
  type World,
} from '../world.ts';

const NAME = 'openstackclient';
const READY = 'OpenStackClientReady';
const recorded = (plane: any) => plane.status.containerImages.openstackClientImage;

async function nextPod(site: Site, before: any) {
  const isNext = (pod: any) =>
    pod.metadata.uid !== before.metadata.uid && findCondition<any>(pod, 'Ready')?.status === 'True';
  return site.waitFor(Pod, NAME, isNext);
}

export function clientScenarios(world: World) {
  test.concurrent('a pod that was orphaned, and is out of date, is taken back and replaced', async ({ expect }) => {
    const site = await world.readySite(WITH_KEYSTONE);
    const name = 'openstackclient';
    const { uid } = (await site.get(Pod, name)).metadata;
    await site.patch(OpenStackClient, name, PAUSE);
    await site.cluster.runNow(OpenStackClient, site.at(name), PATIENCE);
    await site.patch(Pod, name, { metadata: { ownerReferences: null } });
    await site.edit({ nodeSelector: { zone: 'a' } });
    await site.waitFor(OpenStackClient, name, ({ spec }) => spec.nodeSelector);
    await site.patch(OpenStackClient, name, RESUME);
    expect((await site.cluster.runNow(OpenStackClient, site.at(name), PATIENCE)).result).not.toBe('failed');
    await site.waitFor(Pod, name, ({ metadata, spec }) => metadata.uid !== uid && spec.nodeSelector);
  });

  test.concurrent('the client waits for each of its inputs in turn, and the control plane says which', async ({
    expect,
  }) => {
    const site = await world.site();
    const env = [
      { name: 'OS_CLOUD', value: 'other' },
      { name: 'EDITOR', value: 'vi' },
    ];
    await site.createPlane({ ...WITH_KEYSTONE, openstackclient: { template: { env } } });
    const waitsFor = async (what: string) => {
      await site.until(CLIENT_READY, WAITING, `OpenStackClient: Waiting for ${what}`);
      expect(await site.names(Pod)).toEqual([]);
    };
    await waitsFor('a KeystoneAPI');
    const client = await site.get(OpenStackClient, NAME);
    expect(client.status.conditions.map(({ type }: any) => type)).toEqual([
      'Ready',
      READY,
      'RoleBindingReady',
      'RoleReady',
      'ServiceAccountReady',
    ]);
    expect(controllerOf(await site.get(ServiceAccount, `${NAME}-${NAME}`))).toBe(client.metadata.uid);
    expect((await site.get(Role, `${NAME}-${NAME}-role`)).rules).toEqual([
      {
        apiGroups: ['security.openshift.io'],
        resources: ['securitycontextconstraints'],
        resourceNames: ['anyuid'],
        verbs: ['use'],
      },
    ]);
    expect((await site.get(RoleBinding, `${NAME}-${NAME}-rolebinding`)).subjects[0].name).toBe(`${NAME}-${NAME}`);

    await site.addKeystone(PAUSE.metadata, 'identity');
    await waitsFor('KeystoneAPI identity');
    const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: '2030-01-01T00:00:00Z' }];
    await site.cluster.patchStatus(KeystoneAPI, site.at('identity'), { conditions });
    await waitsFor('ConfigMap openstack-config');
    await site.create(ConfigMap, 'openstack-config');
    await waitsFor('Secret openstack-config-secret');
    await site.create(Secret, 'openstack-config-secret');
    await site.until(CLIENT_READY, OK);

    const [container] = (await site.get(Pod, NAME)).spec.containers;
    expect(container.volumeMounts.filter(({ subPath }: any) => subPath).map(({ mountPath }: any) => mountPath)).toEqual(
      [
        '/home/cloud-admin/.config/openstack/clouds.yaml',
        '/home/cloud-admin/.config/openstack/secure.yaml',
        '/home/cloud-admin/cloudrc',
        '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
      ],
    );
    expect(container.env).toEqual([
      { name: 'CONFIG_HASH', value: expect.any(String) },
      env[1],
      env[0],
      { name: 'PROMETHEUS_HOST', value: `metric-storage-prometheus.${site.namespace}.svc` },
      { name: 'PROMETHEUS_PORT', value: '9090' },
    ]);
    expect((await site.get(OpenStackClient, NAME)).status).toMatchObject({
      podName: NAME,
      hash: { podSpec: expect.any(String) },
    });

    await site.addKeystone(PAUSE.metadata, 'second');
    await site.until(CLIENT_READY, FAILED, '2 KeystoneAPIs');
  });

  test.concurrent('each change to what the pod mounts or runs replaces it once', async ({ expect }) => {
    const site = await world.readySite(WITH_KEYSTONE);
    const { cert } = await issueCa({ commonName: 'extra', lifetime: '1d' });
    await site.create(Secret, 'extra', { stringData: { 'ca.crt': cert } });
    let pod = await site.get(Pod, NAME);
    const replacedOnceBy = async (change: () => Promise<unknown>) => {
      await change();
      pod = await nextPod(site, pod);
      await site.ready(OpenStackClient, NAME);
      await site.cluster.runNow(OpenStackClient, site.at(NAME));
      const created = (await site.cluster.runs(OpenStackClient, site.at(NAME))).flatMap(({ writes, startedAt }) =>
        writes.filter(({ action, ref }) => startedAt >= since && action === 'created' && ref.startsWith('Pod/')),
      );
      expect(created).toHaveLength(1);
      expect((await site.get(Pod, NAME)).metadata.uid).toBe(pod.metadata.uid);
      since = Date.now();
    };
    let since = Date.now();
    await replacedOnceBy(() => site.patch(ConfigMap, 'openstack-config', { data: { more: 'yes' } }));
    await replacedOnceBy(() => site.patch(Secret, 'openstack-config-secret', { stringData: { more: 'hidden' } }));
    await replacedOnceBy(() => site.edit({ tls: { caBundleSecretName: 'extra' } }));

    // Paused, the client goes on saying that it is ready, of the image before.
    await site.until('Ready', OK);
    await site.patch(OpenStackClient, NAME, PAUSE);
    await site.patch(OpenStackVersion, 'openstack', {
      spec: { customContainerImages: { openstackClientImage: 'new' } },
    });
    const stale = await site.waitFor(OpenStackClient, NAME, ({ spec }) => spec.containerImage === 'new');
    expect(state(stale, 'Ready')).toBe(OK);
    const plane = await site.rerun();
    expect([state(plane, CLIENT_READY), state(plane, 'Ready')]).toEqual([WAITING, WAITING]);
    expect(recorded(plane)).toBe('registry.example/openstackclient:A');
    await replacedOnceBy(() => site.patch(OpenStackClient, NAME, RESUME));
    expect(recorded(await site.until('Ready', OK))).toBe('new');
  });

  test.concurrent('disabling Keystone removes the client, its condition and its image', async ({ expect }) => {
    const site = await world.readySite(WITH_KEYSTONE);
    await site.edit({ keystone: { enabled: false } });
    const plane = await site.until('Ready', OK);
    expect([state(plane, CLIENT_READY), recorded(plane)]).toEqual([undefined, undefined]);
    expect(await site.names(OpenStackClient)).toEqual([]);
    await site.gone(Pod, NAME);
  });

  test.concurrent('a client on its own reports a bad bundle and a refused pod, and replaces a failed one', async ({
    expect,
  }) => {
    const site = await world.site();
    const enforce = (level: string) =>
      site.cluster.patch(
        Namespace,
        { name: site.namespace },
        { metadata: { labels: { 'pod-security.kubernetes.io/enforce': level } } },
      );
    await enforce('restricted');
    await site.addKeystone();
    await site.create(Secret, 'trust');
    const created = await site.create(OpenStackClient, NAME, { spec: { caBundleSecretName: 'trust' } });
    expect(created.spec.containerImage).toBe('registry.example/openstackclient:A');
    const untrusting = await site.waitFor(OpenStackClient, NAME, (client) => state(client, 'TLSInputReady') === FAILED);
    expect([state(untrusting, READY), state(untrusting, 'Ready')]).toEqual([UNKNOWN, FAILED]);

    await site.patch(Secret, 'trust', { stringData: { 'tls-ca-bundle.pem': 'a bundle' } });
    const refused = await site.waitFor(OpenStackClient, NAME, (client) => state(client, READY) === FAILED);
    expect(findCondition<any>(refused, READY).message).toContain('violates PodSecurity');
    const causes = async () => (await site.cluster.runs(OpenStackClient, site.at(NAME))).flatMap((run) => run.causes);
    await expect.poll(causes).toContainEqual(expect.objectContaining({ type: 'retry' }));

    await enforce('baseline');
    await site.cluster.runNow(OpenStackClient, site.at(NAME));
    await site.ready(OpenStackClient, NAME);
    await nextPod(site, await site.cluster.patchStatus(Pod, site.at(NAME), { phase: 'Failed' }));
  });
}
