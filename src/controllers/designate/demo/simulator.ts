import Fastify, { type FastifyInstance } from 'fastify';
import { type KeyPair, toYaml } from 'evenkeel';
import { issueCa, issueCertificate } from '../../../toolkit/pki/issue.ts';
import { type Account, SimulatedIdentity } from './identity.ts';
import { SimulatedRecordSets } from './record-sets.ts';
import { addZoneRoutes } from './zone-routes.ts';
import { SimulatedZones } from './zones.ts';

export interface SimulatorOptions {
  /** How long a changed zone or record set stays `PENDING`. */
  pendingMs?: number;
}

export interface Simulator {
  /** Keystone is under `/v3` and Designate under `/v2`. */
  readonly url: string;
  /** The clouds of `scripts/real-designate.sh`, under the same names. */
  readonly cloudsYaml: string;
  /** The certificate that verifies cloud `tls`. */
  readonly ca: string;
  /** The project of cloud `password`. */
  readonly projectId: string;
  readonly identity: SimulatedIdentity;
  readonly zones: SimulatedZones;
  readonly recordSets: SimulatedRecordSets;
  /** How many requests Designate has had, by whether they were for a change. */
  readonly requests: { reads: number; writes: number };
  stop(): Promise<void>;
}

const HOST = '127.0.0.1';

/** A stand-in for Keystone and Designate on loopback. It passes the same contract tests as they do, and serves no DNS. */
export async function startSimulator(options: SimulatorOptions = {}): Promise<Simulator> {
  const { pendingMs = 300 } = options;
  const identity = new SimulatedIdentity();
  const zones = new SimulatedZones(pendingMs);
  const recordSets = new SimulatedRecordSets(zones, pendingMs);
  const requests = { reads: 0, writes: 0 };
  const servers: FastifyInstance[] = [];

  function listen(https?: KeyPair): Promise<string> {
    const app: FastifyInstance = Fastify({ https: https ?? null, forceCloseConnections: true });
    app.addHook('onRequest', async ({ method, url }) => {
      if (url.startsWith('/v2')) requests[method === 'GET' ? 'reads' : 'writes']++;
    });
    identity.addRoutes(app);
    addZoneRoutes(app, identity, zones, recordSets);
    servers.push(app);
    return app.listen({ host: HOST, port: 0 });
  }

  const ca = await issueCa({ commonName: 'simulated-designate-ca', lifetime: '365d' });
  const serving = await issueCertificate(ca, { commonName: HOST, hosts: [HOST], usages: ['server'], lifetime: '365d' });
  const [url, tlsUrl] = [await listen(), await listen(serving)];
  identity.regions.set('RegionOne', url).set('RegionTLS', tlsUrl);

  const alice = identity.addAccount('alice', 'alpha');
  const cloud = (auth: object, rest?: object): object => ({
    auth: { auth_url: `${url}/v3`, ...auth },
    region_name: 'RegionOne',
    interface: 'public',
    ...rest,
  });
  const clouds = {
    password: cloud(byName(alice)),
    'password-ids': cloud({
      auth_url: url,
      username: alice.username,
      password: alice.password,
      user_domain_id: 'default',
      project_id: alice.projectId,
    }),
    appcred: cloud(
      { application_credential_id: alice.credential.id, application_credential_secret: alice.credential.secret },
      { auth_type: 'v3applicationcredential' },
    ),
    second: cloud(byName(identity.addAccount('bob', 'beta'))),
    tls: cloud({ ...byName(alice), auth_url: `${tlsUrl}/v3/` }, { region_name: 'RegionTLS', cacert: 'ca.pem' }),
    reader: cloud(byName(identity.addAccount('rita', 'alpha'))),
    admin: cloud(byName(identity.addAccount('admin', 'admin'))),
  };
  return {
    url,
    cloudsYaml: await toYaml([{ clouds }]),
    ca: ca.cert,
    projectId: alice.projectId,
    identity,
    zones,
    recordSets,
    requests,
    async stop() {
      await Promise.all(servers.map((server) => server.close()));
    },
  };
}

function byName({ username, password, projectName }: Account): object {
  return { username, password, project_name: projectName, user_domain_name: 'Default', project_domain_name: 'Default' };
}
