// Writes Kubernetes' own types as zod schemas, from the OpenAPI document that the sandbox's API server publishes.
/// <reference types="node" />
import { execFileSync } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { LIST_MAP_KEYS, LIST_TYPE, MAP_TYPE } from '../src/model/resource/list-types.ts';
import type { JsonSchema } from '../src/model/resource/structural-schema.ts';
import { packagePath } from '../src/package-files.ts';
import { startControlPlane } from '../src/testing/sandbox/control-plane.ts';

const OUTPUT = packagePath('src/model/resource/kubernetes-schemas.generated.ts');
const DOCUMENTS = ['api/v1', 'apis/apps/v1', 'apis/batch/v1'];
/** These are written, with every type that they refer to. */
const ROOTS = ['JobTemplateSpec', 'DeploymentStrategy', 'ServiceSpec', 'ObjectReference'];
/** Types that are no objects. kubernetes-schemas.ts defines the first two. */
const SCALARS: Record<string, string> = {
  Quantity: 'all.Quantity!',
  IntOrString: 'all.IntOrString!',
  Time: 'z.string()',
};
/** client-node adds the group to a name that two groups have. */
const MODELS: Record<string, string> = { ResourceClaim: 'CoreV1ResourceClaim' };
/** The rest of a template's metadata is the server's to set. */
const TEMPLATE_METADATA = /^(name|generateName|namespace|labels|annotations|finalizers|creationTimestamp)$/;

const controlPlane = await startControlPlane({ controllerManager: false });
const get = async (path: string): Promise<unknown> =>
  JSON.parse((await controlPlane.kubectl(['get', '--raw', path])).stdout);
const { major, minor } = (await get('/version')) as Record<string, string>;
const published: Record<string, JsonSchema> = {};
for (const path of DOCUMENTS) {
  const { components } = (await get(`/openapi/v3/${path}`)) as { components: { schemas: Record<string, JsonSchema> } };
  for (const [id, schema] of Object.entries(components.schemas)) published[nameOf(id)] = schema;
}
await controlPlane.stop();

function nameOf(id: string): string {
  return id.slice(id.lastIndexOf('.') + 1);
}

function referenceIn(node: JsonSchema): string | undefined {
  const { $ref } = node.allOf?.[0] ?? node;
  return typeof $ref === 'string' ? nameOf($ref) : undefined;
}

// Defaults are left to the API server of the day, which fills them in on the child. Only a list's key must have its own.
const listKeys = new Set(
  Object.values(published)
    .flatMap(({ properties = {} }) => Object.values(properties))
    .flatMap((list) => ((list[LIST_MAP_KEYS] ?? []) as string[]).map((key) => `${referenceIn(list.items!)}.${key}`)),
);
const wanted = new Set(ROOTS);

// Enums are left out: the API server accepts values that they lack, such as an empty effect, and releases add more.
function codeOf(node: JsonSchema): string {
  const name = referenceIn(node);
  if (name) {
    if (!SCALARS[name]) wanted.add(name);
    return SCALARS[name] ?? `all.${name}!`;
  }
  if (node.type === 'array') return listOf(node);
  if (node.type === 'integer') return node.format === 'int32' ? 'z.int32()' : 'z.int()';
  if (node.type === 'string' || node.type === 'boolean') return `z.${node.type}()`;
  if (typeof node.additionalProperties !== 'object') throw new Error(`No zod form for ${JSON.stringify(node)}`);
  return withMapType(node, `z.record(z.string(), ${codeOf(node.additionalProperties)})`);
}

/** A list is atomic unless it says otherwise. */
function listOf(node: JsonSchema): string {
  const list = `z.array(${codeOf(node.items!)})`;
  if (node[LIST_TYPE] === 'set') return `listSet(${list})`;
  if (node[LIST_TYPE] !== 'map') return list;
  return `listMap(${list}, ${(node[LIST_MAP_KEYS] as string[]).map((key) => `'${key}'`).join()})`;
}

function withMapType(node: JsonSchema, code: string): string {
  return node[MAP_TYPE] === 'atomic' ? `atomic(${code})` : code;
}

function objectOf(name: string): string {
  const node = published[name]!;
  const fields = Object.entries(node.properties!)
    .filter(([field]) => name !== 'ObjectMeta' || TEMPLATE_METADATA.test(field))
    .map(([field, schema]) => {
      if ((node.required as string[] | undefined)?.includes(field)) return `${field}: ${codeOf(schema)}`;
      if (listKeys.has(`${name}.${field}`) && 'default' in schema)
        return `${field}: ${codeOf(schema)}.default(${JSON.stringify(schema.default)})`;
      // kubectl prints `creationTimestamp: null` in templates.
      return `${field}: ${codeOf(schema)}.${field === 'creationTimestamp' ? 'nullish' : 'optional'}()`;
    });
  return withMapType(node, `z.object({ ${fields.join()} })`);
}

const code = new Map<string, string>();
for (const name of wanted) code.set(name, objectOf(name));
const names = [...wanted].toSorted();

await writeFile(
  OUTPUT,
  `// Written by "npm run schemas" from the OpenAPI document of Kubernetes ${major}.${minor}. Do not edit.
// That document is copyright The Kubernetes Authors, under the Apache License 2.0. Only names and types are taken from it.
import type * as k8s from '@kubernetes/client-node';
import { z } from 'zod';
import { atomic, listMap, listSet } from './list-types.ts';

export interface Models {
${names.map((name) => `${name}: k8s.${MODELS[name] ?? `V1${name}`};`).join('\n')}
}

type All = Record<string, z.ZodType<Record<string, unknown>>>;

/** \`all\` holds the finished schemas, by name. @internal */
export function definitions(all: All): Record<keyof Models, () => z.ZodType> {
return {
${names.map((name) => `${name}: () => ${code.get(name)},`).join('\n')}
};
}
`,
);
execFileSync(packagePath('node_modules/.bin/oxfmt'), [OUTPUT]);
