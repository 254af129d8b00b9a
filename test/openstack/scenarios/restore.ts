import { type Kind, Pod, Role, RoleBinding, Secret, ServiceAccount } from 'evenkeel';
import { beforeAll, test } from 'vitest';
import { OpenStackClient } from '../../../src/controllers/openstack/client/resource.ts';
import { OpenStackControlPlane, VERSION_READY } from '../../../src/controllers/openstack/control-plane/resource.ts';
import { controlPlaneSample, releaseSettings } from '../../../src/controllers/openstack/demo/samples.ts';
import { Certificate, Issuer, RabbitMq } from '../../../src/controllers/openstack/neighbours.ts';
import { OpenStackVersion } from '../../../src/controllers/openstack/version/resource.ts';
import { type Backup, backUp, changesSince, empty, restore } from '../../support/restore.ts';
import { controllerOf, FAILED, OK, type Site, type World } from '../world.ts';

const CHILDREN: Kind[] = [ServiceAccount, Role, RoleBinding, Pod, Issuer, Certificate, RabbitMq, OpenStackClient];
const KINDS: Kind[] = [Secret, ...CHILDREN, OpenStackControlPlane, OpenStackVersion];
/** Kubernetes and Keystone make these. */
const NOT_OURS = ['default', 'openstack-config-secret'];

const deployed = (site: Site, release: string) =>
  site.waitFor(OpenStackVersion, 'openstack', ({ status }) => status?.deployedVersion === release);

/** The backup is of a release with RabbitMQ 3.9. The operator that finds it offers a newer one, with 4.2. */
export function restoreScenarios(world: World) {
  let site: Site;
  let backup: Backup;

  beforeAll(async () => {
    await world.operate(releaseSettings('old', '3.9'));
    site = await world.readySite(controlPlaneSample.spec);
    await deployed(site, 'old');
    await world.stopOperator();
    const only = ({ metadata }: any) => !NOT_OURS.includes(metadata.name);
    backup = await backUp(world.cluster, KINDS, { namespace: site.namespace, only });
    await empty(world.cluster, backup);
    await world.operate(releaseSettings('new', '4.2'), { prefix: 'restored' });
  });

  test('a restore recreates, rotates, upgrades and loses nothing, and an update can follow', async ({ expect }) => {
    const { cluster } = world;
    expect(new Set(backup.map(({ kind }) => kind))).toEqual(new Set(KINDS));
    // The operator is running, and sees the control plane before its OpenStackVersion is back.
    const restored = await restore(cluster, backup.slice(0, -1));
    await site.waitFor(OpenStackControlPlane, 'openstack', ({ status }) => status?.conditions);
    expect(await site.names(OpenStackVersion)).toEqual([]);
    await site.until(VERSION_READY, FAILED, 'Restore it');
    restored.push(...(await restore(cluster, backup.slice(-1))));

    await site.until('Ready', OK);
    await deployed(site, 'old');
    for (const { kind, object } of restored.filter((entry) => CHILDREN.includes(entry.kind))) {
      await site.waitFor(kind, object.metadata.name, controllerOf);
    }
    expect(await changesSince(cluster, restored)).toEqual([]);

    const versions = async () =>
      (await cluster.list(RabbitMq, { namespace: site.namespace })).map(({ spec }) => spec.targetVersion);
    expect(await versions()).toEqual(['3.9', '3.9', '3.9']);
    await site.patch(OpenStackVersion, 'openstack', { spec: { targetVersion: 'new' } });
    await deployed(site, 'new');
    expect(await versions()).toEqual(['4.2', '4.2', '4.2']);
  });
}
