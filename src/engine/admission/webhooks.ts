import { type Controller, defineController } from '../../model/controller/controller.ts';
import { hasOwnBody } from '../../model/controller/admission.ts';
import { isResource } from '../../model/resource/resource.ts';
import { versionedResources } from './conversion/resources.ts';

export type Stage = 'mutate' | 'validate';
export type Operation = 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';

/** One stage of admission for one controller. */
export interface Webhook {
  controller: Controller;
  stage: Stage;
  /** On the object itself. */
  operations: Operation[];
  subresources: readonly string[];
  /** One for each version of the kind. The first is the one that is registered, for all of them. */
  paths: string[];
  /** Whether a request that it allows has passed all of this controller's hooks, and should give a hint. */
  hints: boolean;
}

/** The webhooks that these definitions need. A resource of our own always has one, for its schema's refinements. */
export function webhooksOf(controllers: readonly Controller[]): Webhook[] {
  const wanted = [...controllers, ...guardsOf(controllers)].flatMap((controller) =>
    (['mutate', 'validate'] as const)
      .map((stage) => ({
        controller,
        stage,
        operations: operationsOf(controller, stage),
        subresources: subresourcesOf(controller, stage),
      }))
      .filter(({ operations, subresources }) => operations.length + subresources.length > 0),
  );
  return wanted.map(({ controller, stage, operations, subresources }) => {
    const { id, group, versions, kind } = controller.resource;
    const shared = wanted.filter((other) => other.stage === stage && other.controller.resource.id === id).length > 1;
    const suffix = shared && controller.name !== kind.toLowerCase() ? `/${controller.name}` : '';
    return {
      controller,
      stage,
      operations,
      subresources,
      paths: versions.map(
        (version) => `/${stage}-${group.replaceAll('.', '-')}-${version}-${kind.toLowerCase()}${suffix}`,
      ),
      hints: stage === 'validate' || operationsOf(controller, 'validate').every((one) => one === 'DELETE'),
    };
  });
}

/** One object that cannot be converted fails every list, so a resource with versions is reviewed even if it is only owned. */
function guardsOf(controllers: readonly Controller[]): Controller[] {
  return versionedResources(controllers)
    .filter(({ id }) => !controllers.some(({ resource }) => resource.id === id))
    .map((resource) => defineController({ resource, name: `${resource.plural}-versions`, validate: () => undefined }));
}

function operationsOf(controller: Controller, stage: Stage): Operation[] {
  const { resource, admission, validateDelete } = controller;
  const chosen = controller[stage] ? admission.operations : [];
  if (stage === 'mutate') return [...chosen];
  return [
    ...(isResource(resource) ? (['CREATE', 'UPDATE'] as const) : chosen),
    ...(validateDelete ? (['DELETE'] as const) : []),
  ];
}

/** A request with a body of its own holds no object for `mutate` to edit. */
function subresourcesOf(controller: Controller, stage: Stage): string[] {
  if (!controller[stage]) return [];
  return controller.admission.subresources.filter((name) => stage === 'validate' || !hasOwnBody(name));
}
