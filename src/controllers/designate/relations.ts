// What the two controllers work on. Their watches, their RBAC and the types of their contexts come from here.
import { allow, type ContextOf, CustomResourceDefinition, ignoreStatus, Namespace, Secret } from 'evenkeel';
import { Designate, settings, Zone } from './resources.ts';

export const designateRelations = {
  resource: Designate,
  owns: [ignoreStatus(Zone)],
  reads: [Secret],
  permissions: [allow(Zone.group, [`${Zone.plural}/status`], ['patch'])],
  settings,
};

export const zoneRelations = {
  resource: Zone,
  reads: [ignoreStatus(Designate), Secret],
  peeks: [Namespace, CustomResourceDefinition],
  settings,
};

export type PollContext = ContextOf<typeof designateRelations>;
export type ZoneContext = ContextOf<typeof zoneRelations>;
