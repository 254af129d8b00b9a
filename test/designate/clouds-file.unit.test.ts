import { expect, test } from 'vitest';
import { readCloud } from '../../src/controllers/designate/cloud/clouds-file.ts';

const AUTH = 'auth_url: "https://id.test", username: me, password: hunter2, project_name: web';
const readText = (text: string, files = {}) => readCloud({ 'clouds.yaml': text, ...files }, 'mine');
const read = (auth: string, rest = '', files = {}) =>
  readText(`clouds: { mine: { auth: { ${auth} }, ${rest} } }`, files);
const login = (user: object, project: object) => ({
  auth: { identity: { password: { user } }, scope: { project } },
});

test('a downloaded file reads the same with a BOM, CRLF, comments and anchors', async () => {
  const clean = await read('auth_url: "https://id.test/v3", username: me, password: "012345", project_id: "1e10"');
  const saved = `\uFEFF# From the dashboard
---
shared: &shared
  auth_url: https://id.test/v3/
  username: other
clouds:
  mine:
    auth:
      username: me # not the shared one
      <<: *shared
      password: 012345
      project_id: 1e10
    region_name:
    identity_api_version: 3
---
`;
  expect(await readText(saved.replaceAll('\n', '\r\n'))).toEqual(clean);
  expect(await readText(saved.replaceAll('\n', '\r'))).toEqual(clean);
  expect(clean).toMatchObject(login({ name: 'me', password: '012345' }, { id: '1e10' }));
});

test.each([
  ['', '', login({ name: 'me', domain: { id: 'default' } }, { name: 'web', domain: { id: 'default' } })],
  ['user_id: u, tenant-id: p', '', login({ id: 'u' }, { id: 'p' })],
  ['domain_name: Corp, user_domain_id: d', '', login({ domain: { id: 'd' } }, { domain: { name: 'Corp' } })],
  ['', 'username: other, project-domain-name: Corp', login({ name: 'me' }, { domain: { name: 'Corp' } })],
  ['auth_url: "https://id.test:443/identity/"', '', { authUrl: 'https://id.test/identity/v3' }],
  ['', 'regions: [One, Two], endpoint_type: internalURL', { region: 'One', interface: 'internal' }],
  ['', 'regions: [{ name: One }]', { region: 'One', interface: 'public' }],
  ['', 'regions: [One], region_name: Two', { region: 'Two' }],
  ['', 'dns_endpoint_override: "https://dns.test/"', { endpointOverride: 'https://dns.test/v2' }],
  ['', 'dns_endpoint_override: "https://dns.test/v2/"', { endpointOverride: 'https://dns.test/v2' }],
  ['', 'verify: False', { tls: { insecure: true } }],
  ['', 'insecure: yes', { tls: { insecure: true } }],
  ['', 'verify: /etc/ca.pem, insecure: false', { tls: { insecure: false } }],
])('reads auth { %s } beside { %s }', async (auth, rest, expected) => {
  expect(await read(`${AUTH}, ${auth}`, rest)).toMatchObject(expected);
});

test('an application credential is sent with no scope', async () => {
  const { auth } = await read(`${AUTH}, application_credential_id: a, application_credential_secret: s`);
  expect(auth).toEqual({
    identity: { methods: ['application_credential'], application_credential: { id: 'a', secret: 's' } },
  });
});

test('paths name keys of the Secret and are never opened', async () => {
  const paths = String.raw`cacert: /etc/a.pem, cert: 'C:\certs\b.pem', key: c.pem`;
  const files = { 'a.pem': 'A', 'b.pem': 'B', 'c.pem': 'C', 'ca.crt': 'D' };
  expect((await read(AUTH, paths, files)).tls).toMatchObject({ ca: 'A', cert: 'B', key: 'C' });
  expect((await read(AUTH, 'cacert: other.pem', files)).tls.ca).toBe('D');
  expect((await read(AUTH, `cacert: ${import.meta.filename}`)).tls.ca).toBeUndefined();
});

test.each([
  [() => readCloud({}, 'mine'), 'no key clouds.yaml'],
  [() => readText(''), 'no map named clouds'],
  [() => readText('clouds: { other: {} }'), 'no cloud named "mine"'],
  [() => readText('clouds: {}\n---\nclouds: {}'), 'several YAML documents'],
  [() => readText('clouds:\n  mine:\n    password: hunter2: x'), 'line 3'],
  [() => read('', 'profile: vexxhost'), 'no auth_url'],
  [() => read(`${AUTH}, project_name: null`), 'no project_name or project_id'],
  [() => read(`${AUTH}, password: [hunter2]`), 'password must be text'],
  [() => read(`${AUTH}, auth_url: "https://id.test/v2.0/"`), 'v2.0'],
  [() => read(`${AUTH}, auth_url: "id.test:5000"`), 'auth_url is not a URL'],
  [() => read(AUTH, 'interface: public.'), 'interface must be'],
  [() => readText('clouds:\n  a: 1\n  password:\u00A0hunter2\n  b: 2'), 'no-break spaces'],
  [() => read(AUTH, 'auth_type: v3oidcpassword'), 'auth_type must be'],
  [() => read(AUTH, 'auth_type: v3applicationcredential'), 'no application_credential_secret'],
  [() => read(AUTH, 'cert: /etc/client.pem'), 'cert names a file'],
])('refusal %# names its cause and not the password', async (attempt, cause) => {
  const error = await attempt().catch((thrown) => thrown);
  expect(error).toMatchObject({ reason: 'InvalidCredentials', message: expect.stringContaining(cause) });
  expect(error.message).not.toContain('hunter2');
});
