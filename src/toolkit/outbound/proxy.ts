import { BlockList, isIP } from 'node:net';
import { SetupError } from '../../model/resource/errors.ts';

const NEVER_PROXIED = ['127.0.0.0/8', '::1'];

/**
 * The proxy for this server, by the rules of kubectl and other Go programs. undici reads the same variables by other rules: it proxies
 * loopback, and knows no address ranges, which is how NO_PROXY usually names a cluster.
 */
export function proxyFor(server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const variable = (name: string): string => [env[name], env[name.toLowerCase()]].find(Boolean) ?? '';
  const secure = server.protocol === 'https:';
  const name = secure ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const proxy = variable(name);
  const host = unbracketed(server.hostname);
  if (!proxy || host === 'localhost') return undefined;

  const port = server.port || (secure ? '443' : '80');
  const exceptions = [...NEVER_PROXIED, ...variable('NO_PROXY').toLowerCase().split(',')];
  if (exceptions.some((entry) => covers(entry.trim(), host, port))) return undefined;

  // undici leaves names to a SOCKS proxy anyway, which is all that the "h" asks for.
  const url = URL.parse(proxy.includes('://') ? proxy.replace(/^socks5h:/, 'socks5:') : `http://${proxy}`);
  if (url && ['http:', 'https:', 'socks5:'].includes(url.protocol)) return url.href;
  throw new SetupError(`${name} is not a proxy's URL. Write it as http://HOST:PORT, or with https or socks5.`);
}

function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, name = entry, onlyPort = port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (!name || onlyPort !== port) return false;
  if (isIP(host)) return inRange(host, unbracketed(name));
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : `.${host}`.endsWith(`.${domain}`);
}

/** `range` is an address, with or without a prefix length. Anything else holds no address. */
function inRange(address: string, range: string): boolean {
  const [family, width] = isIP(address) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const [, start = range, bits = width] = /^(.*)\/(\d+)$/.exec(range) ?? [];
  if (isIP(start) !== isIP(address) || Number(bits) > width) return false;
  const list = new BlockList();
  list.addSubnet(start, Number(bits), family);
  return list.check(address, family);
}

export function unbracketed(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}
