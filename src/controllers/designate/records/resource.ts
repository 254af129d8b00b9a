import { ageColumn, defineResource, type ObjectOf, readyColumn, withRules } from 'evenkeel';
import { z } from 'zod';
import { GROUP, plainName, updates } from '../resources.ts';

export const RECORD_TYPES = ['A', 'AAAA', 'CAA', 'CNAME', 'MX', 'NS', 'PTR', 'SRV', 'SSHFP', 'TXT'] as const;
export const TYPE_PROBLEM = `must be one of ${RECORD_TYPES.join(', ')}`;

const place = z.object({ zoneId: z.string(), fqdn: z.string(), type: z.string(), recordSetId: z.string().optional() });

export const RecordSet = defineResource({
  apiVersion: `${GROUP}/v1`,
  kind: 'RecordSet',
  description: 'The DNS records of one name and type, which are kept so in Designate.',
  spec: z.object({
    zone: plainName.describe('A Zone in this namespace, declared or mirrored.'),
    name: z.string().min(1).max(255).describe('Such as www, www.example.com., *.dev, or @ for the zone itself.'),
    type: withRules(
      z
        .string()
        .max(16)
        .describe(`${RECORD_TYPES.join(', ')}, in any case.`),
      {
        rule: `self.upperAscii() in ${JSON.stringify(RECORD_TYPES)}`,
        message: TYPE_PROBLEM,
      },
    ),
    records: z.array(z.string().max(8192)).min(1).max(100).describe('The values. Text needs no quotes or splitting.'),
    ttl: z.int32().min(0).optional().describe("In seconds. Unset: the zone's."),
    adopt: z.boolean().optional().describe('Takes over a record set of this name and type that somebody else made.'),
    deletionPolicy: z
      .enum(['Delete', 'Retain'])
      .optional()
      .describe('Unset: the records are deleted, unless this resource goes with its namespace or its CRD.'),
  }),
  status: z.object({
    fqdn: z.string().describe('The whole name of the records.'),
    type: z.string(),
    zoneId: z.string(),
    recordSetId: z.string(),
    designate: z.string(),
    scope: z.string().describe('The project and endpoint that zoneId belongs to.'),
    previous: z.array(place).describe('Where the records are moving from, in the same scope.'),
    heir: z.string().describe('During a swap of names, the RecordSet that takes over the previous place.'),
    updates,
  }),
  columns: [
    { name: 'FQDN', jsonPath: '.status.fqdn' },
    { name: 'Type', jsonPath: '.spec.type' },
    { name: 'Records', jsonPath: '.spec.records', priority: 1 },
    readyColumn,
    ageColumn,
  ],
});

export type RecordSetObject = ObjectOf<typeof RecordSet>;
export type RecordSetStatus = NonNullable<RecordSetObject['status']>;
/** Where records are. With this in its status, a RecordSet can delete them after its Zone has gone. */
export type Place = z.output<typeof place>;
export type RecordType = (typeof RECORD_TYPES)[number];
