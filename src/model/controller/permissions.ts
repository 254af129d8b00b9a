export interface PolicyRule {
  apiGroups?: readonly string[];
  resources?: readonly string[];
  resourceNames?: readonly string[];
  nonResourceURLs?: readonly string[];
  verbs: readonly string[];
}

/** A rule for `permissions`, or for a Role. The core group is `''`. */
export function allow(
  group: string,
  resources: string[],
  verbs: string[],
): Record<'apiGroups' | 'resources' | 'verbs', string[]> {
  return { apiGroups: [group], resources, verbs };
}
