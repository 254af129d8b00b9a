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

function run(cwd: string, command: string, ...args: string[]): void {
  console.log(`$ ${command} ${args.join(' ')}`);
  execFileSync(command, args, { cwd, stdio: 'inherit' });
}

await using scratch = await mkdtempDisposable(join(tmpdir(), 'evenkeel-packed-'));
const [tools, project] = [join(scratch.path, 'tools'), join(scratch.path, 'operator')];
const install = ['install', '--prefer-offline', '--no-audit', '--no-fund'];

const fromGit = join(scratch.path, 'from-git');
await emptyProject(fromGit);
run(fromGit, 'npm', ...install, await gitUrlOfSources(join(scratch.path, 'repository')));
await checkInstalled(fromGit);

await emptyProject(tools);
run(packagePath(), 'npm', 'pack', '--loglevel=error', '--pack-destination', tools);
run(tools, 'npm', ...install, `./${TARBALL}`);
await checkInstalled(tools);
run(tools, 'node_modules/.bin/evenkeel', 'init', project);
// The project must not need the copy that made it.
await rm(tools, { recursive: true });

run(project, 'npm', ...install, '--omit=dev');
const megabytes = Number.parseInt(execFileSync('du', ['-sm', 'node_modules'], { cwd: project, encoding: 'utf8' }));
console.log(`The production install takes ${megabytes} MB.`);
assert.ok(megabytes < 80);

run(project, 'npm', ...install);
run(project, 'npm', 'test');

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
  const greets = (text: string): void =>
    run(project, '.evenkeel/kubectl', 'wait', 'greeting/world', `--for=jsonpath={.status.text}=${text}`);
  greets('Hello, world!');
  const dashboard = await fetch(/Dashboard +(\S+)/.exec(output)![1]!);
  assert.match(await dashboard.text(), /<html/i);

  const file = join(project, 'src/controller.ts');
  await writeFile(file, (await readFile(file, 'utf8')).replace("'Hello'", "'Ahoy'"));
  greets('Ahoy, world!');
} finally {
  dev.kill('SIGINT');
}
assert.deepEqual(await exited, [0, null]);
