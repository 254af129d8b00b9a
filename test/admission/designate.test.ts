// The real command, with its flags, and Designate's rules. No cloud is needed: the rules hold before any login.
import { ValidatingWebhookConfiguration } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, test } from 'vitest';
import controllers, { Designate, RecordSet, Zone } from '../../src/controllers/designate/index.ts';
import { DEFAULT_ANNOTATION, DESIGNATE_ANNOTATION, MIRRORED_LABEL } from '../../src/controllers/designate/resources.ts';

let cluster: TestCluster;
let url: string;
let older: any;

beforeAll(async () => {
  cluster = await startCluster({ controllers, controllerManager: false });
  older = await (await site()).declare('older', { domain: 'no-dots.', email: 'a+b@example.com' });
  const gateway = cluster.spawn('gateway', ['designate', '--webhook-url', 'https://127.0.0.1:0'], {
    EVENKEEL_TOKEN: 'act',
  });
  url = await (await gateway.ready()).url();
  await cluster.webhooksInForce();
});
afterAll(() => cluster?.stop());

async function site() {
  const namespace = await cluster.namespace();
  return {
    namespace,
    declare: (name: string, spec = {}, metadata = {}) =>
      cluster.create(Zone, { metadata: { name, namespace, ...metadata }, spec: { domain: 'example.com', ...spec } }),
    connect: (name: string, isDefault = 'true') =>
      cluster.create(Designate, {
        metadata: { name, namespace, annotations: { [DEFAULT_ANNOTATION]: isDefault } },
        spec: { credentials: 'absent', cloudname: 'mine' },
      }),
  };
}

describe.concurrent('with the webhooks on', () => {
  test('a missing dot is added, and the domain cannot change', async ({ expect }) => {
    const zone = await (await site()).declare('web');
    expect(zone.spec.domain).toBe('example.com.');
    expect((await cluster.patch(Zone, zone, { spec: { domain: 'Example.com' } })).spec.domain).toBe('Example.com.');
    await expect(cluster.patch(Zone, zone, { spec: { domain: 'example.org' } })).rejects.toThrow('is immutable');
  });

  test('a RecordSet is denied by its field, and its name is judged once its Zone is there', async ({ expect }) => {
    const { namespace, declare } = await site();
    const record = (name: string, spec: any) =>
      cluster.create(RecordSet, {
        metadata: { name, namespace },
        spec: { zone: 'web', name: '@', type: 'ns', ...spec },
      });
    await expect(record('a', { records: ['ns.example.org', 'ns'] })).rejects.toMatchObject({
      field: 'spec.records[1]',
    });
    const early = await record('early', { records: ['ns.example.org'] });
    await declare('web');
    await expect(record('late', early.spec)).rejects.toMatchObject({ status: 422, field: 'spec.name' });
    await cluster.patch(RecordSet, early, { spec: { deletionPolicy: 'Retain' } });
  });

  test.for([
    ['spec.email', { email: 'a+b@example.com' }, {}],
    ['spec.domain', { domain: 'a/b.example.com' }, {}],
    ['spec.type', { type: 'SECONDARY' }, {}],
    [`metadata.annotations[${DESIGNATE_ANNOTATION}]`, {}, { annotations: { [DESIGNATE_ANNOTATION]: 'other/main' } }],
  ] as const)('a bad %s is denied, except on a mirror', async ([field, spec, metadata], { expect }) => {
    const { declare } = await site();
    await expect(declare('web', spec, metadata)).rejects.toMatchObject({ status: 422, field });
    const mirror = await declare('mirror', spec, { ...metadata, labels: { [MIRRORED_LABEL]: 'true' } });
    await expect(cluster.patch(Zone, mirror, { metadata: { labels: null } })).rejects.toMatchObject({ field });
  });

  test('a second default Designate is denied, on create and on update', async ({ expect }) => {
    const { connect } = await site();
    const main = await connect('main');
    await expect(connect('second')).rejects.toThrow('Designate main is already the default');
    const promotion = { metadata: { annotations: { [DEFAULT_ANNOTATION]: 'true' } } };
    await expect(cluster.patch(Designate, await connect('second', 'false'), promotion)).rejects.toThrow(
      'already the default',
    );
    await cluster.patch(Designate, main, { spec: { cloudname: 'other' } });
  });

  test('a second Zone for a domain and Designate is admitted with a warning, as a rename needs', async ({ expect }) => {
    const { namespace, connect, declare } = await site();
    await Promise.all([
      connect('main'),
      connect('second', 'false'),
      declare('mirror', {}, { labels: { [MIRRORED_LABEL]: 'true' } }),
    ]);
    async function warningFor(name: string, annotations = {}) {
      const zone = {
        apiVersion: Zone.apiVersion,
        kind: Zone.kind,
        metadata: { name, namespace, annotations },
        spec: { domain: 'EXAMPLE.com' },
      };
      return (await cluster.controlPlane.kubectl(['apply', '--server-side', '-f', '-'], JSON.stringify(zone))).stderr;
    }
    expect(await warningFor('web')).toBe('');
    expect(await warningFor('apart', { [DESIGNATE_ANNOTATION]: 'second' })).toBe('');
    expect(await warningFor('apart')).toMatch(/^Warning: Zone web already declares this domain/);
    expect(await warningFor('renamed')).toMatch(/^Warning: Zone \w+ already declares this domain/);
    expect(await cluster.get(Zone, { name: 'renamed', namespace })).toBeDefined();
  });

  test('only what changed is judged', async ({ expect }) => {
    expect((await cluster.patch(Zone, older, { spec: { ttl: 60 } })).spec.ttl).toBe(60);
    await expect(cluster.patch(Zone, older, { spec: { email: 'nobody' } })).rejects.toMatchObject({
      field: 'spec.email',
    });
  });
});

