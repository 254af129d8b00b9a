import type { Context, CustomResourceDefinition, Namespace, Secret } from 'evenkeel';
import type { Designate, Settings, Zone } from './resources.ts';

type Read = typeof Designate | typeof Secret | typeof Namespace | typeof CustomResourceDefinition;

export type ZoneContext = Context<typeof Zone, never, never, Read, Settings>;
