import { type KubeObject, oldestFirst, type Reader } from 'evenkeel';
import { type Dsci, DSCInitialization } from './resource.ts';

/** The oldest DSCInitialization is the active one, even if it is invalid or being deleted. An invalid one has only a name. */
export async function activeInstance(
  cluster: Reader<typeof DSCInitialization>,
): Promise<{ name?: string; dsci?: Dsci }> {
  const invalid: KubeObject[] = [];
  const valid = await cluster.list(DSCInitialization, { onInvalid: (object) => invalid.push(object) });
  const name = oldestFirst([...valid, ...invalid])[0]?.metadata.name;
  return { name, dsci: valid.find(({ metadata }) => metadata.name === name) };
}
