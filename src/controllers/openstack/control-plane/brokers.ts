// The step that runs one RabbitMq for each template, and removes those that have none.
import { ConfigMap, type KubeObject, ReconcileError } from 'evenkeel';
import { holds } from '../conditions.ts';
import { Certificate, RabbitMq, RabbitmqCluster } from '../neighbours.ts';
import { attempt, combine, faulty, isReady, pending, ready, type StepResult, warning } from '../step-results.ts';
import type { Version } from '../version/resource.ts';
import { type Broker, certificateOf, rabbitMqOf, secretNameOf, SERVICE_CERT } from './broker-manifests.ts';
import { isUpdating, type Running, type Software, softwareFor, withoutShrinking } from './broker-plan.ts';
import { legacyBroker, wipeRisk } from './broker-remains.ts';
import { markKept, prune } from './broker-removal.ts';
import { applyAndObserve, applyChild, byName } from './children.ts';
import type { Inventory } from './inventory.ts';
import type { PlaneContext } from './relations.ts';
import { imageOf, recordImage } from './release.ts';
import { BROKERS_HELD, type Plane, templatesOf } from './resource.ts';
import { type Problem, queueProblems, templateProblems } from './template-rules.ts';

/** `held` says why the broker does not run the release's image. */
type BrokerResult = StepResult & { held?: string | undefined };

/** Each broker is handled separately. One that fails stops neither the others nor the pruning. */
export async function ensureBrokers(
  plane: Plane,
  version: Version | undefined,
  inventory: Inventory,
  ctx: PlaneContext,
): Promise<StepResult> {
  const running = await ctx.list(RabbitMq);
  const kept = await markKept(plane, running, ctx);
  const named = byName(running);
  const wanted: BrokerResult[] = await Promise.all(
    [...templatesOf(plane.spec)].map(([name, template]) =>
      attempt(
        () => ensureBroker({ name, template, plane }, version, named.get(name), inventory, ctx),
        `Broker ${name}`,
      ),
    ),
  );
  const pruned = await prune(plane, running, kept, ctx);

  const held = wanted.flatMap((result) => result.held ?? []).join('; ');
  if (wanted.length === 0) recordImage(ctx, 'rabbitmqImage', undefined);
  else if (wanted.every(isReady) && !held) recordImage(ctx, 'rabbitmqImage', imageOf(version, 'rabbitmqImage'));
  return {
    ...combine([...wanted, ...pruned], wanted.length > 0 ? 'The brokers are ready' : 'No brokers are asked for'),
    notice: held ? { type: BROKERS_HELD, ...ready(held) } : undefined,
  };
}

async function ensureBroker(
  broker: Broker,
  version: Version | undefined,
  running: Running | undefined,
  inventory: Inventory,
  ctx: PlaneContext,
): Promise<BrokerResult> {
  const { name, plane } = broker;
  refuse(templateProblems(broker));
  const legacy = running ? undefined : await legacyBroker(name, ctx);
  const software = softwareFor(broker.template, version, running ?? legacy);
  refuse(queueProblems(broker, software.targetVersion));
  const { template, kept } = withoutShrinking(broker.template, running ?? legacy);
  const sized = { name, template, plane };

  if (plane.spec.tls.podLevel.enabled) {
    const certified = await ensureCertificate(sized, inventory, ctx);
    if (!isReady(certified)) return certified;
  }
  const risk = running ? undefined : await wipeRisk(broker, legacy, ctx);
  if (risk) return risk;
  const applied = await writeBroker(sized, software, running, ctx);

  const held = software.held && `Broker ${name} ${software.held}`;
  if (held && isUpdating(version)) return { ...warning(`The update cannot reach broker ${name}`), held };
  if (kept.length > 0) {
    const message = `Broker ${name} keeps its ${kept.join(' and ')}, as it cannot shrink. Raise its template to match`;
    return { ...warning(message), held };
  }
  return holds(applied, 'Ready')
    ? { ...ready(`Broker ${name} is ready`), held }
    : { ...pending(`Waiting for broker ${name} to be ready`), held };
}

function refuse(problems: readonly Problem[]): void {
  if (!problems[0]) return;
  const message = problems.map(({ field, message }) => `${field}: ${message}`).join('; ');
  throw new ReconcileError({ reason: 'InvalidTemplate', message, field: problems[0].field, permanent: true });
}

/** Returns the broker as it is afterwards, or `undefined` if it is new. */
async function writeBroker(
  broker: Broker,
  software: Software,
  running: Running | undefined,
  ctx: PlaneContext,
): Promise<Running | undefined> {
  const manifest = rabbitMqOf(broker, software);
  const writtenBefore = running?.metadata.managedFields?.some(({ manager }) => manager?.startsWith('evenkeel-'));
  if (!writtenBefore) await disownLegacyObjects(broker, ctx);
  if (running) return applyAndObserve(ctx, RabbitMq, manifest, running);

  // A broker that has appeared since the list, as in a restore, must not get what was planned for a new one.
  if ((await ctx.apply(RabbitMq, manifest, { createOnly: true })) === 'created' && software.assumed) {
    const message = `Broker ${broker.name} is taken to be RabbitMQ ${software.targetVersion}. ${software.assumed}`;
    ctx.event({ type: 'Warning', reason: 'VersionAssumed', message });
  }
  return undefined;
}

async function ensureCertificate(broker: Broker, inventory: Inventory, ctx: PlaneContext): Promise<StepResult> {
  const secretName = secretNameOf(broker.name);
  const secret = await inventory.serviceSecret(secretName);
  const certificate = certificateOf(broker, ctx.settings.OPENSTACK_CLUSTER_DOMAIN, secret);
  const issuer = certificate.spec.issuerRef.name;
  const issuers = await inventory.issuers();
  if (!issuers.has(issuer)) return faulty(`Broker ${broker.name}: Issuer ${issuer} does not exist`, 10);
  await applyChild(ctx, Certificate, certificate, ({ metadata }) => SERVICE_CERT in (metadata.labels ?? {}));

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
