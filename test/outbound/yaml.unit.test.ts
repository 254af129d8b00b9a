import { execFileSync } from 'node:child_process';
import { parseYaml, toYaml } from 'evenkeel';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { toWire } from '../../src/model/resource/merge-patch.ts';

const HEAD = 'apiVersion: example.com/v1\nkind: Sample\nmetadata: { name: a }\n';

function readByKubectl(text: string) {
  const args = ['patch', '--local', '-f', '-', '--type=merge', '-p', '{}', '-o', 'json'];
  const env = { ...process.env, KUBECONFIG: '/dev/null' };
  return JSON.parse(execFileSync('kubectl', args, { input: text, encoding: 'utf8', env }));
}

const SCALARS =
  `0644 0o17 0O17 0x1F 0X1f 0b11 -0b11 -017 +12 08 019 1_000 1__0 _1 1e3 1E-2 1.50 1. .5 -.5 1.2.3 0x 1e999
  12:30 1:2:3 2024-01-01 2024-01-01T10:00:00Z yes Yes yEs y N on OFF true ~ null Null nULL = << 100m 1Gi 0 00 +`.split(
    /\s+/,
  );

test('reads what kubectl reads', async () => {
  const text = `${HEAD}scalars:\n${SCALARS.map((scalar) => `- ${scalar}\n`).join('')}
quoted: ["on", '0644', !!str 12, !!int "12", !!float 1, !!binary aGk=, !custom 5]
keys: { on: 1, 0644: 2, "no": 3, 1.5: 4, twice: 1, twice: 2, empty: }
block: |
  yes
base: &base { a: 1, b: [2] } # a comment
other: &other { a: 5, c: 6 }
below: { <<: *base, a: 3 }
above: { a: 3, <<: *base }
several: { <<: [*base, *other] }
`;
  const expected = readByKubectl(text);
  expect(expected.scalars[0]).toBe(420);
  expect(await parseYaml(text)).toEqual([expected]);
  expect(await parseYaml(`\uFEFF# top\n---\n---\n${text}---\n# end\n`.replaceAll('\n', '\r\n'))).toEqual([expected]);
});

test('prints what kubectl reads back unchanged', async () => {
  const strings = [...SCALARS, '', '.inf', ' a', 'a: b', 'two\nlines\n', '---\na', '#'];
  const object = { ...readByKubectl(HEAD), strings, keys: Object.fromEntries(strings.map((key) => [key, 420])) };
  expect(readByKubectl(await toYaml([object]))).toEqual(object);
});

test('reads back what it prints', async () => {
  const documents = fc.array(fc.dictionary(fc.string(), fc.jsonValue())).map((all) => JSON.parse(JSON.stringify(all)));
  await fc.assert(
    fc.asyncProperty(documents, async (all) => {
      expect(await parseYaml(await toYaml(all))).toEqual(toWire(all));
    }),
    { seed: 1 },
  );
});

test('can keep scalars as text', async () => {
  const text = 'base: &base { a: 012345, b: no }\nmine: { b: 1e3, <<: *base, c: ~ }';
  const [document] = await parseYaml(text, { scalars: 'text' });
  expect(document).toMatchObject({ mine: { a: '012345', b: '1e3', c: null } });
});

test('reads files that were each saved with a BOM, and joined', async () => {
  expect(await parseYaml('\uFEFFa: 1\r\n---\r\n\uFEFFb: 2\r\n\uFEFF---\r\nc: 3')).toEqual([
    { a: 1 },
    { b: 2 },
    { c: 3 },
  ]);
});

test('gives each alias its own copy, and refuses a bomb', async () => {
  const [list] = (await parseYaml(`- &a { b: 1 }\n${'- *a\n'.repeat(500)}`)) as object[][];
  expect(new Set(list).size).toBe(501);
  const levels = Array.from({ length: 12 }, (_, n) => `l${n + 1}: &l${n + 1} [${`*l${n},`.repeat(9)}]`);
  await expect(parseYaml(['l0: &l0 lol', ...levels].join('\n'))).rejects.toThrow('aliases expand too far');
  await expect(parseYaml('['.repeat(20_000) + ']'.repeat(20_000))).rejects.toThrow('nested too deeply');
});

test.each(['*hunter2', '!hunter2', '"hunter2', 'hunter2: x', '@hunter2', '{{ hunter2 }}', '"\\hunter2"', '&a [*a]'])(
  'reports %s by its line alone',
  async (value) => {
    const error = await parseYaml(`user: a\npassword: ${value}`, { scalars: 'text' }).catch((thrown) => thrown);
    expect(error).toMatchObject({ name: 'YamlError', line: 2 });
    expect(error.stack).not.toContain('hunter2');
  },
);

test('an alias means the latest anchor of its name, also one within the first', async () => {
  const [document] = await parseYaml('a: &x { b: &x 1 }\nc: *x\nd: &x 2\ne: *x');
  expect(document).toEqual({ a: { b: 1 }, c: 1, d: 2, e: 2 });
});
