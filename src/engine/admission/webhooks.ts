import type { Controller } from '../../model/controller/controller.ts';
import { isResource } from '../../model/resource/resource.ts';

export type Stage = 'mutate' | 'validate';
export type Operation = 'CREATE' | 'UPDATE' | 'DELETE';

/** One stage of admission for one controller. */
export interface Webhook {
  controller: Controller;
  stage: Stage;
  operations: Operation[];
  /** One for each version of the kind. The first is the one that is registered, for all of them. */
  paths: string[];
  /** Whether a request that it allows has passed all of this controller's hooks, and should give a hint. */
  hints: boolean;
}

/** The webhooks that these definitions need. A resource of our own always has one, for its schema's refinements. */
export function webhooksOf(controllers: readonly Controller[]): Webhook[] {
  const wanted = controllers.flatMap((controller) =>
    (['mutate', 'validate'] as const)
      .map((stage) => ({ controller, stage, operations: operationsOf(controller, stage) }))
      .filter(({ operations }) => operations.length > 0),
  );
  return wanted.map(({ controller, stage, operations }) => {
    const { id, group, versions, kind } = controller.resource;
    const shared = wanted.filter((other) => other.stage === stage && other.controller.resource.id === id).length > 1;
    const suffix = shared && controller.name !== kind.toLowerCase() ? `/${controller.name}` : '';
    return {
      controller,
      stage,
      operations,
      paths: versions.map(
        (version) => `/${stage}-${group.replaceAll('.', '-')}-${version}-${kind.toLowerCase()}${suffix}`,
      ),
      hints: stage === 'validate' || !operationsOf(controller, 'validate').includes('CREATE'),
    };
  });
}

function operationsOf({ resource, mutate, validate, validateDelete }: Controller, stage: Stage): Operation[] {
  const writes = stage === 'mutate' ? mutate : (validate ?? isResource(resource));
  return [
    ...(writes ? (['CREATE', 'UPDATE'] as const) : []),
    ...(stage === 'validate' && validateDelete ? (['DELETE'] as const) : []),
  ];
}
