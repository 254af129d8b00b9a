// The cloud under test: the simulator, or the real services when EVENKEEL_DESIGNATE names their folder.
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { Resolver } from 'node:dns/promises';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { parseYaml, toYaml } from 'evenkeel';
import { readCloud } from '../../src/controllers/designate/cloud/clouds-file.ts';
import { Session } from '../../src/controllers/designate/cloud/keystone.ts';
import { ZoneApi } from '../../src/controllers/designate/cloud/zone-api.ts';
import { startSimulator } from '../../src/controllers/designate/demo/simulator.ts';

export const isReal = Boolean(process.env.EVENKEEL_DESIGNATE);
export const EMAIL = 'hostmaster@example.com';

export type Entry = Record<string, any>;
export type TestCloud = Awaited<ReturnType<typeof startCloud>>;
export type Project = Awaited<ReturnType<TestCloud['newProject']>>;

const allow = { hosts: ['127.0.0.1'], setting: 'DESIGNATE_HOSTS' };

export const unique = () => randomBytes(4).toString('hex');
/** Zone names are shared by all projects, and the real services keep them between runs. */
export const newDomain = (label = 'zone') => `${label}-${unique()}.test.`;
export const cloudsFile = (entry: Entry) => toYaml([{ clouds: { mine: entry } }]);
export const withAuth = (entry: Entry, auth: Entry) => ({ ...entry, auth: { ...entry.auth, ...auth } });

export async function sessionFor(entry: Entry, files = {}) {
  return new Session(await readCloud({ 'clouds.yaml': await cloudsFile(entry), ...files }, 'mine'), allow);
}

export async function call(method: string, url: string, body?: object, headers = {}) {
  const type = body && { 'content-type': 'application/json' };
  const response = await fetch(url, { method, headers: { ...type, ...headers }, body: body && JSON.stringify(body) });
  const text = await response.text();
  const json = response.headers.get('content-type')?.includes('json') && text ? JSON.parse(text) : undefined;
  return { status: response.status, headers: response.headers, text, json };
}

/** Somebody who works on Designate directly. */
export async function outsider(entry: Entry) {
  const session = await sessionFor(entry);
  const api = await ZoneApi.open(session);
  const { endpoint, scope, token } = await session.login();
  const authorized = (method: string, url: string, body?: object, headers = {}) =>
    call(method, url, body, { 'x-auth-token': token, ...headers });
  const request = (method: string, path: string, body?: object, headers = {}) =>
    authorized(method, endpoint + path, body, headers);
  async function add(name: string, fields = {}) {
    const reply = await request('POST', '/zones', { name, ...(!('masters' in fields) && { email: EMAIL }), ...fields });
    if (reply.status !== 202) throw new Error(`Could not create ${name}: ${reply.text}`);
    return reply.json;
  }
  async function addRecord(zoneId: string, name: string, type = 'A', value = '192.0.2.1') {
    const reply = await request('POST', `/zones/${zoneId}/recordsets`, { name, type, records: [value] });
    if (reply.status !== 202) throw new Error(`Could not create ${name}: ${reply.text}`);
  }
  /** The names and types of a zone's record sets, other than its SOA. */
  async function records(zoneId: string): Promise<string[]> {
    const reply = await request('GET', `/zones/${zoneId}/recordsets`);
    if (reply.status !== 200) throw new Error(`Could not list the records: ${reply.text}`);
    return reply.json.recordsets.flatMap(({ name, type }) => (type === 'SOA' ? [] : `${type} ${name}`)).toSorted();
  }
  const share = (zoneId: string, target_project_id: string) =>
    request('POST', `/zones/${zoneId}/shares`, { target_project_id });
  return { entry, api, endpoint, scope, id: scope.split('@')[0]!, authorized, request, add, addRecord, records, share };
}

async function cloudsIn(
  text: string,
): Promise<Record<'password' | 'second' | 'appcred' | 'tls' | 'admin', Entry> & Entry> {
  return ((await parseYaml(text))[0] as Entry).clouds;
}

export async function simulated() {
  const simulator = await startSimulator();
  return {
    clouds: await cloudsIn(simulator.cloudsYaml),
    ca: simulator.ca,
    nameServer: undefined,
    addProject: async (name: string) => void simulator.identity.addAccount(name, name),
    setQuota: async (projectId: string, zones: number) => void simulator.zones.quotas.set(projectId, zones),
    stop: () => simulator.stop(),
  };
}

async function real(folder: string) {
  const clouds = await cloudsIn(await readFile(`${folder}/clouds.yaml`, 'utf8'));
  const admin = await outsider(clouds.admin);
  const authUrl = clouds.admin.auth.auth_url;
  const keystone = async (method: string, path: string, body?: object) =>
    (await admin.authorized(method, authUrl + path, body)).json;
  const [member] = (await keystone('GET', '/roles?name=member')).roles;
  return {
    clouds,
    ca: await readFile(`${folder}/etc/ca.pem`, 'utf8'),
    nameServer: `127.0.0.1:${Number(new URL(authUrl).port) + 5}`,
    async addProject(name: string) {
      const { project } = await keystone('POST', '/projects', { project: { name } });
      const { user } = await keystone('POST', '/users', { user: { name, password: `${name}-password` } });
      await keystone('PUT', `/projects/${project.id}/users/${user.id}/roles/${member.id}`);
    },
    async setQuota(projectId: string, zones: number) {
      await admin.request('PATCH', `/quotas/${projectId}`, { zones }, { 'x-auth-all-projects': 'true' });
    },
    stop: async () => {},
  };
}

export async function startCloud() {
  const folder = process.env.EVENKEEL_DESIGNATE;
  const cloud = await (folder ? real(folder) : simulated());
  return {
    ...cloud,
    /** The real BIND refuses this transfer. A master that answers would send Designate into a loop. */
    secondary: { type: 'SECONDARY', masters: [cloud.nameServer ?? '127.0.0.1:53'] },
    /** An empty project, so that tests can run side by side. */
    async newProject() {
      const name = `project-${unique()}`;
      await cloud.addProject(name);
      const auth = { username: name, password: `${name}-password`, project_name: name };
      return outsider(withAuth(cloud.clouds.password, auth));
    },
  };
}

export function resolveSoa(nameServer: string, domain: string) {
  const resolver = new Resolver();
  resolver.setServers([nameServer]);
  return resolver.resolveSoa(domain);
}

/** The values that a name server gives, sorted. Those of a delegation are in the authority section. */
export async function dig(nameServer: string, name: string, type: string) {
  const [host, port] = nameServer.split(':');
  const options = ['+noall', type === 'NS' ? '+authority' : '+answer', '+nosplit', '+norecurse'];
  const { stdout } = await promisify(execFile)('dig', [`@${host}`, '-p', port!, ...options, '-q', name, '-t', type]);
  return [...stdout.matchAll(/^\S+\s+\d+\s+IN\s+\S+\s+(.*)$/gm)].map(([, value]) => value!).toSorted();
}
