// The step that runs one RabbitMq for each template, and removes those that have none.
import { ConfigMap, type KubeObject, type ObjectOf, ReconcileError, Secret } from 'evenkeel';
import { holds } from '../conditions.ts';
import { Certificate, Issuer, RabbitMq, RabbitmqCluster } from '../neighbours.ts';
import { attempt, combine, faulty, isReady, pending, ready, type StepResult } from '../step-results.ts';
import type { Version } from '../version/resource.ts';
import {
  type Broker,
  brokerOf,
  certificateNameOf,
  certificateOf,
  rabbitMqOf,
  secretNameOf,
  SERVICE_CERT,
} from './broker-manifests.ts';
import { applyAndObserve, applyChild, byName } from './children.ts';
import type { PlaneContext } from './relations.ts';
import { imageOf, recordImage } from './release.ts';
import { type Plane, templatesOf } from './resource.ts';
import { templateProblems } from './template-rules.ts';

type Running = ObjectOf<typeof RabbitMq>;

/** Each broker is handled separately. One that fails stops neither the others nor the pruning. */
export async function ensureBrokers(
  plane: Plane,
  version: Version | undefined,
  ctx: PlaneContext,
): Promise<StepResult> {
  const running = byName(await ctx.list(RabbitMq));
  const wanted = await Promise.all(
    [...templatesOf(plane.spec)].map(([name, template]) =>
      attempt(() => ensureBroker({ name, template, plane }, version, running.get(name), ctx), `Broker ${name}`),
    ),
  );
  const pruned = await prune(plane, new Set(running.keys()), ctx);

  if (wanted.length === 0) recordImage(ctx, 'rabbitmqImage', undefined);
  else if (wanted.every(isReady)) recordImage(ctx, 'rabbitmqImage', imageOf(version, 'rabbitmqImage'));
  return combine([...wanted, ...pruned], wanted.length > 0 ? 'The brokers are ready' : 'No brokers are asked for');
}

async function ensureBroker(
  broker: Broker,
  version: Version | undefined,
  running: Running | undefined,
  ctx: PlaneContext,
): Promise<StepResult> {
  const { name, plane } = broker;
  const problems = templateProblems(broker);
  if (problems[0]) {
    const message = problems.map(({ field, message }) => `${field}: ${message}`).join('; ');
    throw new ReconcileError({ reason: 'InvalidTemplate', message, field: problems[0].field, permanent: true });
  }
  const manifest = rabbitMqOf(broker, version, running);

  if (plane.spec.tls.podLevel.enabled) {
    const certified = await ensureCertificate(broker, ctx);
    if (!isReady(certified)) return certified;
  }
  await disownLegacyObjects(broker, ctx);
  const applied = await applyAndObserve(ctx, RabbitMq, manifest, running);
  return holds(applied, 'Ready') ? ready(`Broker ${name} is ready`) : pending(`Waiting for broker ${name} to be ready`);
}

async function ensureCertificate(broker: Broker, ctx: PlaneContext): Promise<StepResult> {
  const secretName = secretNameOf(broker.name);
  const secret = await ctx.get(Secret, secretName);
  const certificate = certificateOf(broker, ctx.settings.OPENSTACK_CLUSTER_DOMAIN, secret);
  const issuer = certificate.spec.issuerRef.name;
  if (!(await ctx.get(Issuer, issuer))) return faulty(`Broker ${broker.name}: Issuer ${issuer} does not exist`, 10);
  await applyChild(ctx, Certificate, certificate);

  if (!secret) return pending(`Waiting for Secret ${secretName} of broker ${broker.name}`, 5);
  const lacking = ['tls.crt', 'tls.key'].filter((key) => !secret.data?.[key]);
  return lacking.length > 0
    ? faulty(`Broker ${broker.name}: Secret ${secretName} has no ${lacking.join(' or ')}`, 5)
    : ready('The certificate is issued');
}

/**
 * Earlier operators made the control plane the owner of a broker's objects. That reference is removed, so that the
 * RabbitMq can adopt them.
 */
async function disownLegacyObjects({ name, plane }: Broker, ctx: PlaneContext): Promise<void> {
  const removeOwner = ({ metadata }: KubeObject): void => {
    metadata.ownerReferences &&= metadata.ownerReferences.filter(
      ({ uid, controller }) => !(controller && uid === plane.metadata.uid),
    );
  };
  await ctx.update(RabbitmqCluster, name, removeOwner);
  await ctx.update(ConfigMap, `${name}-config-data`, removeOwner);
}

/**
 * Deletes the brokers and Certificates that have no template. It looks only at names, so a failing template never gets
 * its broker deleted. Secrets are kept.
 */
async function prune({ spec }: Plane, brokers: ReadonlySet<string>, ctx: PlaneContext): Promise<StepResult[]> {
  const wanted = templatesOf(spec);
  const certificates = await ctx.list(Certificate, { labels: { [SERVICE_CERT]: true } });
  const certified = new Set(certificates.flatMap((certificate) => brokerOf(certificate) ?? []));
  const pruneBroker = async (name: string): Promise<StepResult> => {
    // `ctx.delete` leaves alone what is not ours.
    if (certified.has(name) && !(wanted.has(name) && spec.tls.podLevel.enabled)) {
      await ctx.delete(Certificate, certificateNameOf(name));
    }
    if (brokers.has(name) && !wanted.has(name)) await ctx.delete(RabbitMq, name);
    return ready('Nothing unwanted is left');
  };
  const names = [...certified.union(brokers)].toSorted();
  return Promise.all(names.map((name) => attempt(() => pruneBroker(name), `Pruning broker ${name}`)));
}
