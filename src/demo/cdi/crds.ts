import { operandKinds } from '../../controllers/cdi/kinds.ts';
import { standInCrd } from '../stand-in-crd.ts';

export const operandCrds = operandKinds.map((kind) => standInCrd(kind));
