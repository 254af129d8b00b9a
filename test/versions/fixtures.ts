import { defineController, defineResource, withOlderVersions } from 'evenkeel';
import { z } from 'zod';

const ports = (extra: z.ZodRawShape) => z.array(z.object({ name: z.string(), port: z.int(), ...extra })).optional();

/** The releases of one resource. Each test has a group of its own, and so a CRD of its own. */
export function releases(group: string) {
  const common = { size: z.int().default(1), note: z.string().optional() };
  const V1 = defineResource({
    apiVersion: `${group}/v1`,
    kind: 'Box',
    spec: z.object({ ...common, address: z.string(), legacy: z.string().optional(), ports: ports({}) }),
    status: z.object({ host: z.string() }),
  });
  const V2 = defineResource({
    apiVersion: `${group}/v2`,
    kind: 'Box',
    spec: z.object({
      ...common,
      address: z.object({ host: z.string().min(1), port: z.int() }),
      zone: z.string().optional(),
      ports: ports({ protocol: z.string().optional() }),
    }),
    status: z.object({ host: z.string(), zone: z.string() }),
  });
  const both = ({ storage, ...flags }: { storage?: string; served?: boolean; deprecated?: string } = {}) =>
    withOlderVersions(V2, {
      older: [
        {
          resource: V1,
          toCurrent({ address, ...rest }) {
            const [, host, port] = /^(.*):(\d+)$/.exec(address) ?? [];
            if (host === undefined) throw new Error('the address is not HOST:PORT');
            return { ...rest, address: { host, port: Number(port) } };
          },
          fromCurrent: ({ address, ...rest }) => ({ ...rest, address: `${address.host}:${address.port}` }),
          ...flags,
        },
      ],
      storage,
    });
  const first = defineController({
    resource: V1,
    name: group.split('.')[0],
    mutate() {},
    reconcile: (box, ctx) => void (ctx.status.host = box.spec.address.split(':')[0]),
  });
  const later = (resource: typeof V2) =>
    defineController({
      resource,
      name: first.name,
      mutate(box) {
        if (box.spec?.address?.host === 'old')
          Object.assign(box.spec, { address: { host: 'new', port: 1 }, zone: 'moved' });
      },
      validate(box, ctx) {
        if (box.spec.address.port === 666) ctx.deny('spec.address.port', 'is taken');
      },
      reconcile: (box, ctx) => void Object.assign(ctx.status, { host: box.spec.address.host, zone: box.spec.zone }),
    });
  return { V1, V2, both, first, later };
}
