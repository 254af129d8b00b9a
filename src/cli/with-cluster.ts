import { KubeClient } from '../kube/client.ts';
import { ApiError, SetupError } from '../model/resource/errors.ts';

/** For commands that ask the cluster and end. They do not wait for one that is away, or that refuses them. */
export async function withCluster<T>(work: (kube: KubeClient) => Promise<T>): Promise<T> {
  const kube = await KubeClient.connect(process.env.KUBECONFIG);
  try {
    return await work(kube);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    throw new SetupError(`${error.message}. Check KUBECONFIG, and the rights of its user.`, { cause: error });
  } finally {
    await kube.close();
  }
}
