// A bundle is handed out as it was written, so it must be one that TLS libraries can read.
import { expect, test } from 'vitest';
import { caBundleProblem } from '../../src/controllers/dsci/ca-bundle.ts';
import { issueCa } from '../../src/toolkit/pki/issue.ts';

const pem = (await issueCa({ commonName: 'test', lifetime: '1d' })).cert.trim();
const problemOf = (customCABundle: string) =>
  caBundleProblem({ trustedCABundle: { managementState: 'Managed', customCABundle } } as any);

test('a bundle may have a BOM, CRLF, comments and spaces at the ends of lines', () => {
  expect(problemOf(`\uFEFF${pem}\n\n# Second\n${pem}\n`.replaceAll('\n', ' \r\n'))).toBeUndefined();
});

test.for([
  ['folded by YAML', pem.replaceAll('\n', ' ')],
  ['indented', `${pem}\n${pem.replaceAll(/^/gm, '  ')}`],
  ['joined with no line break', pem + pem],
])('a bundle that is %s is refused', ([, bundle]) => {
  expect(problemOf(bundle!)).toEqual(expect.stringContaining('a line of its own'));
});
