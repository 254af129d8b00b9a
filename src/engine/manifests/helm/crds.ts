// A chart's CRDs. A rollback applies an earlier revision's objects again, and an older schema would drop stored fields.
// So the CRDs are never among those objects:
//
// - One that is missing is created as a hook. Helm deletes no CRD that is a hook, and does not record it as the release's.
// - A Job applies the image's CRDs, once it has checked that no stored object is harmed. It runs in every install and
//   upgrade, as the chart cannot know what an image holds. No Job runs in a rollback.
//
// `helm template`, which Argo CD uses, sees no cluster. It gets the CRDs as plain objects, and a Job that only checks.
import { CustomResourceDefinition, Job, Namespace, ServiceAccount } from '../../../model/resource/builtin.ts';
import type { Crd } from '../../../model/resource/crd.ts';
import { isResource } from '../../../model/resource/resource.ts';
import { versionedResources } from '../../admission/conversion/resources.ts';
import { crdsOf, digestOfCrds } from '../crds.ts';
import { all, call, deferred, expressionOf, itemsIf, not, textIf, when } from '../deferred.ts';
import { literal, settings } from '../environment.ts';
import { NEVER_PRUNED } from '../install.ts';
import { endpointOf, type InstallObject, isSmall, type Layout, nameOf, objectOf } from '../layout.ts';
import { podTemplate } from '../pods.ts';
import { grant } from '../rbac.ts';
import { on, type Right } from '../rights.ts';
import type { Values } from '../values.ts';
import { controllersIn } from '../workloads.ts';
import { templateOf } from './template.ts';

type Action = 'check' | 'apply' | 'release';

const BEFORE_CHANGES = 'pre-install,pre-upgrade';
const SEES_CLUSTER = call('lookup', Namespace.apiVersion, Namespace.kind, '', 'kube-system');

export function crdTemplate(layout: Layout): string {
  const { controllers, values } = layout;
  const crds = crdsOf(controllers, endpointOf(layout));
  if (crds.length === 0) return '';
  const missing = crds.flatMap((crd) => {
    const kept = { ...crd.metadata.annotations, 'helm.sh/resource-policy': 'keep' };
    const annotations = when<object>(
      SEES_CLUSTER,
      { ...kept, 'helm.sh/hook': BEFORE_CHANGES, 'helm.sh/hook-weight': '-1' },
      { ...kept, ...NEVER_PRUNED },
    );
    return itemsIf(not(installed(crd)), [{ ...crd, metadata: { ...crd.metadata, annotations } }]);
  });
  // With no CRD there is nothing to harm, so the Job can wait for what is installed with the chart, such as a pull Secret.
  const anyInstalled = call('or', false, ...crds.map(installed));
  const applyAt = textIf(anyInstalled, BEFORE_CHANGES, 'post-install,pre-upgrade');
  const converts = versionedResources(controllers).length > 0;
  const lookups = crds.map((crd) => {
    const { apiVersion, kind } = CustomResourceDefinition;
    const lookup = call('lookup', apiVersion, kind, '', crd.metadata.name);
    return `{{- ${expressionOf(installed(crd))} := ${expressionOf(lookup)} }}\n`;
  });
  const objects = [
    ...itemsIf<object>(values.crds.install, [
      ...missing,
      ...itemsIf(SEES_CLUSTER, job(layout, crds, 'apply', applyAt), job(layout, crds, 'check', BEFORE_CHANGES)),
    ]),
    ...itemsIf(all(converts, SEES_CLUSTER), job(layout, crds, 'release', 'pre-delete')),
  ];
  return lookups.join('') + templateOf(objects);
}

/** The template's variable for the CRD that the cluster has. A name holds no underscore or capital, so no two CRDs share one. */
function installed({ metadata }: Crd): string {
  return deferred(`$${metadata.name.replaceAll('.', '_').replaceAll('-', 'X')}`);
}

/** A Job that runs `evenkeel crds`, with an account that exists only as long. A Job that has failed stays, for its log. */
function job(layout: Layout, crds: readonly Crd[], action: Action, events: string): InstallObject[] {
  const name = nameOf(`crds-${action}`, layout);
  const service = `--webhook-service=${layout.home}/${nameOf('gateway', layout)}`;
  // After a check, it is the chart's own CRDs that are applied.
  const digest = action === 'check' ? [`--digest=${digestOfCrds(layout.controllers)}`] : [];
  const args = ['crds', action, ...layout.modules.map(literal), service, ...digest];
  const { gateway, worker } = layout.values;
  // The small layout has no use for the gateways' values.
  const template = when(isSmall(layout), jobPod(layout, worker, name, args), jobPod(layout, gateway, name, args));
  const hook = (object: InstallObject, more: Record<string, string>): InstallObject => ({
    ...object,
    metadata: { ...object.metadata, annotations: { 'helm.sh/hook': events, ...more } },
  });
  const account = [
    objectOf(layout, 'crds', ServiceAccount, {}, { name }),
    ...grant(layout, 'crds', `${layout.home}:${name}`, name, rightsOf(layout, crds, action)),
  ];
  const deletion = { 'helm.sh/hook-delete-policy': 'before-hook-creation,hook-succeeded' };
  return [
    ...account.map((object) => hook(object, { ...deletion, 'helm.sh/hook-weight': '-1' })),
    hook(objectOf(layout, 'crds', Job, { spec: { backoffLimit: 0, activeDeadlineSeconds: 240, template } }, { name }), {
      ...deletion,
      'helm.sh/hook-output-log-policy': 'hook-failed',
    }),
  ];
}

/**
 * It takes no volumes or variables from the other pods' sources: a hook runs before what is installed together with the
 * chart exists, and under another account. Their labels and annotations may bring a sidecar, with which a Job never ends.
 */
function jobPod(
  layout: Layout,
  like: Values['gateway'],
  serviceAccountName: string,
  args: string[],
): ReturnType<typeof podTemplate> {
  const { install: _, ...extras } = layout.values.crds;
  const own = { ...layout, values: { ...layout.values, ...extras, envFrom: [] } };
  const { container, pod } = controllersIn(own, like);
  const containers = [{ name: 'crds', ...container, args, env: settings(own) }];
  return podTemplate(own, 'crds', { ...pod, serviceAccountName, restartPolicy: 'Never', containers });
}

function rightsOf({ controllers }: Layout, crds: readonly Crd[], action: Action): Right[] {
  const resourceNames = crds.map(({ metadata }) => metadata.name);
  const onCrds = { ...on(CustomResourceDefinition, action === 'check' ? ['get'] : ['get', 'patch']), resourceNames };
  // The check reads the stored objects, and their children's owner references.
  const checked = controllers.flatMap(({ resource, owns }) =>
    isResource(resource) ? [resource, ...owns] : owns.filter(isResource),
  );
  return [onCrds, ...(action !== 'release' ? checked.map((kind) => on(kind, ['list'])) : [])].map((rule) => ({ rule }));
}
