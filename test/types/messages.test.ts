// What the compiler really says about an author's mistakes.
import { beforeAll, expect, test } from 'vitest';
import { compile } from '../support/compiler.ts';

const controller = (body: string, lists = 'owns: [ConfigMap], reads: [Service],') => `
import { ConfigMap, defineController, defineKind, defineResource, Secret, Service } from 'evenkeel';
import { z } from 'zod';

const Site = defineResource({
  apiVersion: 'example.com/v1',
  kind: 'Site',
  spec: z.object({ replicas: z.int() }),
  status: z.object({ phase: z.enum(['Pending', 'Live']) }),
});

export default defineController({
  resource: Site,
  ${lists}
  async reconcile({ metadata: { name }, spec }, ctx) {
    ${body};
  },
});`;

const mistakes: [what: string, source: string, message: string][] = [
  ['a misspelt spec field', controller('ctx.log.info(spec.replcas)'), "Did you mean 'replicas'?"],
  ...[
    "mode: 'share', retain: true",
    "mode: 'share', ifForeign: 'fail'",
    "mode: 'adopt', createOnly: true",
    'retain: true, under: (await ctx.get(ConfigMap, name))!',
  ].map((options): [string, string, string] => [
    `an apply with ${options}`,
    controller(`await ctx.apply(ConfigMap, { metadata: { name } }, { ${options} })`),
    'is not assignable to type',
  ]),
  ['a get of an undeclared kind', controller('await ctx.get(Secret, name)'), "Add Secret to 'reads'"],
  ['a list of an undeclared kind', controller('await ctx.list(Secret)'), "Add Secret to 'reads'"],
  [
    'an apply of an undeclared kind',
    controller('await ctx.apply(Secret, { metadata: { name } })'),
    "Add Secret to 'owns' in defineController",
  ],
  [
    'an apply by a controller that owns nothing',
    controller('await ctx.apply(ConfigMap, { metadata: { name }, data: {} })', ''),
    "Add ConfigMap to 'owns'",
  ],
  [
    'a prune of a kind that is only read',
    controller('await ctx.prune(Service, { keep: [] })'),
    "Add Service to 'owns'",
  ],
  [
    'an update of a kind that is only read',
    controller('await ctx.update(Service, name, () => {})'),
    "Add Service to 'edits'",
  ],
  ['a delete of an undeclared kind', controller('await ctx.delete(Secret, name)'), "Add Secret to 'owns'"],
  [
    'a wrong status value',
    controller("ctx.status.phase = 'Running'"),
    `Type '"Running"' is not assignable to type '"Live" | "Pending" | undefined'`,
  ],
  [
    'a wrong condition status',
    controller("ctx.setCondition({ type: 'Live', status: true })"),
    `Type 'true' is not assignable to type '"False" | "True" | "Unknown"'`,
  ],
];

const helper = (kinds: string) =>
  controller(`const helper = (reader: import('evenkeel').Reader<${kinds}>) => reader; helper(ctx)`);

const correct = {
  'helper.ts': helper('typeof ConfigMap | typeof Service'),
  'declared.ts': controller(`
    const ports: { port: number }[] | undefined = (await ctx.get(Service, name))?.spec?.ports;
    for (const kind of [ConfigMap, Service, Site]) await ctx.list(kind);
    await ctx.apply(ConfigMap, { metadata: { name }, data: { replicas: String(spec.replicas) } });
    ctx.status.phase = 'Live'`),
  'any-kind.ts': controller(
    "await ctx.apply(defineKind({ apiVersion: 'example.com/v1', kind: name }), { metadata: { name }, spec })",
    'anyKind: true,',
  ),
};

let errors: string[];
beforeAll(() => {
  const sources = Object.fromEntries(mistakes.map(([, source], index) => [`mistake-${index}.ts`, source]));
  const { output } = compile({ ...correct, ...sources, 'mistake-helper.ts': helper('typeof Secret') });
  errors = output.trim().split(/\n(?=\S)/);
});

test.for(mistakes.map(([what, , message], index) => [what, message, index] as const))(
  '%s gets one short error',
  ([, message, index]) => {
    const own = errors.filter((error) => error.startsWith(`mistake-${index}.ts(`));
    expect(own).toEqual([expect.stringContaining(message)]);
    expect(own[0]).toMatch(/^.{1,200}$/);
  },
);

test('a helper that reads an undeclared kind cannot be called', () => {
  expect(errors.filter((error) => error.startsWith('mistake-helper.ts('))).toEqual([
    expect.stringContaining(`'Reader<BuiltIn<"Secret", V1Secret>>'`),
  ]);
});

test('the same controller compiles without the mistakes', () => {
  expect(errors.filter((error) => !error.startsWith('mistake-'))).toEqual([]);
});
