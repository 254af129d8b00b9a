import { matchesGlob } from 'node:path/posix';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Fault } from './fault.ts';
import type { SimulatedIdentity } from './identity.ts';
import type { SimulatedRecordSets } from './record-sets.ts';
import type { SimulatedZones, StoredZone } from './zones.ts';

const DEFAULT_PAGE = 20;
const MAX_PAGE = 1000;

interface OneZone {
  Params: { id: string };
}

interface OneRecordSet {
  Params: { id: string; recordSetId: string };
}

interface ListQuery {
  Querystring: { limit?: string; marker?: string; name?: string };
}

export function addZoneRoutes(
  app: FastifyInstance,
  identity: SimulatedIdentity,
  zones: SimulatedZones,
  recordSets: SimulatedRecordSets,
): void {
  const projectOf = ({ headers }: FastifyRequest): string => {
    const projectId = identity.projectOf(headers['x-auth-token']);
    if (projectId === undefined) throw new Fault(401, 'unauthorized', 'The request needs authentication.');
    return projectId;
  };

  app.setErrorHandler((error, _request, reply) => {
    if (!(error instanceof Fault)) throw error;
    return reply.code(error.code).send({ code: error.code, type: error.type, message: error.message });
  });

  app.get<ListQuery>('/v2/zones', (request) => {
    const [projectId, { name }] = [projectOf(request), request.query];
    const all = zones.visibleTo(projectId).filter((zone) => name === undefined || hasName(zone.name, name));
    // Designate lists the zones that are shared with a project, and leaves them out of its count.
    return pageOf('zones', all, all.filter((zone) => zone.project_id === projectId).length, request);
  });
  const zoneOf = (request: FastifyRequest<OneZone>): StoredZone => zones.get(projectOf(request), request.params.id);
  app.get<OneZone>('/v2/zones/:id/nameservers', (request) => ({
    nameservers: recordSets.nameServers(zoneOf(request)).map((hostname) => ({ hostname, priority: 1 })),
  }));
  app.get<OneZone & ListQuery>('/v2/zones/:id/recordsets', (request) => {
    const { name } = request.query;
    const all = recordSets.list(zoneOf(request)).filter((found) => name === undefined || hasName(found.name, name));
    return pageOf('recordsets', all, all.length, request);
  });
  app.post<OneZone>('/v2/zones/:id/recordsets', (request, reply) =>
    reply.code(202).send(recordSets.create(zoneOf(request), request.body)),
  );
  app.put<OneRecordSet>('/v2/zones/:id/recordsets/:recordSetId', (request, reply) =>
    reply.code(202).send(recordSets.update(zoneOf(request), request.params.recordSetId, request.body)),
  );
  app.delete<OneRecordSet>('/v2/zones/:id/recordsets/:recordSetId', (request, reply) =>
    reply.code(202).send(recordSets.delete(zoneOf(request), request.params.recordSetId)),
  );
  app.post<OneZone>('/v2/zones/:id/shares', (request, reply) =>
    reply.code(201).send(zones.share(projectOf(request), request.params.id, request.body)),
  );
  app.post('/v2/zones', (request, reply) => reply.code(202).send(zones.create(projectOf(request), request.body)));
  app.get<OneZone>('/v2/zones/:id', (request) => zones.get(projectOf(request), request.params.id));
  app.patch<OneZone>('/v2/zones/:id', (request, reply) =>
    reply.code(202).send(zones.update(projectOf(request), request.params.id, request.body)),
  );
  app.delete<OneZone>('/v2/zones/:id', (request, reply) =>
    reply.code(202).send(zones.delete(projectOf(request), request.params.id)),
  );
}

function pageOf(key: string, all: { id: string }[], count: number, request: FastifyRequest<ListQuery>): object {
  const { limit = DEFAULT_PAGE, marker } = request.query;
  const size = limit === 'max' ? MAX_PAGE : Number(limit);
  const start = all.findIndex(({ id }) => id === marker) + 1;
  if (marker && !start) throw new Fault(400, 'marker_not_found', 'Marker could not be found');

  const page = all.slice(start, start + size);
  const self = new URL(request.url, `${request.protocol}://${request.host}`);
  const next = new URL(self);
  next.searchParams.set('marker', page.at(-1)?.id ?? '');
  return { [key]: page, links: { self, ...(page.length === size && { next }) }, metadata: { total_count: count } };
}

function hasName(zoneName: string, query: string): boolean {
  const [name, wanted] = [zoneName.toLowerCase(), query.toLowerCase()];
  return wanted.includes('*') ? matchesGlob(name, wanted) : name === wanted;
}
