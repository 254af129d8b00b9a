import { type KubeObject, oldestFirst, type Reader } from 'evenkeel';
import { DSCInitialization } from './resource.ts';

/** The name of the oldest DSCInitialization, which is the active one, even if it is invalid or being deleted. */
export async function activeInstance(cluster: Reader<typeof DSCInitialization>): Promise<string | undefined> {
  const invalid: KubeObject[] = [];
  const valid = await cluster.list(DSCInitialization, { onInvalid: (object) => invalid.push(object) });
  return oldestFirst([...valid, ...invalid])[0]?.metadata.name;
}
