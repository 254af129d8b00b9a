import { type Entry, NAMESPACE_NAME, webhookConfigurations } from '../admission/configurations.ts';
import { all, includes, itemsIf, itemsOf, not, when } from './deferred.ts';
import { type InstallObject, labelsOf, type Layout } from './layout.ts';

/**
 * Gateways would register these by themselves. Printed, they keep objects from slipping in before the first gateway is
 * up, and they go when the install is deleted. They must be exactly what the gateways want, who then add only their CA.
 */
export function webhooks(layout: Layout): InstallObject[] {
  const { controllers, webhooks: install, values } = layout;
  if (!install) return [];
  const watched = values.watchNamespaces;
  const whenLimited = webhookConfigurations(controllers, { ...install, namespaces: itemsOf(watched) });
  return webhookConfigurations(controllers, install).flatMap((everywhere, index) => {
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
    const configuration = {
      apiVersion,
      kind,
      metadata: { name: metadata.name, labels: labelsOf(layout), annotations },
    };
    return entries.length > 0 ? [{ ...configuration, webhooks: entries }] : [];
  });
}
