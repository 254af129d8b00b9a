import type { ContextOf } from 'evenkeel';
import { OpenStackControlPlane } from '../control-plane/resource.ts';
import { settings } from '../settings.ts';
import { OpenStackVersion } from './resource.ts';

export const relations = { resource: OpenStackVersion, reads: [OpenStackControlPlane], settings };

export type VersionContext = ContextOf<typeof relations>;
