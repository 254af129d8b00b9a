import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findCondition, toYaml } from 'evenkeel';
import { APIService, UPLOAD_GROUP } from '../kinds.ts';
import { CDI } from '../resource.ts';
import type { Demo, DemoContext } from '../../../testing/demo/demo.ts';
import { startApiServer } from './api-server.ts';
import { operandCrds } from './crds.ts';

export const sample = {
  apiVersion: CDI.apiVersion,
  kind: CDI.kind,
  metadata: { name: 'cdi' },
  spec: {
    infra: { nodeSelector: { 'kubernetes.io/os': 'linux' } },
    config: { featureGates: ['HonorWaitForFirstConsumer'] },
  },
};

export default async function prepareDemo({ directory, cleanup }: DemoContext): Promise<Demo> {
  await writeFile(join(directory, 'crds.yaml'), await toYaml(operandCrds));
  return {
    standIns: [await startApiServer(cleanup)],
    simulated: ["CDI's CRDs and API server"],
    settings: { CDI_CRD_SOURCE: directory },
    samples: [sample],
    async isReady(cluster) {
      const cdi = await cluster.get(CDI, sample);
      const uploads = await cluster.get(APIService, { name: `v1beta1.${UPLOAD_GROUP}` });
      return cdi?.status?.phase === 'Deployed' && findCondition(uploads, 'Available')?.status === 'True';
    },
    hints: [
      { purpose: 'See the CDI install', kubectl: 'get cdi,deployments --namespace cdi' },
      { purpose: 'Delete a part of it, which comes back', kubectl: 'delete service cdi-uploadproxy --namespace cdi' },
    ],
  };
}
