import type { Context, Kind } from 'evenkeel';
import type { DSCInitialization } from './resource.ts';
import type { Settings } from './settings.ts';

export type DsciContext = Context<typeof DSCInitialization, Kind, Kind, Kind, Settings>;
