import { globSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { loadCommands } from '../../src/cli/commands/index.ts';
import { addressOf } from '../../src/queue/address.ts';
import { packagePath } from '../../src/package-files.ts';

const page = readFileSync(packagePath('docs/configuration.md'), 'utf8');
const sections = page.split(/^## /m).map((text) => ({ heading: text.split('\n')[0]!, text }));

test.for((await loadCommands()).map((command) => [command.name(), command] as const))(
  'the page has the flags and defaults of %s, and no others',
  ([name, { options }]) => {
    const own = sections.filter(({ heading }) => heading.includes(`\`${name}\``));
    expect(own).not.toEqual([]);
    const rows = own.flatMap(({ text }) => [...text.matchAll(/^\| `(--[\w-]+)`[^|]*\|([^|]*)\|.*/gm)]);
    expect(rows.map(([, flag]) => flag!).toSorted()).toEqual(options.map(({ long }) => long!).toSorted());

    for (const { long, short, envVar, defaultValue, defaultValueDescription } of options) {
      const [row, , second] = rows.find(([, flag]) => flag === long)!;
      for (const alias of [short, envVar].filter(Boolean)) expect(row).toContain(`\`${alias}\``);
      if (defaultValue === undefined) continue;
      const shown = second!.replaceAll('`', '').replace('VERSION', manifest.version).trim();
      expect(shown, long).toBe(defaultValueDescription ?? String(defaultValue));
    }
  },
);

test('the page has every variable that the engine reads', () => {
  const files = globSync(packagePath('src/{cli,engine,kube,queue,testing,toolkit}/**/*.{ts,mjs}')).filter(
    (file) => !file.includes('/manifests/'),
  );
  const read = files.flatMap((file) => readFileSync(file, 'utf8').match(/\b(?:EVENKEEL|REDIS)_[A-Z_]+\b/g) ?? []);
  expect(read).toContain('REDIS_URL');
  expect([...new Set(read)].filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});

test("the page's Redis URLs mean what it says", () => {
  const urls = [...page.matchAll(/^\| `(redis.*?)`/gm)].map(([, url]) => addressOf({ url: url!, prefix: 'test' }));
  const sentinel = { host: 'a.example.com', port: 26_379 };
  expect(urls).toMatchObject([
    { port: 6379, db: 0, password: undefined, tls: undefined },
    { port: 6380, db: 2, password: 'PASSWORD' },
    { username: 'USER', tls: { servername: 'cache.example.com' } },
    { nodes: [{ host: 'a.example.com' }, { host: 'b.example.com' }], password: 'PASSWORD' },
    { name: 'MASTER', db: 2, password: 'PASSWORD', sentinels: [sentinel, { port: 26_380 }] },
    { sentinels: [sentinel], enableTLSForSentinelMode: true },
  ]);
});
