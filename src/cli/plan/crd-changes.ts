// What installing the controllers' CRDs would do to the objects that are stored.
import { isDeepStrictEqual } from 'node:util';
import { type StoredCrd, storageOf } from '../../engine/admission/conversion/crd-registration.ts';
import { crdsOf } from '../../engine/manifests/crds.ts';
import type { KubeClient } from '../../kube/client.ts';
import { listWithin } from '../../kube/reading.ts';
import type { Controller } from '../../model/controller/controller.ts';
import { CustomResourceDefinition } from '../../model/resource/builtin.ts';
import type { Crd } from '../../model/resource/crd.ts';
import { fieldPath, hasStatus, messageOf } from '../../model/resource/errors.ts';
import { crdNameOf, defineKind, type Kind, refOf } from '../../model/resource/kind.ts';
import type { KubeObject } from '../../model/resource/object.ts';
import { isResource, type Resource } from '../../model/resource/resource.ts';
import type { JsonSchema } from '../../model/resource/structural-schema.ts';
import { fitted } from '../../model/resource/validate.ts';
import { type Body, bodyOf, obstaclesTo } from '../../model/resource/versions/convert.ts';
import { crdSchemaOf, pruned } from '../../model/resource/versions/pruning.ts';
import { definitionOf, isVersioned, type Versioned } from '../../model/resource/versions/versions.ts';
import { keptFor, keptValuesLost } from './kept-values.ts';

/** One way in which a new CRD would lose or invalidate what is stored. */
export interface Hazard {
  crd: string;
  problem: string;
  /** The refs of the objects concerned. */
  objects: string[];
}

interface Options {
  controllers: readonly Controller[];
  kube: KubeClient;
  namespaces?: readonly string[] | undefined;
  /** Rejects if a right is missing, where that would be one of the limits. */
  strict?: boolean;
  /** Reads no objects of a CRD whose versions stay as they are. */
  onlyChanged?: boolean;
}

type Found = [problem: string, ref?: string];

export async function crdHazards(options: Options): Promise<{ hazards: Hazard[]; limits: string[] }> {
  const { controllers, kube } = options;
  const resources = controllers.flatMap(({ resource, owns }) => [resource, ...owns]).filter(isResource);
  const [hazards, limits]: [Hazard[], string[]] = [[], []];
  for (const wanted of crdsOf(controllers)) {
    const { name } = wanted.metadata;
    try {
      const installed = (await kube.get(CustomResourceDefinition, { name })) as StoredCrd | undefined;
      if (!installed) continue;
      if (options.onlyChanged && isDeepStrictEqual(installed.spec.versions, wanted.spec.versions)) continue;
      const resource = resources.find((each) => crdNameOf(each) === name)!;
      const found = [
        ...refusals(installed, wanted),
        ...(await harmToObjects(installed, wanted, resource, options, limits)),
      ];
      for (const [problem, group] of Map.groupBy(found, ([text]) => text)) {
        hazards.push({ crd: name, problem, objects: [...new Set(group.flatMap(([, ref]) => ref ?? []))] });
      }
      if (rulesOf(wanted.spec).difference(rulesOf(installed.spec)).size > 0) {
        limits.push(`${name} has new CEL rules. Only the API server can hold stored objects against those.`);
      }
    } catch (error) {
      if (options.strict || !hasStatus(error, 403)) throw error;
      limits.push(`The new ${name} was not compared with the installed one. ${messageOf(error)}`);
    }
  }
  return { hazards, limits };
}

function refusals(installed: StoredCrd, wanted: Crd): Found[] {
  const { spec, status } = installed;
  const storage = storageOf(wanted);
  const changes: [holds: boolean, problem: string][] = [
    [spec.scope !== wanted.spec.scope, `Its scope is ${spec.scope}, which cannot change`],
    [spec.names.kind !== wanted.spec.names.kind, `Its kind is ${spec.names.kind}, which cannot change`],
    ...(status?.storedVersions ?? []).map((version): [boolean, string] => [
      !versionIn(wanted, version),
      `Objects may be stored in ${version}, which it drops. Keep ${version} until a migration has finished`,
    ]),
    [
      wanted.spec.conversion !== undefined && !versionIn(installed, storage),
      `It would store ${storage}, which the running gateways cannot convert. Serve ${storage} for one release first`,
    ],
  ];
  return changes.filter(([holds]) => holds).map(([, problem]) => [problem]);
}

