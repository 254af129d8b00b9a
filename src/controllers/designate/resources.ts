import { ageColumn, defineResource, hostList, type ObjectOf, readyColumn, withRules } from 'evenkeel';
import { z } from 'zod';

export const GROUP = 'dns.openstack.org';

export const DEFAULT_ANNOTATION = `${GROUP}/is-default-designate`;
export const ACCEPT_SCOPE_ANNOTATION = `${GROUP}/accept-scope`;
export const DESIGNATE_ANNOTATION = `${GROUP}/designate`;
export const MIRRORED_LABEL = `${GROUP}/mirrored`;
/** Set on declared Zones, so that those with the same domain can find each other without listing all Zones. */
export const DOMAIN_LABEL = `${GROUP}/domain-hash`;
export const ZONE_FINALIZER = `zone.finalizers.${GROUP}`;

/** The name of an object, with no namespace before it. */
export const plainName = z
  .string()
  .max(253)
  .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/);

export const settings = z.object({
  DESIGNATE_HOSTS: hostList.describe('The only Keystone and Designate hosts to use. Empty: any public https host.'),
});

export type Settings = z.output<typeof settings>;

export const updates = z
  .object({
    generation: z.int(),
    count: z.int(),
    lastAt: z.string(),
    retryAt: z.string().optional().describe('Set while something else keeps undoing the updates.'),
  })
  .describe('The latest updates in Designate that came in quick succession, for one generation of the spec.');

export const Designate = defineResource({
  apiVersion: `${GROUP}/v1`,
  kind: 'Designate',
  description: 'An OpenStack project whose DNS zones are kept in step with the Zones of this namespace.',
  spec: z.object({
    credentials: plainName.describe('A Secret in this namespace, with key clouds.yaml.'),
    cloudname: z.string().min(1).describe('The entry of clouds.yaml to use.'),
  }),
  status: z.object({
    scope: z.string().describe('PROJECT_ID@DNS_ENDPOINT. A login that gives another one stops the sync.'),
    zoneCount: z.int().describe('How many zones Designate lists.'),
  }),
  columns: [
    { name: 'Cloud', jsonPath: '.spec.cloudname' },
    { name: 'Zones', jsonPath: '.status.zoneCount', type: 'integer' },
    readyColumn,
    ageColumn,
  ],
});

const SAME_DOMAIN_RULE = [
  'self.lowerAscii() == oldSelf.lowerAscii()',
  "self.lowerAscii() == oldSelf.lowerAscii() + '.'",
  "self.lowerAscii() + '.' == oldSelf.lowerAscii()",
].join(' || ');

export const Zone = defineResource({
  apiVersion: `${GROUP}/v1`,
  kind: 'Zone',
  description: 'A DNS zone: declared here and kept so in Designate, or mirrored from there.',
  spec: z.object({
    domain: withRules(
      z.string().min(1).max(255).describe('Such as example.com. Only its case and its final dot can change.'),
      {
        rule: SAME_DOMAIN_RULE,
        message: 'is immutable; declare a new Zone instead',
      },
    ),
    email: z.string().optional().describe("The zone's contact. Designate needs one to create a zone."),
    ttl: z.int32().min(0).optional().describe('In seconds.'),
    description: z.string().max(160).optional(),
    type: z
      .enum(['PRIMARY', 'SECONDARY'])
      .default('PRIMARY')
      .describe('A SECONDARY zone copies its records from masters.'),
    masters: z.array(z.string().max(260)).max(32).optional().describe('For a SECONDARY zone: HOST or HOST:PORT.'),
    deletionPolicy: z
      .enum(['Delete', 'Retain'])
      .optional()
      .describe(
        'Unset: the zone is deleted only if this Zone created it, it has no records of others, and the delete is meant.',
      ),
  }),
  status: z.object({
    zoneId: z.string(),
    designate: z.string(),
    scope: z.string().describe('The project and endpoint that zoneId belongs to.'),
    domain: z.string().describe("The zone's name, as Designate spells it."),
    nameServers: z.array(z.string()).describe('The servers to name in the parent zone, or at the registrar.'),
    recordsChecked: z.string().describe("The zone's ID, serial and state when the poll last compared its RecordSets."),
    origin: z.enum(['Created', 'Adopted', 'Mirrored']),
    serial: z.int(),
    state: z.string().describe("The zone's status in Designate."),
    updates,
  }),
  columns: [
    { name: 'Domain', jsonPath: '.spec.domain' },
    { name: 'TTL', jsonPath: '.spec.ttl', type: 'integer' },
    { name: 'Origin', jsonPath: '.status.origin' },
    { name: 'Serial', jsonPath: '.status.serial', type: 'integer' },
    readyColumn,
    ageColumn,
  ],
});

export type DesignateObject = ObjectOf<typeof Designate>;
export type ZoneObject = ObjectOf<typeof Zone>;
export type ZoneStatus = NonNullable<ZoneObject['status']>;
