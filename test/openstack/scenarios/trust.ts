import { rootCertificates } from 'node:tls';
import { type Kind, readCertificates, Secret } from 'evenkeel';
import { test } from 'vitest';
import { OpenStackClient } from '../../../src/controllers/openstack/client/resource.ts';
import {
  BROKERS_READY,
  CA_READY,
  OpenStackControlPlane,
} from '../../../src/controllers/openstack/control-plane/resource.ts';
import { Certificate, Issuer, RabbitMq } from '../../../src/controllers/openstack/neighbours.ts';
import { issueCa } from '../../../src/toolkit/pki/issue.ts';
import { decoded } from '../../support/secrets.ts';
import {
  controllerOf,
  FAILED,
  message,
  OK,
  PATIENCE,
  state,
  UNKNOWN,
  WAITING,
  WITH_KEYSTONE,
  type World,
} from '../world.ts';

const CAS = ['rootca-internal', 'rootca-libvirt', 'rootca-ovn', 'rootca-public'];
const INTERNAL = 'osp-rootca-issuer-internal';
const MINE = { commonName: 'mine', secretName: 'mine', issuerRef: { name: 'mine' } };
const namesIn = (bundle: any, key: string) =>
  readCertificates(decoded(bundle, key)).map(({ commonName }) => commonName);

