import { defineController, Pod, Role, RoleBinding, ServiceAccount } from 'evenkeel';
import { conditionClock } from '../conditions.ts';
import { COMMUNITY_IMAGES, IMAGE_VARIABLES } from '../settings.ts';
import { reportFailure, runSteps } from '../steps.ts';
import { ready, type StepResult } from '../step-results.ts';
import { checkBundle, checkConfig, checkKeystone, type Inputs, podInputsOf, readInputs } from './inputs.ts';
import { accountOf, bindingOf, podOf, roleOf } from './manifests.ts';
import { planFor } from './pod-plan.ts';
import { type ClientContext, relations } from './relations.ts';
import { type Client, CLIENT_READY } from './resource.ts';

export const clientController = defineController({
  ...relations,
  conditions: conditionClock,
  report: reportFailure,

  mutate(client, ctx) {
    (client.spec ??= {}).containerImage ||=
      ctx.settings[IMAGE_VARIABLES.openstackClientImage] ?? COMMUNITY_IMAGES.openstackClientImage;
  },

  async reconcile(client, ctx) {
    const inputs = await readInputs(client, ctx);
    const exists = (): StepResult => ready('It exists');
    return runSteps(ctx, [
      { condition: 'ServiceAccountReady', run: () => ctx.apply(ServiceAccount, accountOf(client)).then(exists) },
      { condition: 'RoleReady', run: () => ctx.apply(Role, roleOf(client)).then(exists) },
      { condition: 'RoleBindingReady', run: () => ctx.apply(RoleBinding, bindingOf(client)).then(exists) },
      { condition: CLIENT_READY, run: () => checkKeystone(inputs) },
      { condition: CLIENT_READY, run: () => checkConfig(client, inputs) },
      { condition: 'TLSInputReady', appearsLate: true, run: () => checkBundle(client, inputs) },
      { condition: CLIENT_READY, run: () => ensurePod(client, inputs, ctx) },
    ]);
  },
});

async function ensurePod(client: Client, inputs: Inputs, ctx: ClientContext): Promise<StepResult> {
  const { name } = client.metadata;
  const { pod, hash } = podOf(client, podInputsOf(inputs));
  const existing = await ctx.create(Pod, pod);
  ctx.status.podName = name;
  ctx.status.hash = { ...ctx.status.hash, podSpec: hash };

  const { remove, result } = planFor(existing, hash, ctx.now().getTime());
  if (remove) await ctx.delete(Pod, existing, { gracePeriodSeconds: remove === 'by force' ? 0 : undefined });
  return result;
}
