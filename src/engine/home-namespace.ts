import { existsSync, readFileSync } from 'node:fs';
import type { Environment } from '../model/controller/settings.ts';

const POD_NAMESPACE_FILE = '/var/run/secrets/kubernetes.io/serviceaccount/namespace';

/** Where an install keeps its own objects. */
export function homeNamespace(env: Environment, kubeconfig: string | undefined): string {
  if (env.EVENKEEL_NAMESPACE) return env.EVENKEEL_NAMESPACE;
  return !kubeconfig && existsSync(POD_NAMESPACE_FILE) ? readFileSync(POD_NAMESPACE_FILE, 'utf8').trim() : 'default';
}
