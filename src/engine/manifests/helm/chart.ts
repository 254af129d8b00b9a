import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ConfigMap, StatefulSet } from '../../../model/resource/builtin.ts';
import { messageOf, SetupError } from '../../../model/resource/errors.ts';
import { PAUSES_CONFIG_MAP } from '../../../model/resource/ownership.ts';
import { toYaml } from '../../../toolkit/yaml.ts';
import { type InstallChoices, valuesOf } from '../choices.ts';
import { all, call, deferred, entry, expressionOf, is, not, textIf } from '../deferred.ts';
import { engineParts, extraParts } from '../install.ts';
import {
  type Identity,
  isSmall,
  type Layout,
  layoutWith,
  mistakesOf,
  nameOf,
  PORTS,
  refuseMistakes,
} from '../layout.ts';
import { crdTemplate } from './crds.ts';
import { templateOf } from './template.ts';
import { deferredValues, valuesFile, valuesSchema } from './values-files.ts';

const HEADER = '# Written by "evenkeel manifests", which overwrites it. Keep your own values in another file.\n';
/** Every template starts with these. */
const VARIABLES = `{{- $name := $.Values.fullnameOverride | default $.Release.Name }}
{{- $namespaces := $.Values.watchNamespaces | default list | uniq | sortAlpha }}
`;
/** A Service's name starts with a letter. A StatefulSet's has at most 52 characters, and ours end in `-sentinel`. */
const USABLE_NAME = '^[a-z]([-a-z0-9]{0,41}[a-z0-9])?$';
const MAX_REDIS_PREFIX_LENGTH = 64;

/** The files of a chart, by path. The choices become the defaults of its values, and `home` is its name. */
export async function chartOf(choices: InstallChoices, version: string): Promise<Record<string, string>> {
  const defaults = valuesOf(choices);
  const layout = chartLayout(choices);
  refuseMistakes({ ...layout, home: choices.home, values: defaults });
  const parts = { ...engineParts(layout), ...(await extraParts(layout)) };
  const chart = {
    apiVersion: 'v2',
    name: choices.home,
    description: `The controllers ${choices.controllers.map(({ name }) => name).join(', ')}, run by evenkeel`,
    type: 'application',
    version,
    kubeVersion: '>=1.29.0-0',
    appVersion: defaults.image.tag || undefined,
  };
  // A part with no objects has its file too, which overwrites that of an earlier chart.
  const templates = Object.entries(parts).map(([name, objects]) => [`${name}.yaml`, templateOf(objects)]);
  templates.push(['crds.yaml', crdTemplate(layout)], ['checks.yaml', checksOf(layout)], ['NOTES.txt', notesOf(layout)]);
  return {
    'Chart.yaml': HEADER + (await toYaml([chart])),
    'values.yaml': HEADER + (await valuesFile(defaults)),
    'values.schema.json': valuesSchema(),
    ...Object.fromEntries(templates.map(([file, text]) => [`templates/${file}`, VARIABLES + text!])),
  };
}

/** Refuses a folder that holds anything but an earlier chart of ours. */
export async function writeChart(folder: string, files: Readonly<Record<string, string>>): Promise<void> {
  try {
    const chart = join(folder, 'Chart.yaml');
    const isEmpty = !existsSync(folder) || (await readdir(folder)).every((name) => name.startsWith('.'));
    if (!isEmpty && !(existsSync(chart) && (await readFile(chart, 'utf8')).includes(HEADER.trimEnd()))) {
      throw new Error('it holds other files');
    }
    for (const [file, text] of Object.entries(files)) {
      await mkdir(dirname(join(folder, file)), { recursive: true });
      await writeFile(join(folder, file), text);
    }
  } catch (error) {
    throw new SetupError(
      `No chart can be written to ${folder}: ${messageOf(error)}. Give --out a new or empty folder.`,
    );
  }
}

