import { type Entry, NAMESPACE_NAME, webhookConfigurations } from '../admission/configurations.ts';
import { all, ifSet, includes, itemsIf, itemsOf, not, when } from './deferred.ts';
import { type InstallObject, labelsOf, type Layout } from './layout.ts';

/**
 * Gateways would register these by themselves. Printed, they keep objects from slipping in before the first gateway is
 * up, and they go when the install is deleted. They must be exactly what the gateways want, who then add only their CA.
 *
 * One with no entries is printed too. Otherwise a gateway of a release that has such a hook would create it, and it would
 * belong to no install: it would block an upgrade, and outlive a rollback or a removal.
 */
export function webhooks(layout: Layout): InstallObject[] {
  const { controllers, webhooks: install, values } = layout;
  if (!install) return [];
  const watched = values.watchNamespaces;
  const whenLimited = webhookConfigurations(controllers, { ...install, namespaces: itemsOf(watched) });
  return webhookConfigurations(controllers, install).map((everywhere, index) => {
    const limited = whenLimited[index]!;
    const entries = everywhere.webhooks.flatMap((entry): Entry[] => {
      const { namespaceSelector } = entry;
      const narrower = limited.webhooks.find(({ name }) => name === entry.name)?.namespaceSelector;
      if (narrower) return [{ ...entry, namespaceSelector: when(watched, narrower, namespaceSelector) }];
      // This entry is for one namespace, which a limited install may not be watching.
      return itemsIf(not(all(watched, not(includes(watched, namespaceSelector!.matchLabels![NAMESPACE_NAME]!)))), [
        entry,
      ]);
    });
    const { apiVersion, kind, metadata } = everywhere;
    const annotations = when(watched, limited.metadata.annotations, metadata.annotations);
    return {
      apiVersion,
      kind,
      metadata: { name: metadata.name, labels: labelsOf(layout), annotations },
      // The API server stores no empty list, so one would show as drift.
      webhooks: ifSet(entries),
    };
  });
}