test("word that a zone changed makes its project's Designates poll", async ({ expect }) => {
  const { namespace, connect } = await site();
  const [main, other] = [await connect('main'), await connect('other', 'false')];
  await cluster.patchStatus(Designate, main, { scope: 'p1@https://dns.example.com' });
  const tell = async (more: object) => {
    const reply = await fetch(`${url}/events`, {
      method: 'POST',
      headers: { authorization: 'Bearer act', 'content-type': 'application/cloudevents+json' },
      body: JSON.stringify({ specversion: '1.0', id: '1', source: '/designate', type: 'dns.zone.update', ...more }),
    });
    return ((await reply.json()) as any).queued;
  };
  expect(await tell({ data: { tenant_id: 'p1' } })).toBe(1);
  expect(await tell({ data: { tenant_id: 'p' } })).toBe(0);
  expect(await tell({ subject: `${namespace}/other` })).toBe(1);
  expect(await tell({ subject: namespace })).toBe(2);

  await cluster.run({ roles: ['worker'] });
  for (const designate of [main, other]) {
    const causes = async () => (await cluster.runs(Designate, designate)).flatMap((run) => run.causes);
    await expect.poll(causes).toContainEqual(expect.objectContaining({ type: 'event', by: 'dns.zone.update' }));
  }
});

test.concurrent.for([
  [['--webhook-url', 'http://127.0.0.1:9443'], 'https://HOST:PORT'],
  [['--webhook-service', 'ops/hooks'], '--host ::'],
  [['--webhook-cert-dir', 'certs'], 'Webhooks are off'],
] as const)('%j is refused at start, with the remedy', async ([flags, remedy], { expect }) => {
  const gateway = cluster.spawn('gateway', ['designate', ...flags]);
  expect([await gateway.exited, gateway.output]).toEqual([1, expect.stringContaining(remedy)]);
  expect(await cluster.list(ValidatingWebhookConfiguration)).toHaveLength(1);
});
