// Many more schemas than `npm test` tries. SEEDS is a list, such as 7,8.
import { startCluster } from 'evenkeel/testing';
import { expect, onTestFinished, test } from 'vitest';
import { checkAgreement } from '../resource/agreement.ts';

test.for((process.env.SEEDS ?? '2,3').split(',').map(Number))('CRDs agree with zod, for seed %i', async (seed) => {
  const cluster = await startCluster({ controllers: [], controllerManager: false });
  onTestFinished(() => cluster.stop());
  const { disagreements, ...counts } = await checkAgreement(cluster, seed, 600);
  console.log(seed, counts);
  expect(disagreements).toEqual([]);
});