export function trustScenarios(world: World) {
  test.concurrent('four CAs are issued, and then bundled in a Secret that nobody owns', async ({ expect }) => {
    const site = await world.site();
    const issue = site.hold(Certificate, 'rootca-ovn');
    await site.createPlane({ tls: { ingress: { cert: { duration: '90m', renewBefore: '0.5h' } } } });
    const waiting = await site.until(CA_READY, WAITING, 'rootca-ovn');
    expect(state(waiting, BROKERS_READY)).toBe(UNKNOWN);
    expect(await site.get(Secret, 'combined-ca-bundle')).toBeUndefined();

    await issue();
    const plane = await site.until(CA_READY, OK);
    expect(await site.names(Issuer)).toEqual([...CAS, 'selfsigned-issuer']);
    for (const name of CAS) {
      const certificate = await site.get(Certificate, name);
      expect(controllerOf(certificate)).toBe(plane.metadata.uid);
      expect(certificate.spec).toMatchObject({
        isCA: true,
        commonName: name,
        secretName: name,
        duration: '87600h0m0s',
        privateKey: { algorithm: 'RSA', size: 3072 },
        issuerRef: { name: 'selfsigned-issuer' },
        secretTemplate: { labels: { 'ca-cert': '', 'backup.openstack.org/restore-order': '10' } },
      });
    }
    expect(await site.get(Issuer, 'rootca-public')).toMatchObject({
      metadata: {
        labels: { 'osp-rootca-issuer-public': '' },
        annotations: { 'cert-duration': '1h30m0s', 'cert-renewbefore': '30m0s' },
      },
      spec: { ca: { secretName: 'rootca-public' } },
    });

    const bundle = await site.get(Secret, 'combined-ca-bundle');
    expect(bundle.metadata.ownerReferences).toBeUndefined();
    expect(bundle.metadata.labels).toEqual({ 'combined-ca-bundle': '' });
    expect(namesIn(bundle, 'internal-ca-bundle.pem').toSorted()).toEqual(CAS);
    expect(decoded(bundle, 'internal-ca-bundle.pem')).toMatch(/^# rootca-public\n-----BEGIN/);
    expect(namesIn(bundle, 'tls-ca-bundle.pem').length).toBeGreaterThan(rootCertificates.length / 2);
    expect(plane.status.tls.caBundleSecretName).toBe('combined-ca-bundle');
    expect(plane.status.tls.caList.map(({ name }: any) => name).toSorted()).toEqual(CAS);
    expect(plane.status.tls.caList[0].expires).toMatch(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
  });

  test.concurrent('the bundle takes the CAs of a user, and keeps a CA that was replaced', async ({ expect }) => {
    const site = await world.site();
    await site.createPlane({ tls: { caBundleSecretName: 'extra' } });
    await site.until(CA_READY, FAILED, 'Secret extra does not exist');

    const ca = await issueCa({ commonName: 'corporate', lifetime: '1d' });
    await site.create(Secret, 'extra', { stringData: { 'a.pem': ca.key } });
    await site.until(CA_READY, FAILED, 'a.pem of Secret extra: PEM block 1 has type PRIVATE KEY');
    await site.patch(Secret, 'extra', { stringData: { 'a.pem': ca.cert.replaceAll('\n', '\r\n'), 'b.pem': ca.cert } });
    await site.until(CA_READY, OK);

    await site.cluster.delete(Secret, site.at('rootca-ovn'));
    const bundle = await site.waitFor(
      Secret,
      'combined-ca-bundle',
      (found) => namesIn(found, 'internal-ca-bundle.pem').length === 5,
    );
    expect(namesIn(bundle, 'tls-ca-bundle.pem').filter((name) => name === 'corporate')).toHaveLength(1);
    expect(namesIn(bundle, 'internal-ca-bundle.pem')).not.toContain('corporate');
  });

  test.concurrent('the CAs are not ready while the bundle cannot be written', async ({ expect }) => {
    const site = await world.site();
    await site.create(Secret, 'combined-ca-bundle', { immutable: true, stringData: { note: 'sealed' } });
    await site.createPlane();
    const plane = await site.until(CA_READY, FAILED, 'combined-ca-bundle');
    expect(plane.status.tls).toBeUndefined();
    await site.cluster.delete(Secret, site.at('combined-ca-bundle'));
    await site.until(CA_READY, OK);
  });

  test.concurrent('the TLS switches decide on certificates and the bundle, never on the CAs', async ({ expect }) => {
    const site = await world.readySite(WITH_KEYSTONE);
    await site.edit({ tls: { podLevel: { enabled: false } } });
    await site.until('Ready', OK);
    expect(await site.names(Certificate)).toEqual(CAS);
    expect(await site.get(Secret, 'cert-rabbitmq-svc')).toBeDefined();
    expect((await site.get(RabbitMq, 'rabbitmq')).spec.tls).toBeUndefined();
    expect((await site.get(OpenStackClient, 'openstackclient')).spec.caBundleSecretName).toBe('combined-ca-bundle');

    await site.edit({ tls: { ingress: { enabled: false } } });
    await site.until('Ready', OK);
    expect((await site.get(OpenStackClient, 'openstackclient')).spec.caBundleSecretName).toBeUndefined();
    expect(await site.names(Certificate)).toEqual(CAS);
  });

  test.concurrent.for([
    [Issuer, 'selfsigned-issuer', { ca: { secretName: 'mine' } }],
    [Issuer, 'rootca-public', { ca: { secretName: 'rootca-public' } }],
    [Certificate, 'rootca-public', { ...MINE, secretName: 'rootca-public' }],
    [Certificate, 'rabbitmq-svc', MINE],
  ] as [Kind, string, object][])("a user's object with one of our names is left alone: %#", async (row, { expect }) => {
    const [kind, name, spec] = row;
    const site = await world.site();
    // People set this label by hand, for other operators to find their Issuer.
    const labels = { 'osp-rootca-issuer-public': '' };
    const mine = await site.create(kind, name, { metadata: { labels }, spec });
    await site.createPlane();
    await site.until('Ready', FAILED, `${kind.kind} ${name} is not this control plane's`);
    const { metadata, spec: after } = await site.get(kind, name);
    expect([after, metadata.ownerReferences, metadata.labels]).toEqual([mine.spec, undefined, labels]);
    // The other half of the CA would write to the user's Secret, or sign with it.
    expect(await site.get(kind === Issuer ? Certificate : Issuer, name)).toBeUndefined();
  });

  test.concurrent("a self-signed Issuer is used as found, and openstack-operator's CA is adopted", async ({
    expect,
  }) => {
    const site = await world.site();
    const name = 'rootca-internal';
    await site.create(Issuer, 'selfsigned-issuer', { spec: { selfSigned: {} } });
    const metadata = { labels: { [INTERNAL]: '' }, annotations: { 'cert-duration': '43800h0m0s' } };
    await site.create(Issuer, name, { metadata, spec: { ca: { secretName: name } } });
    const secretTemplate = { labels: { 'ca-cert': '' } };
    await site.create(Certificate, name, { spec: { ...MINE, secretName: name, secretTemplate } });
    await site.createPlane({ rabbitmq: { enabled: false } });
    const plane = await site.until(CA_READY, OK);
    expect(controllerOf(await site.get(Issuer, 'selfsigned-issuer'))).toBeUndefined();
    expect(message(plane, CA_READY)).toContain('Issuer selfsigned-issuer is used as found');
    for (const kind of [Issuer, Certificate]) expect(controllerOf(await site.get(kind, name))).toBe(plane.metadata.uid);
  });

  test.concurrent('a CA that has expired is an error, and a run is due when one expires', async ({ expect }) => {
    const site = await world.site();
    const caFrom = async (now: Date) => ({
      stringData: { 'ca.crt': (await issueCa({ commonName: 'corporate', lifetime: '1d', now })).cert },
    });
    await site.create(Issuer, 'corporate', { spec: { ca: { secretName: 'corporate-ca' } } });
    await site.create(Secret, 'corporate-ca', await caFrom(new Date('2020-01-01')));
    await site.createPlane({ rabbitmq: { enabled: false }, tls: { ingress: { ca: { customIssuer: 'corporate' } } } });
    await site.until(CA_READY, FAILED, 'ca.crt of Secret corporate-ca expired at 2020-01-0');

    await site.patch(Secret, 'corporate-ca', await caFrom(new Date()));
    await site.until('Ready', OK);
    const hoursLeft = async () => ((await site.cluster.timer(OpenStackControlPlane, site.plane))! - Date.now()) / 36e5;
    await expect.poll(hoursLeft, { timeout: PATIENCE.timeoutMs }).toBeCloseTo(24, 0);
  });

  test.concurrent('a custom issuer takes the label and signs, once it exists and is a CA', async ({ expect }) => {
    const site = await world.readySite();
    const custom = { ca: { customIssuer: 'corporate' } };
    await site.edit({ tls: { podLevel: { internal: custom, ovn: { ...custom, cert: { duration: '1h' } } } } });
    await site.until(CA_READY, FAILED, 'Issuer corporate does not exist');
    await site.create(Issuer, 'corporate', { spec: { selfSigned: {} } });
    await site.until(CA_READY, FAILED, 'is not a CA issuer');

    await site.patch(Issuer, 'corporate', { spec: { selfSigned: null, ca: { secretName: 'corporate-ca' } } });
    await site.until(CA_READY, WAITING, 'corporate-ca');
    const { cert, key } = await issueCa({ commonName: 'corporate', lifetime: '30d' });
    await site.create(Secret, 'corporate-ca', { stringData: { 'ca.crt': cert, 'tls.crt': cert, 'tls.key': key } });
    await site.until('Ready', OK);

    const labelled = await site.cluster.list(Issuer, { namespace: site.namespace, labels: { [INTERNAL]: true } });
    expect(labelled.map(({ metadata }) => metadata.name)).toEqual(['corporate']);
    expect(labelled[0]?.metadata).toMatchObject({
      labels: { 'backup.openstack.org/restore-order': '20' },
      annotations: { 'cert-duration': '43800h0m0s' },
    });
    expect(controllerOf(labelled[0])).toBeUndefined();
    expect((await site.get(Certificate, 'rabbitmq-svc')).spec.issuerRef.name).toBe('corporate');
    await site.assertQuiet(OpenStackControlPlane);
  });
}
