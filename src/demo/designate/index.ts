import { DEFAULT_ANNOTATION, Designate, Zone } from '../../controllers/designate/resources.ts';
import { type Simulator, startSimulator } from './simulator.ts';

const EMAIL = 'hostmaster@example.com';

/** The settings under which the controllers may reach the simulator. */
export const simulatorSettings = { DESIGNATE_HOSTS: '127.0.0.1' };
export const SIMULATED_CLOUD = 'password';

/** A simulator whose cloud `SIMULATED_CLOUD` has a few zones to mirror. */
export async function startDemoCloud(): Promise<Simulator> {
  const simulator = await startSimulator();
  for (const zone of [
    { name: 'example.com.', ttl: 3600, description: 'The public site' },
    { name: 'staging.example.com.', ttl: 300 },
    { name: '2.0.192.in-addr.arpa.', ttl: 86_400, description: 'Reverse lookups' },
  ]) {
    simulator.zones.seed(simulator.projectId, { ...zone, email: EMAIL });
  }
  return simulator;
}

/** A Secret with these files, `clouds.yaml` among them, and a default Designate. Alone they only read the cloud. */
export function cloudSamples(files: Record<string, string>, cloudname: string, namespace = 'default'): object[] {
  return [
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'openstack', namespace }, stringData: files },
    {
      apiVersion: Designate.apiVersion,
      kind: Designate.kind,
      metadata: { name: 'openstack', namespace, annotations: { [DEFAULT_ANNOTATION]: 'true' } },
      spec: { credentials: 'openstack', cloudname },
    },
  ];
}

/** A declared Zone. It creates a zone, so it is for the simulator and not for somebody's real cloud. */
export function zoneSample(namespace = 'default'): object {
  return {
    apiVersion: Zone.apiVersion,
    kind: Zone.kind,
    metadata: { name: 'shop', namespace },
    spec: { domain: 'shop.example.', email: EMAIL, ttl: 600, description: 'Declared in Kubernetes' },
  };
}
