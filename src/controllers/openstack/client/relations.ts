import { type ContextOf, Pod, Role, RoleBinding, ServiceAccount } from 'evenkeel';
import { settings } from '../settings.ts';
import { inputKinds } from './inputs.ts';
import { RUN_AS_ANY_USER } from './manifests.ts';
import { OpenStackClient } from './resource.ts';

export const relations = {
  resource: OpenStackClient,
  owns: [ServiceAccount, Role, RoleBinding, Pod],
  reads: inputKinds,
  // Kubernetes lets the worker grant this right to the pod only if the worker has it too.
  permissions: [RUN_AS_ANY_USER],
  settings,
};

export type ClientContext = ContextOf<typeof relations>;
