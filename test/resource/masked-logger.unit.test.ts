import { createRequire } from 'node:module';
import { type Logger, type LoggerOptions, pino } from 'pino';
import { expect, test } from 'vitest';
import { Masker } from '../../src/toolkit/masking/masker.ts';

const PASSWORD = 'sword"fish';

function setUp(options: LoggerOptions = {}, make = pino) {
  const lines: string[] = [];
  const root = make({ base: null, timestamp: false, ...options }, { write: (line) => void lines.push(line) });
  const masker = new Masker();
  const log = masker.logger(root, { object: 'default/orders' });
  masker.add(PASSWORD);
  return { root, masker, log, lines, last: () => JSON.parse(lines.at(-1)!) };
}

class Login {
  readonly #password = PASSWORD;
  reveal() {
    return this.#password;
  }
}
const serializers = { login: (login: Login) => login.reveal() };

test.each<[string, (log: Logger) => void, object, LoggerOptions?]>([
  ['a message', (log) => log.info(`got ${PASSWORD}`), { msg: 'got ***' }],
  ['format arguments', (log) => log.info('%s %j', PASSWORD, { a: PASSWORD }), { msg: '*** {"a":"***"}' }],
  ['halves that a format joins', (log) => log.info('%s%s', 'sword', '"fish'), { msg: '***' }],
  ['a key', (log) => log.info({ by: { [PASSWORD]: 1 } }), { by: { '***': 1 } }],
  ['a grandchild', (log) => log.child({ a: PASSWORD }).child({}).info(PASSWORD), { a: '***', msg: '***' }],
  ['a child with its own level', (log) => log.child({}, { level: 'debug' }).debug(PASSWORD), { msg: '***' }],
  ['a prefix', (log) => log.child({}, { msgPrefix: PASSWORD }).info('!'), { msg: '***!' }],
  ['later bindings', (log) => (log.setBindings({ a: PASSWORD }), log.info('')), { a: '***' }],
  ["the root's serializer", (log) => log.info({ login: new Login() }), { login: '***' }, { serializers }],
  ["a child's serializer", (log) => log.child({ login: new Login() }, { serializers }).info(''), { login: '***' }],
  ['a mixin', (log) => log.info(''), { a: '***' }, { mixin: () => ({ a: PASSWORD }) }],
  ['a custom level', (log: any) => log.audit(PASSWORD), { msg: '***' }, { customLevels: { audit: 35 } as any }],
  ['an error', (log) => log.error(new TypeError(PASSWORD)), { msg: '***', err: { type: 'TypeError', message: '***' } }],
  ['bytes', (log) => log.info({ a: Buffer.from(PASSWORD) }), { a: '***' }],
  ['a typed array', (log) => log.info({ a: new TextEncoder().encode(PASSWORD) }), { a: '***' }],
])("a caller's own logger hides a value in %s", (_name, write, expected, options) => {
  const { log, lines, last } = setUp(options);
  write(log);
  expect(last()).toMatchObject(expected);
  expect(lines.join()).not.toContain('fish');
});

test('a value is hidden in bindings that were made before it was known, and as a number', () => {
  const { log, masker, last } = setUp();
  const child = log.child({ token: 'not-yet-known' });
  masker.add('not-yet-known');
  masker.add('493817');
  child.info({ pin: 493817, count: 14938170 });
  expect(last()).toMatchObject({ token: '***', pin: '***', count: 14938170 });
});

test("the engine's bindings, the caller's options and the caller's other lines stay as they are", () => {
  const { root, log, masker, lines } = setUp({ redact: ['card'] });
  masker.add('orders');
  log.info({ card: 'x', id: 9007199254740993n }, 'orders');
  root.info('orders');
  expect(lines).toEqual([
    '{"level":30,"object":"default/orders","card":"[Redacted]","id":9007199254740993,"msg":"***"}\n',
    '{"level":30,"msg":"orders"}\n',
  ]);
});

test('a hook that turns lines into plain text does not unmask them', () => {
  const { log, lines } = setUp({ hooks: { streamWrite: (line) => `INFO ${JSON.parse(line).msg}\n` } });
  log.info(PASSWORD);
  expect(lines).toEqual(['INFO ***\n']);
});

test('several destinations keep their levels, and their metadata is masked', () => {
  const seen: unknown[] = [];
  const stream: any = {
    [Symbol.for('pino.metadata')]: true,
    write: (line: string) => seen.push([JSON.parse(line).msg, stream.lastMsg, stream.lastObj.a]),
  };
  const masker = new Masker();
  masker.add(PASSWORD);
  const log = masker.logger(pino({}, pino.multistream([{ level: 'warn', stream }])), {});
  log.info('dropped');
  log.warn({ a: PASSWORD }, PASSWORD);
  expect(seen).toEqual([['***', '***', '***']]);
});

test('a logger from another copy of Pino is masked', () => {
  const require = createRequire(import.meta.url);
  for (const file of Object.keys(require.cache)) if (file.includes('/node_modules/pino/')) delete require.cache[file];
  const other = require('pino');
  expect(other.symbols.streamSym).not.toBe(pino.symbols.streamSym);
  const { log, last } = setUp({}, other);
  log.info(PASSWORD);
  expect(last().msg).toBe('***');
});

test('a logger that cannot be masked is refused', () => {
  const imitation: any = { child: () => imitation, info() {} };
  expect(() => new Masker().logger(imitation, {})).toThrow('Pino');
});
