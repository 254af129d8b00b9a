import { Argument, Command } from 'commander';
import { CrdRegistration, type StoredCrd } from '../../engine/admission/conversion/crd-registration.ts';
import { retire } from '../../engine/admission/conversion/removal.ts';
import { versionedResources } from '../../engine/admission/conversion/resources.ts';
import { crdsOf, digestOfCrds } from '../../engine/manifests/crds.ts';
import { SERVICE } from '../../engine/option-rules.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { Controller } from '../../model/controller/controller.ts';
import { CustomResourceDefinition } from '../../model/resource/builtin.ts';
import type { Endpoint } from '../../model/resource/endpoint.ts';
import { hasStatus, messageOf, SetupError } from '../../model/resource/errors.ts';
import { controllersArgument, parserOf } from '../arguments.ts';
import { loadControllers } from '../load.ts';
import { crdHazards } from '../plan/crd-changes.ts';
import { refuseDropUnderOthers, userKeyOf } from '../shared-crds.ts';
import { withCluster } from '../with-cluster.ts';

type Gateways = Extract<Endpoint, { service: object }>;

const NAMED_OBJECTS = 5;
const MATCH_CHART = "Write the chart again from the image's code, or use the image that the chart was written for.";

const HELP = `
check    fails if these CRDs would harm a stored object
apply    makes that check, and then installs or upgrades them
release  makes each CRD with several versions serve only the stored one, so that it needs no gateway`;

export function crdsCommand(): Command {
  return new Command('crds')
    .description("change these controllers' CRDs in the cluster; a chart's Jobs run it")
    .addArgument(new Argument('<action>').choices(['check', 'apply', 'release']))
    .addArgument(controllersArgument())
    .requiredOption('--webhook-service <namespace/name>', "the Service of the install's gateways", parserOf(SERVICE))
    .option('--digest <hex>', 'fail unless the CRDs are those of the chart that gives this digest')
    .addHelpText('after', HELP)
    .action(
      async (
        action: 'check' | 'apply' | 'release',
        names: string[],
        flags: { webhookService: string; digest?: string },
      ) => {
        const { controllers } = await loadControllers(names);
        if (flags.digest && flags.digest !== digestOfCrds(controllers)) {
          throw new SetupError(`The image's CRDs differ from the chart's. ${MATCH_CHART}`);
        }
        const [namespace, name] = flags.webhookService.split('/') as [string, string];
        await withCluster((kube) =>
          ({ check, apply, release })[action](kube, controllers, { service: { namespace, name } }),
        );
      },
    );
}

async function check(kube: KubeClient, controllers: Controller[]): Promise<void> {
  const { hazards, limits } = await crdHazards({ controllers, kube, strict: true, onlyChanged: true }).catch(
    (error: unknown) => {
      if (!hasStatus(error, 403)) throw error;
      throw new SetupError(
        `${messageOf(error)}. A chart's Job has rights only to the kinds that the chart knows. ${MATCH_CHART}`,
      );
    },
  );
  for (const limit of limits) console.error(`evenkeel: ${limit}`);
  if (hazards.length > 0) {
    const lines = hazards.map(({ crd, problem, objects }) => {
      const more = objects.length > NAMED_OBJECTS ? [`${objects.length - NAMED_OBJECTS} more`] : [];
      const named = [...objects.slice(0, NAMED_OBJECTS), ...more].join(', ');
      return `  ${crd}: ${problem}${named && ` (${named})`}\n`;
    });
    throw new SetupError(
      `No CRD was changed, as stored objects would be harmed:\n${lines.join('')}Mend them first. To keep the installed CRDs under Helm, set crds.install=false.`,
    );
  }
}

async function apply(kube: KubeClient, controllers: Controller[], endpoint: Gateways): Promise<void> {
  await check(kube, controllers);
  const ownKey = userKeyOf(endpoint.service);
  const changes = await Promise.all(
    crdsOf(controllers, endpoint).map(async (crd) => {
      const installed = (await kube.get(CustomResourceDefinition, crd.metadata)) as StoredCrd | undefined;
      if (installed) refuseDropUnderOthers(installed, crd, ownKey);
      return { crd, installed };
    }),
  );
  for (const { crd, installed } of changes) {
    const { spec } = crd;
    const metadata = { ...crd.metadata, annotations: { ...crd.metadata.annotations, [ownKey]: 'true' } };
    if (installed) {
      // An apply would leave in place what another manager once set. This patch removes that, and keeps the gateways' CA.
      const names = { shortNames: null, categories: null, ...spec.names };
      const { service, caBundle } = installed.spec.conversion?.webhook?.clientConfig ?? {};
      // Another install that has registered its CA goes on converting.
      const isAnothers =
        caBundle && (service?.namespace !== endpoint.service.namespace || service.name !== endpoint.service.name);
      const conversion = spec.conversion
        ? isAnothers
          ? undefined
          : spec.conversion
        : { strategy: 'None', webhook: null };
      await kube.patch(CustomResourceDefinition, metadata, { metadata, spec: { ...spec, names, conversion } });
    } else await kube.apply(CustomResourceDefinition, { ...crd, metadata } as never);
    console.log(`${metadata.name} is up to date.`);
  }
}

async function release(kube: KubeClient, controllers: Controller[], endpoint: Endpoint): Promise<void> {
  for (const resource of versionedResources(controllers)) {
    const refusal = await retire(new CrdRegistration(kube, resource, endpoint), (message) => console.log(message));
    if (!refusal) continue;
    throw new SetupError(
      `${refusal} Let the migration finish, and try again. An install that is limited to namespaces leaves it to you to trim the CRD's status.storedVersions.`,
    );
  }
}
