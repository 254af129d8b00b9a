// What becomes of a broker that has no template. It is deleted if the edit can mean nothing else. If the edit may be a
// slip, the broker is kept until somebody deletes it or its template returns.
import { crdNameOf } from 'evenkeel';
import { Certificate, RabbitMq } from '../neighbours.ts';
import { attempt, ready, type StepResult, warning } from '../step-results.ts';
import { brokerOf, certificateNameOf, SERVICE_CERT } from './broker-manifests.ts';
import type { Running } from './broker-plan.ts';
import type { PlaneContext } from './relations.ts';
import { type Plane, templatesOf } from './resource.ts';

/** On a broker that is kept, with the reason. Once its successor exists, nothing else shows that there was a swap. */
const KEPT_ANNOTATION = 'openstack.evenkeel.dev/kept';

/** By name, the brokers to keep although they have no template, each with the reason. */
type Kept = ReadonlyMap<string, string>;

/** Call it before any broker is written, so that a run that stops halfway cannot make a swap look like a removal. */
export async function markKept(plane: Plane, running: readonly Running[], ctx: PlaneContext): Promise<Kept> {
  const kept = new Map<string, string>();
  if (plane.spec.rabbitmq?.enabled === false) return kept;
  const wanted = templatesOf(plane.spec);
  const ours = running.filter((broker) => isLive(broker, ctx));
  const doubt = doubtAbout(plane, ours);

  for (const broker of ours.filter(({ metadata }) => !wanted.has(metadata.name))) {
    const { name } = broker.metadata;
    const reason = markOn(broker) ?? doubt;
    if (reason) kept.set(name, reason);
    if (!reason || markOn(broker)) continue;
    await ctx.update(RabbitMq, name, ({ metadata }) => {
      metadata.annotations = { ...metadata.annotations, [KEPT_ANNOTATION]: reason };
    });
    ctx.event({ type: 'Warning', reason: 'BrokerKept', message: keptMessage(plane, name, reason) });
  }
  for (const broker of running.filter((each) => wanted.has(each.metadata.name) && markOn(each))) {
    await ctx.update(RabbitMq, broker.metadata.name, ({ metadata }) => {
      delete metadata.annotations?.[KEPT_ANNOTATION];
    });
  }
  return kept;
}

/**
 * Deletes the brokers and Certificates that have no template and are not kept. It looks only at names, so a failing
 * template never gets its broker deleted. Secrets stay.
 */
export async function prune(
  plane: Plane,
  running: readonly Running[],
  kept: Kept,
  ctx: PlaneContext,
): Promise<StepResult[]> {
  const { spec } = plane;
  const wanted = templatesOf(spec);
  const brokers = new Set(running.filter((broker) => isLive(broker, ctx)).map(({ metadata }) => metadata.name));
  const certificates = await ctx.list(Certificate, { labels: { [SERVICE_CERT]: true } });
  const certified = new Set(certificates.flatMap((certificate) => brokerOf(certificate) ?? []));

  const pruneBroker = async (name: string): Promise<StepResult> => {
    const reason = kept.get(name);
    if (reason) return warning(keptMessage(plane, name, reason));
    // `ctx.delete` leaves alone what is not ours.
    if (certified.has(name) && !(wanted.has(name) && spec.tls.podLevel.enabled)) {
      await ctx.delete(Certificate, certificateNameOf(name));
    }
    if (brokers.has(name) && !wanted.has(name) && (await ctx.delete(RabbitMq, name)) === 'deleted') {
      const cause = spec.rabbitmq?.enabled ? 'its template was removed' : 'spec.rabbitmq.enabled is false';
      ctx.event({ reason: 'BrokerDeleted', message: `Deleted broker ${name}, as ${cause}` });
    }
    return ready('Nothing unwanted is left');
  };
  const names = [...certified.union(brokers)].toSorted();
  return Promise.all(names.map((name) => attempt(() => pruneBroker(name), `Pruning broker ${name}`)));
}

/** Why a template that has just gone may have gone by mistake, if there is a reason to think so. */
function doubtAbout({ spec }: Plane, ours: readonly Running[]): string | undefined {
  if (!spec.rabbitmq) return 'spec.rabbitmq was left out';
  const wanted = [...templatesOf(spec).keys()];
  if (wanted.length === 0) return 'spec.rabbitmq.templates was left out or empty';
  const established = new Set(ours.filter((broker) => !markOn(broker)).map(({ metadata }) => metadata.name));
  const added = wanted.find((name) => !established.has(name));
  return added === undefined ? undefined : `template ${added} came as it went`;
}

function keptMessage({ metadata }: Plane, name: string, reason: string): string {
  const command = `kubectl delete ${crdNameOf(RabbitMq)} ${name} -n ${metadata.namespace}`;
  return `Broker ${name} has no template, and is kept because ${reason}. Put its template back, or confirm with: ${command}`;
}

function markOn({ metadata }: Running): string | undefined {
  return metadata.annotations?.[KEPT_ANNOTATION] || undefined;
}

function isLive(broker: Running, ctx: PlaneContext): boolean {
  return ctx.owns(broker) && !broker.metadata.deletionTimestamp;
}