async function harmToObjects(
  installed: StoredCrd,
  wanted: Crd,
  resource: Resource,
  options: Options,
  limits: string[],
): Promise<Found[]> {
  const { controllers, kube, namespaces } = options;
  const { group, versions } = installed.spec;
  const inGroup = (version: string): string => `${group}/${version}`;
  const storage = storageOf(installed);
  const kind = kindIn(installed, storage);
  const dropped = versions.filter(({ name }) => !versionIn(wanted, name)).map(({ name }) => inGroup(name));
  const [before, after] = [installed, wanted].map((crd) => versionIn(crd, storage)?.schema);
  const isReshaped = after !== undefined && !isDeepStrictEqual(before, after);
  if (!isReshaped && dropped.length === 0 && !isVersioned(resource)) return [];

  const version = isVersioned(resource) ? definitionOf(resource, kind.apiVersion) : resource;
  const problemsOf = (object: KubeObject): string[] => [
    ...(isReshaped ? misfitsOf(version, object) : []),
    ...(isVersioned(resource) && after ? obstaclesTo(resource, object) : []).map(
      ({ field, message }) => `${field} ${message}`,
    ),
    ...(object.metadata.managedFields ?? [])
      .filter(({ apiVersion = '' }) => dropped.includes(apiVersion))
      .map(
        ({ apiVersion }) => `Managed fields name ${apiVersion}, so every apply would fail. Release it unserved first`,
      ),
  ];
  const objects = await listWithin(kube, namespaces, kind, {});
  const found = objects.flatMap((object) =>
    problemsOf(object).map((problem): Found => [problem, refOf(kind, object.metadata)]),
  );
  for (const { name, served } of versions) {
    if (!isVersioned(resource) || !after || !served || name === storage || !versionIn(wanted, name)) continue;
    // The installed gateways may be down, and the release that mends them must not wait for them.
    await harmToKeptValues(kindIn(installed, name), resource, objects, options).then(
      (harm) => harm.forEach((each) => found.push(each)),
      (error: unknown) => limits.push(`What ${storage} keeps for ${name} was not compared. ${messageOf(error)}`),
    );
  }

  // The garbage collector can follow a reference only in a version that is served.
  const ended = versions.filter(({ name, served }) => served && !versionIn(wanted, name)?.served);
  const unfollowed = [...dropped, ...ended.map(({ name }) => inGroup(name))];
  const owned = controllers.filter((each) => each.resource.id === kind.id).flatMap(({ owns }) => owns);
  for (const child of unfollowed.length > 0 ? owned : []) {
    for (const { metadata } of await listWithin(kube, namespaces, child, { metadataOnly: true })) {
      const owner = metadata.ownerReferences?.find((to) => to.kind === kind.kind && unfollowed.includes(to.apiVersion));
      if (!owner) continue;
      found.push([
        `Owner references name ${owner.apiVersion}, so these would outlive their owners`,
        refOf(child, metadata),
      ]);
    }
  }
  return found;
}

/** Only the installed gateways know what they make of an annotation, so the objects are read through them as `kind`. */
async function harmToKeptValues(
  kind: Kind,
  resource: Versioned,
  objects: readonly KubeObject[],
  { kube, namespaces }: Options,
): Promise<Found[]> {
  const version = kind.versions[0]!;
  const keepers = objects.flatMap((stored) => {
    const kept = keptFor(version, stored);
    return kept ? { stored, kept } : [];
  });
  if (keepers.length === 0) return [];
  const shown = new Map((await listWithin(kube, namespaces, kind, {})).map((object) => [object.metadata.uid, object]));
  return keepers.flatMap(({ stored, kept }) => {
    const { uid, resourceVersion } = stored.metadata;
    const object = shown.get(uid);
    if (object?.metadata.resourceVersion !== resourceVersion) return [];
    return keptValuesLost(resource, stored, kept, object).map((path): Found => [
      `${anyItem(path)} of ${version} would be lost, as only an annotation keeps it`,
      refOf(kind, stored.metadata),
    ]);
  });
}

function kindIn({ spec: { group, names, scope } }: StoredCrd, version: string): Kind {
  return defineKind({ apiVersion: `${group}/${version}`, kind: names.kind, scope: scope as Kind['scope'] });
}

function anyItem(path: readonly PropertyKey[]): string {
  return fieldPath(path).replaceAll(/\[\d+]/g, '[]');
}

function misfitsOf(version: Resource, object: KubeObject<Body>): string[] {
  const lost: string[] = [];
  pruned(bodyOf(object), crdSchemaOf(version), (path) => void lost.push(anyItem(path)));
  const issues = fitted(version, object).error?.issues ?? [];
  const invalid = new Set(issues.map(({ path }) => anyItem(path)));
  return [
    ...lost.filter((field) => !invalid.has(field)).map((field) => `${field} would be lost`),
    ...issues.map(({ path, message }) => `${anyItem(path)} would be invalid: ${message}`),
  ];
}

function versionIn({ spec }: Pick<Crd, 'spec'>, name: string): Crd['spec']['versions'][number] | undefined {
  return spec.versions.find((version) => version.name === name);
}

/** Each CEL rule, with its place. */
function rulesOf({ versions }: Crd['spec']): Set<string> {
  const within = (schema: JsonSchema | boolean | undefined, path: string): string[] =>
    typeof schema === 'object'
      ? [
          ...((schema['x-kubernetes-validations'] ?? []) as { rule: string }[]).map(({ rule }) => `${path} ${rule}`),
          ...Object.entries(schema.properties ?? {}).flatMap(([name, field]) => within(field, `${path}.${name}`)),
          ...within(schema.items ?? schema.additionalProperties, `${path}[]`),
        ]
      : [];
  return new Set(versions.flatMap(({ schema }) => within(schema?.openAPIV3Schema as JsonSchema, '')));
}
