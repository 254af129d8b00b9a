import { holds } from '../conditions.ts';
import { OpenStackControlPlane } from '../control-plane/resource.ts';
import type { Demo } from '../../../testing/demo/demo.ts';
import { certificateStandIn, issuerStandIn } from './cert-manager.ts';
import { keystoneStandIn, rabbitMqStandIn } from './operators.ts';
import { controlPlaneSample, keystoneSample, releaseSettings } from './samples.ts';

export const standIns = [issuerStandIn, certificateStandIn, rabbitMqStandIn, keystoneStandIn];

export default function openStackDemo(): Demo {
  const { name } = controlPlaneSample.metadata;
  return {
    standIns,
    simulated: ['cert-manager', 'the RabbitMQ operator', 'Keystone'],
    settings: releaseSettings('1.0.0', '4.2'),
    samples: [keystoneSample, controlPlaneSample],
    isReady: async (cluster) =>
      holds(await cluster.get(OpenStackControlPlane, { name, namespace: 'default' }), 'Ready'),
    hints: [
      { purpose: 'See a control plane and its brokers', kubectl: 'get oscp,rabbitmqs,osclient' },
      {
        purpose: 'Add a broker, with its certificate',
        kubectl: `patch oscp ${name} --type merge -p '{"spec":{"rabbitmq":{"templates":{"rabbitmq-cell2":{}}}}}'`,
      },
    ],
  };
}
