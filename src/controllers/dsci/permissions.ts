import type { PolicyRule } from 'evenkeel';
import { ANY_UID_ROLE } from './baseline.ts';
import { Group } from './kinds.ts';
import { ADMIN_GROUP } from './platform.ts';

const READ = ['get', 'list', 'watch'];
// `edit` is no verb of Kubernetes, but the dedicated admins' role grants it, so it must be held too.
const MANAGE = [...READ, 'create', 'update', 'patch', 'delete', 'edit'];

/**
 * The API server lets an account grant only what it holds. Those rights are listed, since `escalate` would let
 * whoever can name a manifest URI grant anything at all.
 */
export const permissions: PolicyRule[] = [
  { apiGroups: [''], resources: ['namespaces'], verbs: ['create'] },
  { apiGroups: [Group.group], resources: [Group.plural], resourceNames: [ADMIN_GROUP], verbs: ['create', 'patch'] },
  {
    apiGroups: ['rbac.authorization.k8s.io'],
    resources: ['clusterroles'],
    resourceNames: [ANY_UID_ROLE, 'view'],
    verbs: ['bind'],
  },

  // Granted to the dedicated admins.
  { apiGroups: [''], resources: ['configmaps', 'secrets'], verbs: MANAGE },
  { apiGroups: ['image.openshift.io'], resources: ['imagestreams'], verbs: MANAGE },
  { apiGroups: ['build.openshift.io'], resources: ['builds', 'buildconfigs'], verbs: MANAGE },

  // Granted to Prometheus.
  { apiGroups: [''], resources: ['endpoints', 'pods', 'services', 'namespaces'], verbs: READ },
  { apiGroups: ['authentication.k8s.io'], resources: ['tokenreviews'], verbs: ['create'] },
  { apiGroups: ['authorization.k8s.io'], resources: ['subjectaccessreviews'], verbs: ['create'] },
  { apiGroups: ['route.openshift.io'], resources: ['routers/metrics', 'routers/federate'], verbs: ['get'] },
  { apiGroups: ['image.openshift.io'], resources: ['registry/metrics'], verbs: ['get'] },
];
