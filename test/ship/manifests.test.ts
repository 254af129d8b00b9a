import { join } from 'node:path';
import { describe, test } from 'vitest';
import { z } from 'zod';
import widget, { Widget } from '../../examples/widget.ts';
import { ConfigMap, defineController, Namespace, Secret } from '../../src/index.ts';
import { caveatsOf, engineObjects } from '../../src/engine/manifests/install.ts';
import { type InstallChoices, layoutOf } from '../../src/engine/manifests/layout.ts';
import { readObjects } from '../../src/engine/manifests/object-files.ts';
import { singleRules } from '../../src/engine/manifests/rights.ts';
import { startControlPlane } from '../../src/testing/sandbox/control-plane.ts';
import { inNamespace, kustomize, manifests, objectsIn, run, sorted, withComponents } from './yaml.ts';

const reconcile = () => undefined;

function install(choices: Partial<InstallChoices>) {
  const defaults = { controllers: [widget], modules: ['a.ts'], home: 'home', image: 'a', valkeyImage: 'b', workers: 2 };
  const objects: any[] = engineObjects(layoutOf({ ...defaults, ...choices }));
  const find = (kind: string, part: string) => objects.find((o) => o.kind === kind && o.metadata.name.endsWith(part));
  return {
    objects,
    find,
    container: (part: string) => find('Deployment', part).spec.template.spec.containers[0],
    /** As `VERB RESOURCE PLACE`. */
    rights: (part: string): string[] =>
      objects
        .filter(({ rules, metadata }) => rules && metadata.name === `home:${part}`)
        .flatMap(({ rules, metadata }) =>
          rules
            .flatMap(singleRules)
            .filter(({ resourceNames }) => !resourceNames)
            .map((rule) => `${rule.verbs} ${rule.resources ?? rule.nonResourceURLs} ${metadata.namespace ?? '*'}`),
        ),
  };
}

describe('rights', () => {
  test('a gateway gets none on a peeked kind, unless a hook could read it', ({ expect }) => {
    const peeking = { resource: Widget, peeks: [Secret], reconcile };
    const onSecrets = (controller) =>
      install({ controllers: [controller] })
        .rights('gateway')
        .filter((right) => right.includes('secrets'));
    expect(onSecrets(defineController(peeking))).toEqual([]);
    expect(onSecrets(defineController({ ...peeking, validate() {} }))).toEqual(['get secrets *', 'list secrets *']);
  });

  test('a limited install holds across the cluster only what has no namespace', ({ expect }) => {
    const permissions = [
      { apiGroups: [''], resources: ['namespaces', 'pods/log'], verbs: ['watch'] },
      { apiGroups: ['rbac.authorization.k8s.io'], resources: ['clusterroles'], verbs: ['bind'] },
      { nonResourceURLs: ['/metrics'], verbs: ['get'] },
    ];
    const controllers = [defineController({ resource: Widget, peeks: [Namespace], permissions, reconcile })];
    const rights = install({ controllers, namespaces: ['a', 'b'] }).rights('worker');
    const wide = ['get /metrics *', 'get namespaces *', 'list namespaces *', 'watch namespaces *'];
    expect(rights.filter((right) => right.endsWith('*')).toSorted()).toEqual(wide);
    expect(rights).toEqual(expect.arrayContaining(['watch pods/log a', 'watch pods/log b', 'bind clusterroles a']));
  });

  test('anyKind grants nothing, and says so', ({ expect }) => {
    const controllers = [defineController({ resource: Widget, anyKind: true, reconcile })];
    const others = install({ controllers })
      .rights('worker')
      .filter((right) => !/widgets|podtemplates/.test(right));
    expect(others).toEqual(['create events *', 'get pods home', 'get replicasets home']);
    expect(caveatsOf(controllers)).toEqual([expect.stringContaining('"permissions"')]);
  });
});

