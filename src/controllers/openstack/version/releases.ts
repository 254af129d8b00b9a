// A version's status remembers every release that was ever on offer, so a newer operator can go on running an older one.
import { COMMUNITY_IMAGES, IMAGE_VARIABLES, type Settings } from '../settings.ts';
import { rememberedStatusOf } from './backup-record.ts';
import { CURRENT_RABBITMQ, UNKNOWN_RABBITMQ, versionInTag } from './rabbitmq-version.ts';
import type { Images, Version, VersionStatus } from './resource.ts';

const SERVICE_DEFAULTS = { glanceWsgi: 'true', glanceLocationAPI: 'false', manilaSharev1: 'true' };

/** The stored catalogue, with the release that this operator offers. */
export function catalogueOf(version: Version, settings: Settings): VersionStatus {
  const status = rememberedStatusOf(version);
  const available = settings.OPENSTACK_RELEASE_VERSION;
  const offered = Object.entries(IMAGE_VARIABLES).map(([image, variable]) => [image, settings[variable]]);
  const known = entryFor(available, status.containerImageVersionDefaults) ?? {};
  const images: Images = { ...COMMUNITY_IMAGES, ...imagesSetIn(known), ...imagesSetIn(Object.fromEntries(offered)) };

  // A known release keeps its stored defaults, even if it has none, unless the setting or the image's tag says better.
  const stated = settings.OPENSTACK_RABBITMQ_VERSION ?? versionInTag(images.rabbitmqImage);
  const rabbitmqVersion = images.rabbitmqImage === COMMUNITY_IMAGES.rabbitmqImage ? CURRENT_RABBITMQ : UNKNOWN_RABBITMQ;
  const defaults = known.rabbitmqImage
    ? entryFor(available, status.availableServiceDefaults)
    : { ...SERVICE_DEFAULTS, rabbitmqVersion };
  return {
    availableVersion: available,
    containerImageVersionDefaults: { ...status.containerImageVersionDefaults, [available]: images },
    availableServiceDefaults: {
      ...status.availableServiceDefaults,
      [available]: { ...defaults, ...(stated && { rabbitmqVersion: stated }) },
    },
  };
}

/** What the target release runs, or `undefined` if the catalogue lacks it. */
export function targetOf({ spec }: Version, catalogue: VersionStatus): VersionStatus | undefined {
  const { targetVersion, customContainerImages = {} } = spec;
  const defaults = entryFor(targetVersion, catalogue.containerImageVersionDefaults);
  return (
    defaults && {
      containerImages: { ...defaults, ...imagesSetIn(customContainerImages) },
      trackedCustomImages: { ...catalogue.trackedCustomImages, [targetVersion]: customContainerImages },
      serviceDefaults: entryFor(targetVersion, catalogue.availableServiceDefaults) ?? {},
    }
  );
}

export function imagesSetIn(images: Images): Images {
  return Object.fromEntries(Object.entries(images).filter(([, image]) => image));
}

/** Looks only at own properties, because the user chooses a release's name and it could be `constructor`. */
export function entryFor<Entry>(release: string, entries: Record<string, Entry> = {}): Entry | undefined {
  return Object.hasOwn(entries, release) ? entries[release] : undefined;
}
