// The property: we refuse a schema with a path, or the API server accepts its CRD and, with the webhook, agrees with zod.
import { ApiError, defineController, defineResource, parseJson, toJson } from 'evenkeel';
import type { TestCluster } from 'evenkeel/testing';
import * as fc from 'fast-check';
import { expect } from 'vitest';
import { z } from 'zod';
import { crdOf } from '../../src/model/resource/crd.ts';
import { canonicalJson } from '../../src/model/resource/json.ts';
import { fitted } from '../../src/model/resource/validate.ts';
import { type Generated, generatedSchemas, UNKNOWN_FIELD } from './generated-schemas.ts';

/** A CRD takes far longer to install than a value to check, so each holds many schemas. */
const SCHEMAS_IN_A_CRD = 25;
const CANDIDATES = 80;
const [ACCEPTED_VALUES, REFUSED_VALUES] = [4, 2];

const resourceOf = (kind: string, group: Generated[]) =>
  defineResource({
    apiVersion: 'generated.example.com/v1',
    kind,
    spec: z.object(
      Object.fromEntries(group.map(({ schema }, at) => [`s${at}`, z.object({ value: schema }).optional()])),
    ),
  });

function isExpressible(generated: Generated): boolean {
  try {
    return Boolean(crdOf(resourceOf('Alone', [generated])));
  } catch (error) {
    expect(String(error), generated.code).toMatch(
      /^SetupError: Alone: spec\.s0\.value.* cannot be expressed in a CRD: /,
    );
    return false;
  }
}

/** Gives how much was checked, and a line for each disagreement. */
export async function checkAgreement(cluster: TestCluster, seed: number, count: number) {
  const all = await fc.sample(generatedSchemas, { seed, numRuns: count, unbiased: true });
  const expressible = all.filter(isExpressible);
  const groups = Object.values(
    Object.groupBy(expressible, (_, at) => Math.floor(at / SCHEMAS_IN_A_CRD)),
  ) as Generated[][];
  const resources = groups.map((group, at) => resourceOf(`Seed${seed}Part${at}`, group));
  await cluster.controlPlane.installCrds(resources.map(crdOf));
  const engine = await cluster.run({
    controllers: resources.map((resource) => defineController({ resource, validate() {} })),
    webhooks: { name: `seed-${seed}` },
  });

  const result = { refusedSchemas: count - expressible.length, accepted: 0, refused: 0, disagreements: [] as string[] };
  const kube = cluster.kube.with({ dryRun: true });
  const checkGroup = async (resource: (typeof resources)[number], group: Generated[]) => {
    const seenBy = (object) => {
      const { object: fit, error } = fitted(resource, object);
      return error ? undefined : canonicalJson(withoutUnknownField((fit as any).spec));
    };
    for (const [at, { code, values }] of group.entries()) {
      const texts = (await fc.sample(values, { seed: seed + at, numRuns: CANDIDATES })).map((value) =>
        toJson({ value }),
      );
      const objects = [...new Set(texts)].map((text) => ({
        metadata: { name: 'a', namespace: 'default' },
        spec: { [`s${at}`]: parseJson(text) },
      }));
      const { good = [], bad = [] } = Object.groupBy(objects, (object) => (seenBy(object) ? 'good' : 'bad'));
      for (const object of [...good.slice(0, ACCEPTED_VALUES), ...bad.slice(0, REFUSED_VALUES)]) {
        const sent = toJson(object.spec);
        const stored: any = await kube.create(resource, object).catch((error) => {
          if (error instanceof ApiError && error.status === 422) return error;
          throw new Error(`${code} with ${sent}`, { cause: error });
        });
        const wasStored = !(stored instanceof ApiError);
        result[wasStored ? 'accepted' : 'refused']++;
        // Before any webhook, the API server drops unknown fields, and takes a null that is not allowed for no value.
        const wasMended = () => new RegExp(`null|"${UNKNOWN_FIELD}"`).test(sent) && seenBy(stored) !== undefined;
        if (seenBy(object) ? wasStored && seenBy(stored) === seenBy(object) : !wasStored || wasMended()) continue;
        const outcome = wasStored ? `stored ${toJson(stored.spec)}` : `said ${stored.message}`;
        result.disagreements.push(`${code}: for ${sent}, zod gave ${seenBy(object)}, and the API server ${outcome}`);
      }
    }
  };
  await Promise.all(resources.map((resource, at) => checkGroup(resource, groups[at]!)));
  await engine.stop();
  return result;
}

function withoutUnknownField(value: unknown): unknown {
  return JSON.parse(toJson(value), (key, part) => (key === UNKNOWN_FIELD ? undefined : part));
}
