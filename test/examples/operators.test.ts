import { readFileSync } from 'node:fs';
import { Deployment, findCondition, Namespace, Secret, Service } from 'evenkeel';
import { startCluster, type TestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, test } from 'vitest';
import secretCopy, { CONSENT, SecretCopy } from '../../examples/secret-copy.ts';
import webApp, { WebApp } from '../../examples/web-app.ts';

const DAY_MS = 24 * 60 * 60 * 1000;
const ISSUED_AT = 'example.com/password-issued-at';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ controllers: [webApp, secretCopy] });
  await cluster.run();
});
afterAll(() => cluster?.stop());

test.for(['web-app', 'secret-copy'])('%s is under 80 lines', (name, { expect }) => {
  const text = readFileSync(new URL(`../../examples/${name}.ts`, import.meta.url), 'utf8');
  expect(text.split('\n').length).toBeLessThan(80);
});

describe.concurrent('WebApp', () => {
  async function start(before = async (_app): Promise<unknown> => undefined) {
    const app = { name: 'shop', namespace: await cluster.namespace() };
    await before(app);
    await cluster.create(WebApp, { metadata: app, spec: { image: 'shop:1' } });
    return app;
  }

  test('is ready once its pods are, and takes its children with it', async ({ expect }) => {
    const app = await start();
    await cluster.ready(WebApp, app, { reason: 'RollingOut' });
    cluster.kubelet({ namespace: app.namespace });
    await cluster.ready(WebApp, app);
    expect((await cluster.get(Service, app))?.spec?.ports).toMatchObject([{ port: 80, targetPort: 8080 }]);
    await cluster.assertQuiet(WebApp, app);

    await cluster.delete(WebApp, app);
    for (const kind of [Deployment, Service, Secret]) await cluster.gone(kind, app);
  });

  test('keeps its password until it is due, then replaces it and the pods', async ({ expect }) => {
    const app = await start();
    const { status } = await cluster.settled(WebApp, app);
    const password = (await cluster.get(Secret, app))!.data!.password!;
    expect(atob(password)).toMatch(/^[\w-]{32}$/);
    expect(Date.parse(status!.nextRotation!) - Date.now()).toBeGreaterThan(29 * DAY_MS);

    await cluster.runNow(WebApp, app);
    expect((await cluster.get(Secret, app))?.data).toEqual({ password });

    // Only the timer can start the run that finds it due.
    const nearlyDue = new Date(Date.now() - 30 * DAY_MS + 2000).toISOString();
    await cluster.patch(Secret, app, { metadata: { annotations: { [ISSUED_AT]: nearlyDue } } });
    const rotated = await cluster.waitFor(Secret, app, ({ data }) => data?.password !== password);
    const issuedAt = rotated.metadata.annotations![ISSUED_AT];
    await cluster.waitFor(
      Deployment,
      app,
      ({ spec }) => spec?.template.metadata?.annotations?.[ISSUED_AT] === issuedAt,
    );
  });

  test("neither changes nor mounts somebody else's Secret", async ({ expect }) => {
    const data = { password: btoa('not yours') };
    const app = await start((metadata) => cluster.create(Secret, { metadata, data }));
    await cluster.ready(WebApp, app, { reason: 'NotOwned' });
    expect((await cluster.get(Secret, app))?.data).toEqual(data);
    expect(await cluster.get(Deployment, app)).toBeUndefined();
  });
});

describe.concurrent('SecretCopy', () => {
  const data = { token: btoa('first') };

  async function world() {
    const source = { name: 'registry', namespace: await cluster.namespace() };
    const team = source.namespace;
    const label = `team=${team}`;
    const copy = { name: team };
    await cluster.create(Secret, { metadata: { ...source, annotations: { [CONSENT]: label } }, data });
    const setTeam = (name: string, value: string | null) =>
      cluster.patch(Namespace, { name }, { metadata: { labels: { team: value } } });
    return {
      source,
      copy,
      setTeam,
      consent: (value: string | null) =>
        cluster.patch(Secret, source, { metadata: { annotations: { [CONSENT]: value } } }),
      start: () => cluster.create(SecretCopy, { metadata: copy, spec: { source, label } }),
      member: async () => {
        const namespace = await cluster.namespace();
        await setTeam(namespace, team);
        return { name: source.name, namespace };
      },
    };
  }

  test('follows the source and the labels', async ({ expect }) => {
    const { source, copy, setTeam, start, member } = await world();
    await setTeam(source.namespace, source.namespace);
    const early = await member();
    await start();
    expect((await cluster.ready(SecretCopy, copy)).status?.copies).toBe(1);
    expect(Object.keys((await cluster.get(Secret, early))!.metadata.annotations!)).toEqual(['evenkeel.dev/origin']);

    const late = await member();
    expect((await cluster.waitFor(Secret, late)).data).toEqual(data);
    await cluster.patch(Secret, source, { data: { token: btoa('second') } });
    for (const target of [early, late]) await cluster.waitFor(Secret, target, (s) => s.data?.token === btoa('second'));
    await setTeam(early.namespace, null);
    await cluster.gone(Secret, early);
    await cluster.assertQuiet(SecretCopy, copy);

    await cluster.delete(SecretCopy, copy);
    await cluster.gone(Secret, late);
    expect(await cluster.get(Secret, source)).toBeDefined();
  });

  test('copies only while the Secret names the same label', async ({ expect }) => {
    const { source, copy, consent, start, member } = await world();
    const target = await member();
    await consent('team=another');
    await start();
    await cluster.ready(SecretCopy, copy, { reason: 'NotShared' });
    expect(await cluster.get(Secret, target)).toBeUndefined();

    await consent(`team=${source.namespace}`);
    await cluster.waitFor(Secret, target);
    await consent(null);
    await cluster.gone(Secret, target);
  });

  test('never overwrites or deletes a Secret that it did not make, and serves the rest', async ({ expect }) => {
    const { copy, consent, start, member } = await world();
    const [taken, free] = [await member(), await member()];
    const theirs = await cluster.create(Secret, { metadata: taken, data: { own: btoa('theirs') } });
    await start();
    const failed = await cluster.ready(SecretCopy, copy, { reason: 'CopyFailed' });
    expect(findCondition(failed, 'Ready')?.message).toContain(`${taken.namespace}/registry already exists`);
    expect((await cluster.get(Secret, free))?.data).toEqual(data);

    await consent(null);
    await cluster.ready(SecretCopy, copy, { reason: 'NotShared' });
    await cluster.gone(Secret, free);
    expect(await cluster.get(Secret, taken)).toEqual(theirs);
  });
});
