import { operandKinds } from '../kinds.ts';
import { standInCrd } from '../../../testing/demo/stand-in-crd.ts';

export const operandCrds = operandKinds.map((kind) => standInCrd(kind));
