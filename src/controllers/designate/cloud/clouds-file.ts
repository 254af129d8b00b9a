import { win32 } from 'node:path';
import { isRecord, parseYaml, ReconcileError, type TlsOptions, YamlError } from 'evenkeel';

export const CLOUDS_KEY = 'clouds.yaml';

/** One entry of a clouds.yaml, ready to log in with. */
export interface Cloud {
  /** Ends in `/v3`. */
  authUrl: string;
  /** The `auth` member of Keystone's login request. */
  auth: object;
  /** The password or the application credential's secret. */
  secret: string;
  region: string | undefined;
  interface: string;
  /** Ends in `/v2`. */
  endpointOverride: string | undefined;
  tls: TlsOptions;
}

/** The value of the first of these keys that is set. */
type Lookup = (...keys: string[]) => string | undefined;
type Files = Readonly<Record<string, string>>;

const INTERFACES = ['public', 'internal', 'admin'];
const AUTH_TYPES = ['password', 'v3password', 'v3applicationcredential'];

/**
 * Reads a cloud from the keys of a Secret. Paths in it name other keys of that Secret and are never opened.
 * No message quotes the file.
 */
export async function readCloud(files: Files, name: string): Promise<Cloud> {
  const entry = await findEntry(files, name);
  const get = lookupIn(entry);
  const authUrl = get('auth_url') ?? missing('auth_url');
  if (/\/v2(\.0)?\/*$/.test(authUrl)) throw invalid('auth_url names Identity API v2.0. Use the /v3 URL.');
  const override = get('dns_endpoint_override');
  return {
    authUrl: versionedUrl(authUrl, 'v3') ?? notUrl('auth_url'),
    ...loginOf(get),
    region: get('dns_region_name', 'region_name') ?? firstRegion(entry.regions),
    interface: interfaceOf(get),
    endpointOverride: override && (versionedUrl(override, 'v2') ?? notUrl('dns_endpoint_override')),
    tls: tlsOf(get, files),
  };
}

/** The files that a cloud's entry names, as they are written there. */
export async function pathsIn(files: Files, name: string): Promise<string[]> {
  const get = lookupIn(await findEntry(files, name));
  return ['cacert', 'cert', 'key'].flatMap((option) => get(option) ?? []);
}

/** The root of one version of an API, with no credentials, query or final slash. */
export function versionedUrl(text: string, version: string): string | undefined {
  const url = URL.parse(text.trim());
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:') return undefined;
  const steps = url.pathname.split('/').filter(Boolean);
  return [url.origin, ...steps, ...(steps.at(-1) === version ? [] : [version])].join('/');
}

export function invalid(message: string): ReconcileError {
  return new ReconcileError({ reason: 'InvalidCredentials', message, permanent: true });
}

async function findEntry(files: Files, name: string): Promise<Record<string, unknown>> {
  const text = files[CLOUDS_KEY];
  if (text === undefined) throw invalid(`The Secret has no key ${CLOUDS_KEY}.`);
  const [file, ...others] = await parseYaml(text, { scalars: 'text' }).catch((error: unknown) => {
    throw error instanceof YamlError ? invalid(`${CLOUDS_KEY}: ${error.message}.`) : error;
  });
  if (others.length) throw invalid(`${CLOUDS_KEY} holds several YAML documents. Put all clouds in one.`);
  if (!isRecord(file) || !isRecord(file.clouds)) throw invalid(`${CLOUDS_KEY} has no map named clouds at its top.`);
  if (!Object.hasOwn(file.clouds, name)) throw invalid(`${CLOUDS_KEY} has no cloud named "${name}".`);
  return withUnderscores(file.clouds[name]);
}

function lookupIn(entry: Record<string, unknown>): Lookup {
  const auth = withUnderscores(entry.auth);
  return (...keys) => {
    for (const key of keys) {
      const value = auth[key] || entry[key];
      if (typeof value === 'object' && value) throw invalid(`${key} must be text. Put its value in quotes.`);
      if (typeof value === 'string' && value) return value;
    }
    return undefined;
  };
}

function loginOf(get: Lookup): Pick<Cloud, 'auth' | 'secret'> {
  const type = get('auth_type')?.toLowerCase() ?? 'password';
  if (!AUTH_TYPES.includes(type)) throw invalid(`auth_type must be one of ${AUTH_TYPES.join(', ')}.`);

  if (type === 'v3applicationcredential' || get('application_credential_secret')) {
    const secret = get('application_credential_secret') ?? missing('application_credential_secret');
    const id = get('application_credential_id');
    const which = id
      ? { id }
      : { name: get('application_credential_name') ?? missing('application_credential_id'), user: userOf(get) };
    // The credential carries its project, and Keystone refuses a scope beside it.
    const identity = { methods: ['application_credential'], application_credential: { ...which, secret } };
    return { secret, auth: { identity } };
  }
  const secret = get('password') ?? missing('password');
  const identity = { methods: ['password'], password: { user: { ...userOf(get), password: secret } } };
  return { secret, auth: { identity, scope: { project: projectOf(get) } } };
}

function userOf(get: Lookup): object {
  const id = get('user_id');
  return id ? { id } : { name: get('username', 'user_name') ?? missing('username'), domain: domainOf(get, 'user') };
}

function projectOf(get: Lookup): object {
  const id = get('project_id', 'tenant_id');
  if (id) return { id };
  const name = get('project_name', 'tenant_name') ?? missing('project_name or project_id');
  return { name, domain: domainOf(get, 'project') };
}

function domainOf(get: Lookup, owner: 'user' | 'project'): object {
  for (const prefix of [`${owner}_domain`, 'domain', 'default_domain']) {
    const [id, name] = [get(`${prefix}_id`), get(`${prefix}_name`)];
    if (id ?? name) return id ? { id } : { name };
  }
  return { id: get('default_domain') ?? 'default' };
}

function interfaceOf(get: Lookup): string {
  const name = (get('dns_interface', 'interface', 'endpoint_type') ?? 'public').toLowerCase().replace(/url$/, '');
  if (!INTERFACES.includes(name)) throw invalid(`interface must be one of ${INTERFACES.join(', ')}.`);
  return name;
}

function firstRegion(regions: unknown): string | undefined {
  const [first]: unknown[] = [regions].flat();
  const name = isRecord(first) ? first.name : first;
  return typeof name === 'string' && name ? name : undefined;
}

function tlsOf(get: Lookup, files: Files): TlsOptions {
  const fileFor = (key: string): string | undefined => {
    // Windows' rules split at both sorts of slash.
    const name = win32.basename(get(key) ?? '');
    return Object.hasOwn(files, name) ? files[name] : undefined;
  };
  const [cert, key] = ['cert', 'key'].map((option) => {
    const pem = fileFor(option);
    if (get(option) && !pem) throw invalid(`${option} names a file. Add it to the Secret, under its base name.`);
    return pem;
  });
  return {
    ca: fileFor('cacert') ?? files.cacert ?? files['ca.crt'],
    cert,
    // One file may hold both.
    key: key ?? cert,
    insecure: /^(false|no|off)$/i.test(get('verify') ?? '') || /^(true|yes|on)$/i.test(get('insecure') ?? ''),
  };
}

function withUnderscores(map: unknown): Record<string, unknown> {
  const entries = isRecord(map) ? Object.entries(map) : [];
  return Object.fromEntries(entries.map(([key, value]) => [key.replaceAll('-', '_'), value]));
}

function missing(key: string): never {
  throw invalid(`The cloud has no ${key}. Its entry must be complete: profiles and secure.yaml are not read.`);
}

function notUrl(key: string): never {
  throw invalid(`${key} is not a URL. Write it as https://host:port/path.`);
}
