// A module for the commands. RELEASE is 1 (v1), 2 (v2 added), 3 (stored in v2) or 4 (v1 dropped).
import { releases } from './fixtures.ts';

const { V2, both, first, later } = releases(process.env.GROUP!);

export default [first, later(both()), later(both({ storage: 'v2' })), later(V2)][Number(process.env.RELEASE) - 1]!;
