import { ConfigMap, Deployment, type ObjectName, Secret } from 'evenkeel';
import { z } from 'zod';
import { invalidSpec } from '../blocked.ts';
import { customize } from '../customize/customize.ts';
import type { OwnedKind } from '../relations.ts';
import { cdiSpec } from '../resource.ts';
import type { Settings } from '../settings.ts';
import { chains, type Rotations, rotationsOf } from './chains.ts';
import type { Desired } from './object.ts';
import { registrations } from './registrations.ts';
import { clusterRoles, namespaceRoles, serviceAccounts } from './roles.ts';
import { DEPLOYMENTS, deployments, services, type WorkloadInputs } from './workloads.ts';

/** What every cluster gets, in the order in which it is applied. */
export interface Plan {
  access: Desired[];
  rotations: Rotations;
  services: Desired[];
  deployments: Desired[];
  registrations: Desired[];
}

/** Works out every desired object. It throws `InvalidSpec` here, before anything is changed. */
export function planOf(inputs: WorkloadInputs): Plan {
  const { cdi, settings } = inputs;
  const [issue] = cdiSpec.safeParse(cdi.spec).error?.issues ?? [];
  if (issue) throw invalidSpec(`spec.${z.core.toDotPath(issue.path)}`, issue.message);
  const customized = customize(cdi.spec.customizeComponents);
  return {
    access: access(settings),
    rotations: rotationsOf(cdi.spec),
    services: services(settings.CDI_NAMESPACE).map(customized),
    deployments: deployments(inputs).map(customized),
    registrations: registrations(settings.CDI_NAMESPACE).map(customized),
  };
}

/** The kind and name of every object of an install. */
export function inventory(settings: Settings): { kind: OwnedKind; name: ObjectName }[] {
  const namespace = settings.CDI_NAMESPACE;
  const objects = [...access(settings), ...services(namespace), ...registrations(namespace)];
  return [
    ...objects.map(({ kind, manifest }) => ({ kind, name: manifest.metadata })),
    ...DEPLOYMENTS.map((name) => ({ kind: Deployment, name: { name, namespace } })),
    ...chains(namespace).flatMap(({ signer, bundle, target }) => [
      { kind: Secret, name: signer },
      { kind: ConfigMap, name: bundle },
      ...(target ? [{ kind: Secret, name: target.secret }] : []),
    ]),
  ];
}

function access({ CDI_NAMESPACE: namespace, DEPLOY_CLUSTER_RESOURCES }: Settings): Desired[] {
  return [
    ...serviceAccounts(namespace),
    ...(DEPLOY_CLUSTER_RESOURCES ? clusterRoles(namespace) : []),
    ...namespaceRoles(namespace),
  ];
}