function chartLayout(choices: InstallChoices): Layout {
  const values = deferredValues();
  const onOpenShift = deferred('($.Capabilities.APIVersions.Has "security.openshift.io/v1")');
  const openShift = call<boolean>('or', values.openShift, onOpenShift);
  return layoutWith(choices, { ...values, openShift, watchNamespaces: deferred('$namespaces') }, releaseIdentity());
}

function releaseIdentity(): Identity {
  const [home, name] = [deferred('$.Release.Namespace'), deferred('$name')];
  const instance = { 'app.kubernetes.io/instance': deferred('$.Release.Name') };
  const prefix = `${home}.${name}`;
  const shortened = `${call('trunc', MAX_REDIS_PREFIX_LENGTH - 8, prefix)}${call('trunc', 8, call('sha256sum', prefix))}`;
  return {
    home,
    name,
    selector: { 'app.kubernetes.io/name': deferred('$.Chart.Name'), ...instance },
    labels: { ...instance, 'app.kubernetes.io/managed-by': deferred('$.Release.Service') },
    credentialsSecret: `${name}-credentials`,
    redisPrefix: textIf(call('gt', call('len', prefix), MAX_REDIS_PREFIX_LENGTH), shortened, prefix),
    // A watched namespace, the release's own and `default` may turn out to be one and the same.
    roleName: (part, { namespace, watched }) =>
      [home, name, part, ...(watched ? ['watched'] : namespace === 'default' ? ['default'] : [])].join(':'),
  };
}

function checksOf(layout: Layout): string {
  const badName = {
    made: not(call('regexMatch', USABLE_NAME, layout.name)),
    problem:
      "The objects' names start with the release's, so it must begin with a letter, hold no dot, and have at most 43 characters.",
    values: 'Choose another, or set fullnameOverride.',
  };
  // Its runs would go on for their grace period, beside those of the new queue.
  const pod = nameOf('gateway', layout);
  const leavingSmall = {
    made: all(not(isSmall(layout)), call('lookup', StatefulSet.apiVersion, StatefulSet.kind, layout.home, pod)),
    problem: 'The pod of the small layout must end before another layout starts.',
    values: `First run: kubectl --namespace ${layout.home} delete statefulset ${pod} --cascade=foreground`,
  };
  // A pause is recorded under the Redis prefix, which for the YAML's install is the namespace.
  const { home } = layout;
  const pauses = call('lookup', ConfigMap.apiVersion, ConfigMap.kind, home, PAUSES_CONFIG_MAP);
  const hasOtherPrefix = not(is(call('toString', entry(layout.values.env, 'REDIS_PREFIX')), home));
  const resuming = layout.controllers.map(({ name }) => ({
    made: all(hasOtherPrefix, is(call('dig', 'data', `${home}.${name}`, '', pauses), 'true')),
    problem: `The controller ${name} was paused under the Redis prefix ${home}, and this release would resume it.`,
    values: `To keep it paused, set env.REDIS_PREFIX=${home}. To resume it, remove the key ${home}.${name} from the ConfigMap ${PAUSES_CONFIG_MAP}.`,
  }));
  return [badName, leavingSmall, ...resuming, ...mistakesOf(layout)]
    .filter(({ made }) => made)
    .map(
      ({ made, problem, values }) =>
        `{{- if ${expressionOf(made)} }}{{ fail ${expressionOf(`${problem} ${values}`)} }}{{ end }}\n`,
    )
    .join('');
}

function notesOf(layout: Layout): string {
  const kubectl = `kubectl --namespace ${layout.home}`;
  const lines = [
    `${kubectl} get secret ${layout.credentialsSecret} -o jsonpath='{.data.EVENKEEL_TOKEN}' | base64 --decode`,
    `${kubectl} port-forward service/${nameOf('gateway', layout)} ${PORTS.http}`,
  ];
  const commands = lines.map((line) => `  {{ ${expressionOf(line)} }}\n`).join('');
  return `To open the dashboard at http://127.0.0.1:${PORTS.http}, get its token and forward the port:\n\n${commands}`;
}
