export type { RunRecord } from '../queue/records.ts';
export type { SimulatedKubelet } from './sandbox/kubelet.ts';
export { type ClusterOptions, startCluster, type TestCluster } from './cluster.ts';
export type { EngineProcess } from './process.ts';
export { assertRoundTrips, type RoundTripOptions } from './round-trips.ts';
