import { matchesGlob } from 'node:path/posix';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { SimulatedIdentity } from './identity.ts';
import { Fault, type SimulatedZones } from './zones.ts';

const DEFAULT_PAGE = 20;
const MAX_PAGE = 1000;

interface OneZone {
  Params: { id: string };
}

interface ZoneQuery {
  Querystring: { limit?: string; marker?: string; name?: string };
}

export function addZoneRoutes(app: FastifyInstance, identity: SimulatedIdentity, zones: SimulatedZones): void {
  const projectOf = ({ headers }: FastifyRequest): string => {
    const projectId = identity.projectOf(headers['x-auth-token']);
    if (projectId === undefined) throw new Fault(401, 'unauthorized', 'The request needs authentication.');
    return projectId;
  };

  app.setErrorHandler((error, _request, reply) => {
    if (!(error instanceof Fault)) throw error;
    return reply.code(error.code).send({ code: error.code, type: error.type, message: error.message });
  });

  app.get<ZoneQuery>('/v2/zones', (request) => {
    const { limit = DEFAULT_PAGE, marker, name } = request.query;
    const size = limit === 'max' ? MAX_PAGE : Number(limit);
    const all = zones.list(projectOf(request)).filter((zone) => name === undefined || hasName(zone.name, name));
    const start = all.findIndex(({ id }) => id === marker) + 1;
    if (marker && !start) throw new Fault(400, 'marker_not_found', 'Marker could not be found');

    const page = all.slice(start, start + size);
    const self = new URL(request.url, `${request.protocol}://${request.host}`);
    const next = new URL(self);
    next.searchParams.set('marker', page.at(-1)?.id ?? '');
    const links = { self, ...(page.length === size && { next }) };
    return { zones: page, links, metadata: { total_count: all.length } };
  });
  app.post('/v2/zones', (request, reply) => reply.code(202).send(zones.create(projectOf(request), request.body)));
  app.get<OneZone>('/v2/zones/:id', (request) => zones.get(projectOf(request), request.params.id));
  app.patch<OneZone>('/v2/zones/:id', (request, reply) =>
    reply.code(202).send(zones.update(projectOf(request), request.params.id, request.body)),
  );
  app.delete<OneZone>('/v2/zones/:id', (request, reply) =>
    reply.code(202).send(zones.delete(projectOf(request), request.params.id)),
  );
}

function hasName(zoneName: string, query: string): boolean {
  const [name, wanted] = [zoneName.toLowerCase(), query.toLowerCase()];
  return wanted.includes('*') ? matchesGlob(name, wanted) : name === wanted;
}
