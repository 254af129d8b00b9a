// The step that runs the OpenStackClient.
import { findCondition, type Manifest } from 'evenkeel';
import { type Client, CLIENT_READY, clientTemplate, OpenStackClient } from '../client/resource.ts';
import { holds, isObserved, stateOf } from '../conditions.ts';
import { pending, ready, type StepResult } from '../step-results.ts';
import type { Version } from '../version/resource.ts';
import { BUNDLE_NAME } from './bundle.ts';
import { applyAndObserve } from './children.ts';
import type { PlaneContext } from './relations.ts';
import { imageOf, recordImage } from './release.ts';
import { nodeSelectorFor, type Plane } from './resource.ts';

const NAME = 'openstackclient';

export async function ensureClient(plane: Plane, version: Version | undefined, ctx: PlaneContext): Promise<StepResult> {
  const image = imageOf(version, 'openstackClientImage');
  const existing = await ctx.get(OpenStackClient, NAME);
  const client = await applyAndObserve(ctx, OpenStackClient, clientOf(plane, image), existing);
  if (!holds(client, CLIENT_READY)) return notReadyResultOf(client);
  recordImage(ctx, 'openstackClientImage', image);
  return ready('The client is ready');
}

export async function removeClient(ctx: PlaneContext): Promise<StepResult> {
  if ((await ctx.delete(OpenStackClient, NAME)) === 'deleted') {
    ctx.event({ reason: 'ClientDeleted', message: `Deleted OpenStackClient ${NAME}, as Keystone is not enabled` });
  }
  recordImage(ctx, 'openstackClientImage', undefined);
  return ready('No client is asked for');
}

function clientOf({ spec }: Plane, containerImage: string): Manifest<Pick<Client, 'spec'>> {
  const template = spec.openstackclient?.template ?? clientTemplate.parse({});
  const usesTls = spec.tls.ingress.enabled || spec.tls.podLevel.enabled;
  return {
    metadata: { name: NAME },
    spec: {
      ...template,
      nodeSelector: nodeSelectorFor(template, spec),
      containerImage,
      ...(usesTls && { caBundleSecretName: BUNDLE_NAME }),
    },
  };
}

/** Copies the client's own explanation of why it is not ready, unless that is about an earlier generation. */
function notReadyResultOf(client: Client | undefined): StepResult {
  const summary = client && isObserved(client) ? findCondition(client, 'Ready') : undefined;
  if (!summary || summary.status === 'True') return pending('Waiting for the client to take up its spec');
  return { ...stateOf(summary), message: `${OpenStackClient.kind}: ${summary.message}` };
}
