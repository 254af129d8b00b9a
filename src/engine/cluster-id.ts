import { setTimeout } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { KubeClient } from '../kube/client.ts';
import { backoffMs } from '../toolkit/backoff.ts';
import { Namespace } from '../model/resource/builtin.ts';
import { hasStatus, messageOf, SetupError } from '../model/resource/errors.ts';

const REPORT_EVERY = 10;

/** The UID of `kube-system`, which lasts as long as the cluster does. Waits for the API server. */
export async function clusterIdOf(kube: KubeClient, log: Logger, signal: AbortSignal): Promise<string | undefined> {
  for (let failures = 1; ; failures++) {
    try {
      return (await kube.get(Namespace, { name: 'kube-system' }))?.metadata.uid;
    } catch (error) {
      if (error instanceof SetupError) throw error;
      if (hasStatus(error, 401)) {
        throw new SetupError('The API server refused the credentials (401). Check the user in the kubeconfig.');
      }
      if (hasStatus(error, 403)) {
        log.warn('Cannot check that the queue belongs to this cluster. Allow "get" on the namespace kube-system');
        return undefined;
      }
      if (failures % REPORT_EVERY === 1) log.error(`${messageOf(error)}. Retrying`);
      await setTimeout(backoffMs(failures, 100, 3000), undefined, { signal });
    }
  }
}
