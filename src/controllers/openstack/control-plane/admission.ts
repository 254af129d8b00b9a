import { isDeepStrictEqual } from 'node:util';
import { type AdmissionContextOf, crdNameOf, CustomResourceDefinition, type Draft, ReconcileError } from 'evenkeel';
import { OpenStackVersion } from '../version/resource.ts';
import { authoritiesOf } from './authorities.ts';
import { fillRequired } from './fill.ts';
import type { relations } from './relations.ts';
import { OpenStackControlPlane, type Plane, templatesOf } from './resource.ts';
import { dependencyProblems, unmanagedNotices } from './services.ts';
import { changeProblems, type Problem, templatePath, templateProblems, topologyProblems } from './template-rules.ts';

type HookContext = AdmissionContextOf<typeof relations>;

const LABEL = 'core.openstack.org/openstackcontrolplane';

export async function mutate(plane: Draft<typeof OpenStackControlPlane>, ctx: HookContext): Promise<void> {
  const { metadata, spec } = plane;
  metadata.labels = { [LABEL]: '', ...metadata.labels };
  if (spec?.notificationsBusInstance) {
    (spec.notificationsBus ??= {}).cluster ||= spec.notificationsBusInstance;
    delete spec.notificationsBusInstance;
  }
  // An unchanged spec has passed the CRD's schema already. The CRD is too large to fetch for each edit of a label or
  // finalizer.
  if (isDeepStrictEqual(spec, ctx.old?.spec)) return;
  const { versions } = OpenStackControlPlane;
  const crd = await ctx.get(CustomResourceDefinition, crdNameOf(OpenStackControlPlane));
  fillRequired(plane, crd?.spec.versions.find(({ name }) => name === versions[0])?.schema?.openAPIV3Schema);
}

export async function validate(plane: Plane, ctx: HookContext): Promise<void> {
  const { old } = ctx;
  // An unchanged spec is not checked, so that an object stored before the webhook was on can still gain and lose its
  // finalizer.
  if (isDeepStrictEqual(plane.spec, old?.spec)) return;
  if (!old) await checkNamespace(plane, ctx);
  for (const { field, message } of [...specProblems(plane), ...brokerProblems(plane, old)]) ctx.deny(field, message);
  for (const warning of warningsFor(plane)) ctx.warn(warning);
}

async function checkNamespace({ metadata }: Plane, ctx: HookContext): Promise<void> {
  // A control plane of the same name is left to the API server, whose "already exists" error tools look for.
  const other = (await ctx.list(OpenStackControlPlane)).find((plane) => plane.metadata.name !== metadata.name);
  if (other) ctx.forbid(`the namespace already has OpenStackControlPlane ${other.metadata.name}, and may have one`);

  const [version, second] = await ctx.list(OpenStackVersion);
  if (second) ctx.forbid('the namespace has more than one OpenStackVersion');
  else if (version && version.metadata.name !== metadata.name) {
    ctx.deny('metadata.name', `must be ${version.metadata.name}, like the namespace's OpenStackVersion`);
  }
}

function specProblems(plane: Plane): Problem[] {
  const { spec } = plane;
  const sharedUsers = (['messagingBus', 'notificationsBus'] as const)
    .filter((bus) => spec[bus]?.user)
    .map((bus) => ({ field: `spec.${bus}.user`, message: 'services cannot share a user. Set it for each service' }));
  return [
    ...topologyProblems(spec.topologyRef, plane, 'spec.topologyRef'),
    ...sharedUsers,
    ...dependencyProblems(spec),
    ...durationProblems(plane),
  ];
}

function durationProblems({ spec }: Plane): Problem[] {
  try {
    authoritiesOf(spec);
    return [];
  } catch (error) {
    if (!(error instanceof ReconcileError) || !error.field) throw error;
    return [{ field: error.field, message: error.message.replace(`${error.field}: `, '') }];
  }
}

function brokerProblems(plane: Plane, old: Plane | undefined): Problem[] {
  const before = old && templatesOf(old.spec);
  return [...templatesOf(plane.spec)].flatMap(([name, template]) => {
    const broker = { name, template, plane };
    const earlier = before?.get(name);
    return [...templateProblems(broker), ...(earlier ? changeProblems(broker, earlier) : [])];
  });
}

function warningsFor({ spec }: Plane): string[] {
  const overridden = [...templatesOf(spec)].filter(([, { override }]) => override?.statefulSet);
  return [
    ...unmanagedNotices(spec).map(({ message = '' }) => message),
    ...overridden.map(([name]) => `${templatePath(name)}.override.statefulSet is deprecated`),
  ];
}
