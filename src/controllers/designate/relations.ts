// What the three controllers work on. Their watches, their RBAC and the types of their contexts come from here.
import { allow, type ContextOf, CustomResourceDefinition, ignoreStatus, Namespace, Secret } from 'evenkeel';
import { RecordSet } from './records/resource.ts';
import { Designate, settings, Zone } from './resources.ts';

export const designateRelations = {
  resource: Designate,
  owns: [ignoreStatus(Zone)],
  reads: [Secret],
  peeks: [RecordSet],
  permissions: [allow(Zone.group, [`${Zone.plural}/status`], ['patch'])],
  settings,
};

export const zoneRelations = {
  resource: Zone,
  reads: [ignoreStatus(Designate), Secret],
  peeks: [Namespace, CustomResourceDefinition, RecordSet],
  settings,
};

export const recordSetRelations = {
  resource: RecordSet,
  reads: [ignoreStatus(Zone), ignoreStatus(Designate), Secret],
  peeks: [Namespace, CustomResourceDefinition],
  settings,
};

export type PollContext = ContextOf<typeof designateRelations>;
export type RecordSetContext = ContextOf<typeof recordSetRelations>;
export type ZoneContext = ContextOf<typeof zoneRelations>;
