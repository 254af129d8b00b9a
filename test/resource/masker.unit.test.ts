import { inspect } from 'node:util';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { Masker } from '../../src/toolkit/masking/masker.ts';

const base64 = (text: string) => Buffer.from(text).toString('base64');

function maskerOf(values: Record<string, string>) {
  const masker = new Masker();
  masker.addSecret({ data: Object.fromEntries(Object.entries(values).map(([key, value]) => [key, base64(value)])) });
  return masker;
}

describe('a password is hidden', () => {
  const inUrl = (password: string) => Object.assign(new URL('https://app@db.example/'), { password }).href;
  const encodings: Record<string, (password: string) => string> = {
    'in a URL': inUrl,
    'in a path': (password) => `/login/${encodeURI(password)}`,
    'in URLSearchParams': (password) => new URLSearchParams({ password }).toString(),
    'in a URL inside a query': (password) => new URLSearchParams({ next: inUrl(password) }).toString(),
    'in JSON twice': (password) => JSON.stringify(JSON.stringify({ password })),
    'in JSON three times': (password) => JSON.stringify(JSON.stringify(JSON.stringify({ password }))),
    "in Go's JSON": (password) => JSON.stringify(password).replaceAll('&', '\\u0026').replaceAll('<', '\\u003c'),
    'in what util.inspect prints': (password) => inspect({ password }),
    'in XML': (password) => password.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&#34;'),
    'in SQL': (password) => `PASSWORD '${password.replaceAll("'", "''")}'`,
  };
  const middle = fc.string({ unit: fc.constantFrom(...'ab1 +%&<"\'\\/@:=#~!é€n4'.split(''), '😀'), maxLength: 12 });

  test.each(Object.entries(encodings))('%s', async (_name, encode) => {
    const hidden = fc.asyncProperty(middle, (text) => {
      expect(maskerOf({ password: `QQ${text}ZZ` }).text(encode(`QQ${text}ZZ`))).not.toMatch(/QQ|ZZ/);
    });
    await fc.assert(hidden, { seed: 1, numRuns: 300 });
  });

  test.each(['a', 'ab', 'abc'])('in the Basic header of user %s', (user) => {
    const header = `Basic ${base64(`${user}:p@ss wörd?>`)}`;
    expect(maskerOf({ password: 'p@ss wörd?>' }).text(`sent ${header}.`)).toBe('sent Basic ***.');
  });

  test('in base64url, in hex, and in base64 twice', () => {
    const bytes = Buffer.from('p@ss wörd?>');
    const text = [bytes.toString('base64url'), bytes.toString('hex'), base64(bytes.toString('base64'))].join(', ');
    expect(maskerOf({ password: 'p@ss wörd?>' }).text(text)).toBe('***, ***, ***');
  });

  test('where JSON.parse quotes its start', () => {
    const password = 'correct horse battery staple';
    expect(() => JSON.parse(password)).toThrow('"correct ho"');
    const message = 'Unexpected token \'c\', "correct ho"... is not valid JSON';
    expect(maskerOf({ password }).text(message)).toBe('Unexpected token *** is not valid JSON');
  });

  test('whole, however long and repetitive it is', () => {
    for (const password of ['x'.repeat(1000), [...Array(400).keys()].join('.')]) {
      const masker = maskerOf({ password });
      expect(masker.text('short')).toBe('short');
      expect(masker.text(`(${password})`)).toBe('(***)');
    }
  });

  test('where it overlaps another', () => {
    expect(maskerOf({ a: 'abcd1234', b: '1234wxyz' }).text('<abcd1234wxyz>')).toBe('<***>');
  });

  test("when only kubectl's annotation still has it", () => {
    const masker = new Masker();
    const applied = JSON.stringify({ kind: 'Secret', stringData: { password: 'last-years' } });
    masker.addSecret({ metadata: { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': applied } } });
    expect(masker.text('Secret last-years')).toBe('Secret ***');
  });
});

describe('one field of a value is hidden, and the user beside it is not', () => {
  test.each(
    Object.entries({
      JSON: '{"db":{"user":"postgres","anything":["hunter-2"]}}',
      'JSON with a BOM': '\uFEFF{"user":"postgres","password":"hunter-2"}',
      'JSON in JSON': JSON.stringify({ config: '{"user":"postgres","password":"hunter-2"}' }),
      YAML: 'db:\r\n  user: "postgres" # who\r\n  password: &p hunter-2 # what\r\n',
      'a YAML list': 'users:\n- postgres\nkeys:\n  - "hunter-2"\n',
      'a YAML block': 'password: |\n  hunter-2\nuser: postgres\n',
      'flow YAML': 'db: {user: postgres, keys: [other, hunter-2]}',
      INI: '[client]\nuser = postgres\npassword = hunter-2\n',
      'an env file': "export PGUSER=postgres\nexport PGPASSWORD='hunter-2'\n",
      XML: '<server><username>postgres</username><password>hunter-2</password></server>',
      'a URL': 'postgres://postgres:hunter%2D2@db:5432/orders',
      'a query': 'jdbc:postgresql://db/orders?user=postgres&password=hunter-2',
      'a connection string': 'host=db user=postgres password=hunter-2 sslmode=require',
      "Go's MySQL address": 'postgres:hunter-2@tcp(db:3306)/orders',
      'a pgpass file': 'db:5432:orders:postgres:hunter-2\n',
      "Docker's config": JSON.stringify({ auths: { 'r.example': { auth: base64('postgres:hunter-2') } } }),
      'a header': 'Bearer hunter-2',
    }),
  )('in %s', (_name, config) => {
    expect(maskerOf({ config }).text('postgres cannot use hunter-2.')).toBe('postgres cannot use ***.');
  });

  test.each([
    ['smtp://postgres@corp.com:PW@smtp.corp.com:587', 'hunter-2'],
    ['mongodb://postgres:PW@orders.example:10255/?ssl=true&appName=@orders@', 'hunter-2'],
    ['postgres://postgres:PW@db/orders?user=me@corp.com', 'hunter-2'],
    ['postgres://postgres:PW@db/orders?user=me@corp.com', 'hun/t@er-2'],
    ['amqp://postgres:other@a,amqp://postgres:PW@b,amqp://postgres:third@c', 'hunter-2'],
    ['Server=db;Password=PW;Database=orders', 'Xk9&mQ2vLp7'],
    ['Server=db; Database=orders; Password=PW;', 'correct horse battery'],
    ['Password=PW;User=postgres;Database=orders', 'correct horse battery'],
    ['Server=db; Password = PW; Database = orders', 'hunter-2'],
    ['host=db password=PW dbname=orders', 'aB3;xY9&zQ1w'],
    ['jdbc:postgresql://db/orders?password=PW&user=postgres', 'aB3;xY9zQ1w'],
    ['jdbc:sqlserver://h;password={PW};user=postgres', 'hun;ter 2'],
    ['[db]\nuser = postgres ; who\npassword = PW ; prod\n', 'hunter-2'],
    ['# prod\npassword=PW dbname=orders\n', 'hunter-2'],
    ['Database=orders;\nPassword=PW;\n', 'hunter-2'],
    ['{\n  // prod\n  "user":"postgres",\n  "password":"PW",\n}\n', 'hunter-2'],
    ['"postgres" "PW"\n"orders" "another"\n', 'hunter-2'],
    ['"postgres" "PW"', 'hunter-2'],
  ])('in %j, where it is %j', (form, password) => {
    const masker = maskerOf({ config: form.replace('PW', password) });
    expect(masker.text(`postgres; orders; (${password})`)).toBe('postgres; orders; (***)');
  });

  test.each([
    ['config', '{"user":"postgres","passwords":{"user":"hunter-2"}}'],
    ['config', '{"user":"postgres","apiKeys":[{"prod":{"db":"hunter-2"}}]}'],
    ['config', 'passwords:\n\n# all\n  prod:\n    database: hunter-2\nuser: postgres\n'],
    ['config', 'passwords:\n- user: hunter-2\nuser: postgres\n'],
    ['config', 'passwords: |\n  user: hunter-2\nuser: postgres\n'],
    ['config', 'db: {passwords: {user: hunter-2}, user: postgres}'],
    ['config', '[passwords]\nuser = hunter-2\n[client]\nuser = postgres\n'],
    ['config', '<a>\n  <passwords>\n    <user>hunter-2</user>\n  </passwords>\n  <user>postgres</user>\n</a>'],
    ['config', 'credentials:\n  user: postgres\n  host: postgres\n  database: hunter-2\n'],
    ['passwords.yaml', 'database: hunter-2'],
    ['keystone.conf', '[keystone_authtoken]\ndatabase = postgres\npassword = hunter-2\n'],
  ])('under a parent that says what its fields are, in %s: %j', (key, value) => {
    // The same value under a key that says nothing must not get in the way.
    expect(maskerOf({ copy: value, [key]: value }).text('postgres cannot use hunter-2.')).toBe(
      'postgres cannot use ***.',
    );
  });

  test('however YAML quotes it', async () => {
    const middle = fc.string({ unit: fc.constantFrom(...'ab1 #:,{}[]"\'\\%&*é'.split('')), maxLength: 10 });
    const styles = fc.constantFrom('PLAIN', 'QUOTE_SINGLE', 'QUOTE_DOUBLE', 'BLOCK_LITERAL' as const);
    const hidden = fc.asyncProperty(
      middle,
      styles,
      fc.constantFrom('block', 'flow' as const),
      (text, style, collection) => {
        const options = { defaultStringType: style, defaultKeyType: 'PLAIN', collectionStyle: collection } as const;
        const config = stringify({ db: { user: 'postgres', password: `QQ${text}ZZ` } }, options);
        expect(maskerOf({ config }).text(`got QQ${text}ZZ`)).toBe('got ***');
      },
    );
    await fc.assert(hidden, { seed: 1, numRuns: 500 });
  });

  test('a number keeps all its digits, and a key each of its lines', () => {
    const key = '-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBg\nkqhkiG9w0B==\n-----END PRIVATE KEY-----\n';
    const masker = maskerOf({ config: '{"pin":9007199254740993}', 'tls.key': key });
    expect(masker.text('9007199254740993, MIIEvQIBADANBg, kqhkiG9w0B==')).toBe('***, ***, ***');
  });
});

describe('what is no secret stays readable', () => {
  test('in a usual connection Secret', () => {
    const masker = maskerOf({ username: 'postgres', dbname: 'orders', port: '5432', password: 'hunter2' });
    const text = 'postgres cluster orders accepts connections on port 5432';
    expect(masker.text(`${text} with hunter2`)).toBe(`${text} with ***`);
  });

  test.each([
    ['POSTGRES_USER', 'postgres', true],
    ['PGDATABASE', 'orders', true],
    ['databaseHost', 'orders-rw.default.svc\n', true],
    ['namespace', 'kubevirt', true],
    ['auth_url', 'https://keystone.example:5000/v3', true],
    ['servers', 'a.example:9092,[::1]:9092', true],
    ['user_domain_id', 'default', true],
    ['session_id', 'hunter2', false],
    ['project_id', 'f32596444f077d2810f2a854bce007dc', true],
    ['dns_endpoint_override', 'http://10.0.0.5:9001/dns', true],
    ['endpoint', 'https://hooks.example/T0/B0/x9Z', false],
    ['debug', 'true', true],
    ['ca.crt', '-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n', true],
    ['tls.crt', '-----BEGIN PRIVATE KEY-----\nMIIB\n-----END PRIVATE KEY-----\n', false],
    ['password', 'true', false],
    ['password-of-user', 'hunter2', false],
    ['login', 'admin:hunter2', false],
    ['passport', 'X1234567', false],
    ['anything', 'hunter2', false],
    ['url', 'https://hooks.example/services/T0/B0/abc', false],
    ['database', 'postgres://app:hunter2@db/orders', false],
    ['username', 'ghp_16C7e42F292c6912E7710c838347Ae178B4a', false],
  ])('%s: %j is readable: %s', (key, value, readable) => {
    expect(maskerOf({ [key]: value }).text(value)).toBe(readable ? value : '***');
  });

  test('a host after a bare colon, though a login has the same form', () => {
    const masker = maskerOf({ stdout: 'master_host:cache\r\napp_user:hunter2\r\ndb-host:5432:orders:app:hunter3\r\n' });
    expect(masker.text('cache-1 hunter2 hunter3')).toBe('cache-1 *** ***');
  });

  test("an object's name in the engine's text, even if it is the password too", () => {
    const masker = maskerOf({ password: 'orders', other: 'default' });
    const text = 'Cannot apply StatefulSet.apps/default/orders: StatefulSet.apps "orders" is invalid';
    expect(masker.text(`${text}: orders`)).toBe(`${text}: ***`);
    expect(masker.text('ConfigMap/default/orders-config is not ours')).toBe(
      'ConfigMap/default/orders-config is not ours',
    );
    expect(masker.text('Login/orders https://Db.example/orders "orders" is invalid')).not.toContain('orders');
  });

  test('an author can mark more either way, and hiding wins', () => {
    const masker = maskerOf({ username: 'postgres', tier: 'gold', config: 'colour: blue\npin: 1234' });
    expect(masker.text('postgres gold blue 1234')).toBe('postgres *** *** ***');
    masker.add('postgres');
    for (const value of ['postgres', 'gold', 'blue']) masker.allow(value);
    expect(masker.text('postgres gold blue 1234')).toBe('*** gold blue ***');
  });
});

test('every one of 20,000 fields is hidden in a text that has them all', () => {
  const tokens = Array.from({ length: 20_000 }, (_, index) => `token-${index}-x`);
  expect(maskerOf({ config: JSON.stringify(tokens) }).text(tokens.join())).toBe(tokens.map(() => '***').join());
});

test('a value that ends in a newline is hidden with it and without', () => {
  const masker = maskerOf({ key: 'a rather long password\n' });
  expect(masker.text('a rather long password')).toBe('***');
  expect(masker.text('got a%20rather%20long%20password%0A')).toBe('got ***');
});
