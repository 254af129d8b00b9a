// What the pod of `cloud.ts` runs: the simulated Keystone and Designate on port 8080, and on 8081 what the checks ask of them.
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import Fastify from 'fastify';
import { startSimulator } from '../../src/controllers/designate/demo/simulator.ts';

const url = process.env.CLOUD_URL!;
const { identity, zones, recordSets, projectId, ...simulator } = await startSimulator();
identity.regions.set('RegionOne', url);

// The simulator listens only on loopback.
createServer({ noDelay: true }, (socket) => {
  const port = Number(new URL(simulator.url).port);
  pipeline(socket, connect({ host: '127.0.0.1', port, noDelay: true }), socket, () => {});
}).listen(8080);

await Fastify()
  .get('/clouds.yaml', () => simulator.cloudsYaml.replaceAll(simulator.url, url))
  .get('/zones', () => Object.fromEntries(zones.list(projectId).map(({ name, ttl }) => [name, ttl])))
  .get<{ Params: { domain: string } }>('/zones/:domain/records', ({ params }) => {
    const zone = zones.list(projectId).find(({ name }) => name === params.domain);
    return zone ? recordSets.list(zone).flatMap(({ records }) => records) : [];
  })
  .post<{ Params: { count: string } }>('/seed/:count', ({ params }) => {
    for (let index = 0; index < Number(params.count); index++)
      zones.seed(projectId, { name: `seeded-${index}.example.`, email: 'hostmaster@example.com' });
    return {};
  })
  .listen({ host: '', port: 8081 });
