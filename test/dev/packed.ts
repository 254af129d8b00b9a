// A new user's first minutes, from the packed package alone. It rebuilds dist/ and installs from the npm registry, so it
// is a step of its own in CI: node test/dev/packed.ts
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempDisposable, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { packagePath } from '../../src/package-files.ts';
import { TARBALL } from '../../src/cli/scaffold/own-package.ts';
import { until } from '../../src/testing/wait.ts';
import { checkInstalled, emptyProject, gitUrlOfSources } from '../ship/installed.ts';

async function run(cwd: string, command: string, ...args: string[]): Promise<void> {
  const line = `${command} ${args.join(' ')}`;
  console.log(`$ ${line}`);
  assert.deepEqual(await once(spawn(command, args, { cwd, stdio: 'inherit' }), 'exit'), [0, null], line);
}

await using scratch = await mkdtempDisposable(join(tmpdir(), 'evenkeel-packed-'));
const [tools, project] = [join(scratch.path, 'tools'), join(scratch.path, 'operator')];
const install = ['install', '--prefer-offline', '--no-audit', '--no-fund'];

async function installFromGit(): Promise<void> {
  const fromGit = join(scratch.path, 'from-git');
  await emptyProject(fromGit);
  await run(fromGit, 'npm', ...install, await gitUrlOfSources(join(scratch.path, 'repository')));
  await checkInstalled(fromGit);
}

async function installFromTarball(): Promise<void> {
  await emptyProject(tools);
  await run(packagePath(), 'npm', 'pack', '--loglevel=error', '--pack-destination', tools);
  await run(tools, 'npm', ...install, `./${TARBALL}`);
  await checkInstalled(tools);
  await run(tools, 'node_modules/.bin/evenkeel', 'init', project);
  // The project must not need the copy that made it.
  await rm(tools, { recursive: true });
  await run(project, 'npm', ...install, '--omit=dev');
}

await Promise.all([installFromGit(), installFromTarball()]);
const megabytes = Number.parseInt(execFileSync('du', ['-sm', 'node_modules'], { cwd: project, encoding: 'utf8' }));
console.log(`The production install takes ${megabytes} MB.`);
assert.ok(megabytes < 80);

await run(project, 'npm', ...install);
await run(project, 'npm', 'test');

const dev = spawn('node_modules/.bin/evenkeel', ['dev'], { cwd: project, stdio: ['ignore', 'pipe', 'inherit'] });
const exited = once(dev, 'exit');
let output = '';
dev.stdout.setEncoding('utf8').on('data', (text: string) => {
  output += text;
  process.stdout.write(text);
});
try {
  await until(
    () => output.includes('Ctrl-C') || dev.exitCode !== null,
    () => 'dev did not get ready',
    { timeoutMs: 150_000 },
  );
  const wait = ['wait', 'greeting/world', '--timeout=120s'];
  const greets = (text: string) => run(project, '.evenkeel/kubectl', ...wait, `--for=jsonpath={.status.text}=${text}`);
  await greets('Hello, world!');
  const dashboard = await fetch(/Dashboard +(\S+)/.exec(output)![1]!);
  assert.match(await dashboard.text(), /<html/i);

  const file = join(project, 'src/controller.ts');
  await writeFile(file, (await readFile(file, 'utf8')).replace("'Hello'", "'Ahoy'"));
  await greets('Ahoy, world!');
} finally {
  dev.kill('SIGINT');
}
assert.deepEqual(await exited, [0, null]);