describe('pods', () => {
  const settings = z.object({ SOURCE: z.string(), COLOUR: z.string().optional() });
  const configured = defineController({ resource: Widget, settings, installSettings: { SOURCE: 'a' }, reconcile });

  test('both roles get the install settings, and a value stays text', ({ expect }) => {
    const { container } = install({ controllers: [configured], env: { COLOUR: '$(REDIS_PASSWORD)' } });
    const values = [
      { name: 'SOURCE', value: 'a' },
      { name: 'COLOUR', value: '$$(REDIS_PASSWORD)' },
    ];
    for (const part of ['gateway', 'worker']) expect(container(part).env).toEqual(expect.arrayContaining(values));
  });

  test('a missing setting is refused, unless a Secret may bring it', ({ expect }) => {
    const choices = { controllers: [configured], env: { SOURCE: '' } };
    expect(() => install(choices)).toThrow(/SOURCE.*--env/);
    expect(install({ ...choices, envSecret: 'mine' }).container('worker').envFrom).toEqual([
      { secretRef: { name: 'mine' } },
    ]);
    expect(() => defineController({ resource: Widget, settings, installSettings: { SORCE: 'a' }, reconcile })).toThrow(
      'SORCE',
    );
  });

  test('an outside Redis leaves no trace of Valkey', ({ expect }) => {
    const { objects, container } = install({ redisSecret: 'redis', redisCaSecret: 'ca' });
    expect(JSON.stringify(objects)).not.toContain('valkey');
    const { env, volumeMounts } = container('worker');
    expect(env).toContainEqual({ name: 'REDIS_URL', valueFrom: { secretKeyRef: { name: 'redis', key: 'REDIS_URL' } } });
    expect(env).toContainEqual({ name: 'REDIS_CA_FILE', value: `${volumeMounts.at(-1).mountPath}/ca.crt` });
  });

  test('each port of a Service is one that the pods have and the policy opens', ({ expect }) => {
    const { find, container } = install({});
    for (const part of ['gateway', 'worker', 'valkey']) {
      const numbers = find('Service', part).spec.ports.map(
        ({ targetPort }) => container(part).ports.find(({ name }) => name === targetPort).containerPort,
      );
      expect(find('NetworkPolicy', part).spec.ingress.map(({ ports }) => ports[0].port)).toEqual(numbers);
    }
  });

  test('the small layout is one pod that is never doubled, whose Valkey outlasts its runs', ({ expect }) => {
    const { objects } = install({ layout: 'small' });
    const pod = { initContainers: [{}, { name: 'valkey', restartPolicy: 'Always' }], containers: [{}] };
    const workloads = objects.filter(({ spec }) => spec?.template);
    expect(workloads).toMatchObject([{ kind: 'StatefulSet', spec: { replicas: 1, template: { spec: pod } } }]);
  });

  test('the small pod stays behind its Service while a start hook fails', ({ expect }) => {
    const [{ readinessProbe }] = install({ layout: 'small' }).find('StatefulSet', 'gateway').spec.template.spec
      .containers;
    expect(new URL(readinessProbe.httpGet.path, 'http://pod').searchParams.getAll('exclude')).toContain('controllers');
  });

  test('with no webhook there is no right to register one', ({ expect }) => {
    const { objects } = install({ controllers: [defineController({ resource: ConfigMap, reconcile })] });
    expect(JSON.stringify(objects)).not.toMatch(/webhook/i);
  });
});

describe.concurrent('the command', () => {
  test('deploy/ is up to date', async () => {
    await run(process.execPath, ['scripts/write-deploy.ts', '--check']);
  });

  test.for([
    ['designate --install-namespace kube-system', 'Choose another with --install-namespace'],
    ['designate --layout small --with keda', 'no workers for KEDA'],
    ['designate --format helm', 'Name it with --out'],
    ['designate --format helm --out test/ship', 'it holds other files'],
    ['designate --env REDIS_URL=redis://:hunter2@cache', 'use --redis-secret'],
    ['designate --env LOG_LEVEL', 'NAME=VALUE'],
    ['designate --redis-ca-secret ca', 'Add --redis-secret'],
    ['cdi --namespace a', 'cannot be limited'],
  ])('refuses %s', async ([args, remedy], { expect }) => {
    const refusal = { code: 1, stdout: '', stderr: expect.stringContaining(remedy!) };
    await expect(manifests(...args!.split(' '))).rejects.toMatchObject(refusal);
  });
});

