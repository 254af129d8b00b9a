// One controller whose handlers each test supplies for its own namespace, so that tests can share an engine.
import {
  allow,
  ClusterRole,
  ConfigMap,
  type Context,
  defineController,
  defineResource,
  Namespace,
  PersistentVolumeClaim,
  Secret,
  Service,
} from 'evenkeel';
import { z } from 'zod';

export const Script = defineResource({
  apiVersion: 'test.example.com/v1',
  kind: 'Script',
  spec: z.object({ value: z.string().default(''), names: z.array(z.string()).default([]) }),
  status: z.object({ note: z.string(), count: z.int() }),
});

type Handler = (object: any, ctx: Context<any, any, any, any>) => any;
const scripts = new Map<string, { reconcile: Handler; finalize?: Handler }>();

export default defineController({
  resource: Script,
  owns: [ConfigMap, Secret, ClusterRole, PersistentVolumeClaim],
  edits: [Service],
  peeks: [Namespace],
  permissions: [allow('', ['namespaces'], ['delete'])],
  replaces: ['old-operator'],
  reconcile: (object, ctx) => scripts.get(object.metadata.namespace!)?.reconcile(object, ctx as any),
  finalizeIf: ({ metadata }) => scripts.get(metadata.namespace!)?.finalize !== undefined,
  finalize: (object, ctx) => scripts.get(object.metadata.namespace!)!.finalize!(object, ctx as any),
});

export async function play(
  cluster,
  reconcile: Handler,
  {
    finalize = undefined as Handler | undefined,
    spec = {},
    before = async (_namespace: string): Promise<unknown> => undefined,
  } = {},
) {
  const namespace = await cluster.namespace();
  scripts.set(namespace, { reconcile, finalize });
  await before(namespace);
  const object = await cluster.create(Script, { metadata: { name: 'main', namespace }, spec });
  return { object, namespace, at: (name: string) => ({ name, namespace }) };
}
