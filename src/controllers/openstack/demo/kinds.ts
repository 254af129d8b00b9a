// Small CRDs for the neighbouring operators' kinds. They accept any spec, where the real ones check it.
import { defineResource, type Kind, type Resource } from 'evenkeel';
import { z } from 'zod';
import * as real from '../neighbours.ts';

export function standInFor<Name extends string, Body>({
  apiVersion,
  kind,
  plural,
  scope,
}: Kind<Name, Body>): Resource<Name, Body> {
  const description = `A stand-in for ${kind}, for the evenkeel sandbox.`;
  const resource: Resource = defineResource({ apiVersion, kind, plural, scope, description, spec: z.looseObject({}) });
  return resource as Resource<Name, Body>;
}

export const Certificate = standInFor(real.Certificate);
export const Issuer = standInFor(real.Issuer);
export const RabbitMq = standInFor(real.RabbitMq);
export const KeystoneAPI = standInFor(real.KeystoneAPI);
