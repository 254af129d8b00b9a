import { randomUUID } from 'node:crypto';
import { ConfigMap, PodTemplate } from 'evenkeel';
import type { TestCluster } from 'evenkeel/testing';

/**
 * Waits until the garbage collector knows of every ConfigMap and PodTemplate so far. A delete orphans only the children
 * that it knows of, and the others are collected later. It learns of each kind in order, so this waits for it to collect
 * one more of each.
 */
export async function collectorCaughtUp(cluster: TestCluster) {
  const uid = randomUUID();
  const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'absent', uid }];
  const metadata = { name: uid, namespace: 'default', ownerReferences };
  await cluster.create(ConfigMap, { metadata });
  await cluster.create(PodTemplate, { metadata, template: { spec: { containers: [{ name: 'a', image: 'a' }] } } });
  await Promise.all([cluster.gone(ConfigMap, metadata), cluster.gone(PodTemplate, metadata)]);
}
