import { isDeepStrictEqual } from 'node:util';
import { type AdmissionContextOf, crdNameOf, CustomResourceDefinition, type Draft, ReconcileError } from 'evenkeel';
import { RabbitMq } from '../neighbours.ts';
import { deployedReleaseOf } from '../version/backup-record.ts';
import { catalogueOf, targetOf } from '../version/releases.ts';
import { OpenStackVersion, type Version } from '../version/resource.ts';
import { authoritiesOf } from './authorities.ts';
import { softwareFor } from './broker-plan.ts';
import { legacyBroker } from './broker-remains.ts';
import { byName } from './children.ts';
import { fillRequired } from './fill.ts';
import type { relations } from './relations.ts';
import { OpenStackControlPlane, type Plane, templatesOf } from './resource.ts';
import { dependencyProblems, unmanagedNotices } from './services.ts';
import {
  changeProblems,
  type Problem,
  queueProblems,
  templatePath,
  templateProblems,
  topologyProblems,
} from './template-rules.ts';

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
  const problems = [...specProblems(plane), ...brokerProblems(plane, old)];
  if (problems.length === 0) problems.push(...(await mirroringProblems(plane, ctx)));
  for (const { field, message } of problems) ctx.deny(field, message);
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

/** Checks mirrored queues against the RabbitMQ version that each broker would get, which the template does not decide. */
async function mirroringProblems(plane: Plane, ctx: HookContext): Promise<Problem[]> {
  const mirrored = [...templatesOf(plane.spec)].filter(([, { queueType }]) => queueType === 'Mirrored');
  const version = mirrored.length > 0 && (await versionFor(plane, ctx));
  if (!version || !version.status?.containerImages?.rabbitmqImage) return [];
  const running = byName(await ctx.list(RabbitMq));
  const problems = mirrored.map(async ([name, template]) => {
    const existing = running.get(name) ?? (await legacyBroker(name, ctx));
    return queueProblems({ name, template, plane }, softwareFor(template, version, existing).targetVersion);
  });
  return (await Promise.all(problems)).flat();
}

/** The OpenStackVersion as it will be once it is initialized, or `undefined` if it is yet to be restored. */
async function versionFor(plane: Plane, ctx: HookContext): Promise<Version | undefined> {
  const stored = await ctx.get(OpenStackVersion, plane.metadata.name);
  if (!stored && deployedReleaseOf(plane)) return undefined;
  const spec = { targetVersion: ctx.settings.OPENSTACK_RELEASE_VERSION };
  const version = stored ?? ({ metadata: { name: plane.metadata.name }, spec } as Version);
  return { ...version, status: { ...version.status, ...targetOf(version, catalogueOf(version, ctx.settings)) } };
}

function warningsFor({ spec }: Plane): string[] {
  const overridden = [...templatesOf(spec)].filter(([, { override }]) => override?.statefulSet);
  return [
    ...unmanagedNotices(spec).map(({ message = '' }) => message),
    ...overridden.map(([name]) => `${templatePath(name)}.override.statefulSet is deprecated`),
  ];
}
