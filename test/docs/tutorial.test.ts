// The tutorial's files and commands, as the page has them, on the built package.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { writeProject } from '../support/compiler.ts';
import { blocksOf, modulesOf } from './markdown.ts';

const PAGE = 'docs/tutorial.md';

// The tutorial's own test file starts the one cluster. This goes at its end, to try the sample and the commands there.
const commands = blocksOf(PAGE, 'console').flatMap((block) => block.trim().split('\n'));
const walkThrough = `
test('the sample and the commands work', async () => {
  cluster.kubelet({ namespace: 'default' });
  for (const command of ${JSON.stringify(['kubectl apply -f samples/blog.yaml', ...commands])}) {
    const { exitCode, stderr } = await cluster.controlPlane.kubectl(command.split(' ').slice(1));
    assert.equal(exitCode, 0, command + ': ' + stderr);
  }
});`;

test("the tutorial's tests pass, and so do its commands", async () => {
  const modules = modulesOf(PAGE);
  using project = writeProject({
    ...modules,
    'test/controller.test.ts': modules['test/controller.test.ts'] + walkThrough,
    'samples/blog.yaml': blocksOf(PAGE, 'yaml')[0]!,
  });
  const { stdout } = await promisify(execFile)(process.execPath, ['--test', '--test-reporter=tap'], {
    cwd: project.path,
  }).catch((error) => expect.fail(error.stdout + error.stderr));
  expect(commands).not.toEqual([]);
  expect(stdout).toMatch(/^# pass 3$/m);
});
