import { expect, test } from 'vitest';
import { proxyFor } from '../../src/toolkit/outbound/proxy.ts';

test.for([
  ['api.example.com', '', true],
  ['api.example.com', '*', false],
  ['api.example.com', 'other.test, EXAMPLE.com', false],
  ['example.com', 'example.com', false],
  ['example.com', '.example.com', true],
  ['api.example.com', '*.example.com', false],
  ['badexample.com', 'example.com', true],
  ['example.com', 'example.com:443', false],
  ['example.com:6443', 'example.com:443', true],
  ['10.1.2.3', '10.0.0.0/8', false],
  ['11.1.2.3', '10.0.0.0/8,10.0.0.0/99,2.3,:443', true],
  ['10.1.2.3:6443', '10.1.2.3:6443', false],
  ['[fd00::1]', 'fd00::/8', false],
  ['[fd00::1]', 'fd00:0::1', false],
  ['[fd00::1]:6443', '[fd00::1]:6443', false],
  ['[fd00::1]', '10.0.0.0/8', true],
  ['localhost', '', false],
  ['[::1]', '', false],
] as const)('%s with NO_PROXY=%s is proxied: %s', ([host, NO_PROXY, proxied]) => {
  const proxy = proxyFor(new URL(`https://${host}`), { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY });
  expect(proxy).toBe(proxied ? 'http://proxy.test:3128/' : undefined);
});

test('a proxy that is no URL is refused, and its password is not shown', () => {
  const env = { HTTPS_PROXY: 'ftp://ann:secret@proxy.test' };
  expect(() => proxyFor(new URL('https://example.com'), env)).toThrow(/^HTTPS_PROXY(?!.*secret)/);
});
