import { allow, type PolicyRule } from 'evenkeel';
import { ANY_UID_ROLE } from './baseline.ts';
import { Group } from './kinds.ts';
import { ADMIN_GROUP } from './platform.ts';

const READ = ['get', 'list', 'watch'];
// `edit` is not a Kubernetes verb. The dedicated admins' role grants it all the same, so the worker must have it too.
const MANAGE = [...READ, 'create', 'update', 'patch', 'delete', 'edit'];

/**
 * The API server lets an account grant only what it holds. Those rights are listed, since `escalate` would let
 * whoever can name a manifest URI grant anything at all.
 */
export const permissions: PolicyRule[] = [
  allow('', ['namespaces'], ['create']),
  { apiGroups: [Group.group], resources: [Group.plural], resourceNames: [ADMIN_GROUP], verbs: ['create', 'patch'] },
  {
    apiGroups: ['rbac.authorization.k8s.io'],
    resources: ['clusterroles'],
    resourceNames: [ANY_UID_ROLE, 'view'],
    verbs: ['bind'],
  },

  // Granted to the dedicated admins.
  allow('', ['configmaps', 'secrets'], MANAGE),
  allow('image.openshift.io', ['imagestreams'], MANAGE),
  allow('build.openshift.io', ['builds', 'buildconfigs'], MANAGE),

  // Granted to Prometheus.
  allow('', ['endpoints', 'pods', 'services', 'namespaces'], READ),
  allow('authentication.k8s.io', ['tokenreviews'], ['create']),
  allow('authorization.k8s.io', ['subjectaccessreviews'], ['create']),
  allow('route.openshift.io', ['routers/metrics', 'routers/federate'], ['get']),
  allow('image.openshift.io', ['registry/metrics'], ['get']),
];