describe.concurrent('a namespace that holds other things', () => {
  const namespacesIn = async (yaml: string) => (await objectsIn(yaml)).all.filter(({ kind }) => kind === 'Namespace');

  test("only the install's own is printed, and not in what removes the install", async ({ expect }) => {
    const printed = await Promise.all(
      [[], ['--only=engine']].map((flags) => manifests('examples/widget.ts', ...flags)),
    );
    expect(await Promise.all(printed.map(namespacesIn))).toMatchObject([
      [{ metadata: { name: 'evenkeel-widget' } }],
      [],
    ]);
  });

  // cdi has a kind with no namespace, and designate has webhooks for the install's own.
  test.for(['cdi', 'designate'])(
    "kustomize's namespace moves %s as --install-namespace does",
    async (name, { expect }) => {
      const [moved, printed] = await Promise.all([
        inNamespace(name, 'shared'),
        manifests(name, '--install-namespace=shared'),
      ]);
      expect(await namespacesIn(printed)).toEqual([]);
      // Names across the cluster, and a label, stay those of the base.
      const renamed = moved.replaceAll(
        new RegExp(`evenkeel-${name}(?=:|\\.webhooks)|(?<=instance: )evenkeel-${name}`, 'g'),
        'shared',
      );
      expect(sorted((await objectsIn(renamed)).all)).toEqual(sorted((await objectsIn(printed)).all));
    },
  );
});

describe.concurrent('components', () => {
  const home = 'evenkeel-designate';
  const built = async () =>
    withComponents(await kustomize('deploy/designate'), 'keda', 'cert-manager', 'prometheus', 'openshift');

  test.for(['keda', 'cert-manager'])('%s refuses a namespace that it would miss', async (name, { expect }) => {
    await expect(inNamespace('designate', 'shared', name)).rejects.toThrow('only in an overlay below');
  });

  test('they add what --with does', async ({ expect }) => {
    const printed = await manifests('designate', '--with=keda,cert-manager', '--with=prometheus,openshift');
    const bodies = async (yaml: string) =>
      sorted((await objectsIn(yaml)).all).map(({ metadata, ...body }) => [metadata.name, body]);
    expect(await bodies(await built())).toEqual(await bodies(printed));
    expect(printed).not.toContain('runAsUser');
  });

  test("they take the install's namespace, and point at its parts", async ({ expect }) => {
    const { all, find } = await objectsIn(await built());
    const added = all.filter(({ metadata }) => /^evenkeel-(keda|webhooks|prometheus)/.test(metadata.name));
    expect(added.map(({ metadata }) => metadata.namespace)).toEqual(Array.from({ length: 10 }, () => home));

    const scaled = find('Deployment', find('ScaledObject', 'evenkeel-keda').spec.scaleTargetRef.name);
    expect(scaled.spec).not.toHaveProperty('replicas');

    const { dnsNames, secretName } = find('Certificate', 'evenkeel-webhooks').spec;
    expect(dnsNames).toEqual([`evenkeel-gateway.${home}.svc`]);
    const { containers, volumes } = find('Deployment', 'evenkeel-gateway').spec.template.spec;
    const volume = volumes.find(({ secret }) => secret?.secretName === secretName);
    const { mountPath } = containers[0].volumeMounts.find(({ name }) => name === volume.name);
    expect(containers[0].args).toContain(`--webhook-cert-dir=${mountPath}`);

    const { selector, jobLabel } = find('ServiceMonitor', 'evenkeel-prometheus').spec;
    for (const part of ['gateway', 'worker']) {
      const { labels } = find('Service', `evenkeel-${part}`).metadata;
      expect(labels).toMatchObject({ ...selector.matchLabels, [jobLabel]: home });
    }
  });

  const upstream = process.env.EVENKEEL_UPSTREAM;
  if (upstream) {
    test("cert-manager's and Prometheus's own CRDs accept them", async ({ expect, onTestFinished }) => {
      const files = [
        ...['certificates', 'issuers'].map((kind) => `openstack/crds/cert-manager.io_${kind}.yaml`),
        ...['prometheusrules', 'servicemonitors'].map((kind) => `cdi/crds/optional/${kind}.monitoring.coreos.com.yaml`),
      ];
      const crds = (await readObjects(files.map((file) => join(upstream, file)))).map(({ object }) => object);
      const plane = await startControlPlane({ crds, controllerManager: false });
      onTestFinished(() => plane.stop());
      const yaml = await withComponents(await kustomize('deploy/designate'), 'cert-manager', 'prometheus');
      const applied = await plane.kubectl(['apply', '--server-side', '--validate=strict', '-f', '-'], yaml);
      expect(applied).toMatchObject({ exitCode: 0, stderr: '' });
    });
  }
});
