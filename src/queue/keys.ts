/** The start of BullMQ's keys. It adds the controller's name. */
export function jobsPrefix(prefix: string): string {
  return `${prefix}:jobs`;
}

/** The start of the keys that the ledger script keeps for a controller. */
export function stateBase(prefix: string, controller: string): string {
  return `${prefix}:state:${controller}:`;
}

/** The lanes in which every key is due. In the third, `timers`, only some are. */
export const LANES = ['changes', 'backlog'];
