import { findMisspelledSettings, getSetting, listSettings, setSetting } from '../../api/settings.ts';
import { LessonsError } from '../../format/errors.ts';
import type { Setting } from '../../home/settings.ts';
import { defineCommand, EXIT } from '../command.ts';
import { declareFlag } from '../options.ts';
import type { Output } from '../output.ts';

export default defineCommand({
  argumentRange: [0, 3],
  options: {
    project: declareFlag("With set: lower a budget or `capture` in the project's lessons.json"),
  },
  examples: [
    ['lessons config', 'Every setting and where its value comes from'],
    ['lessons config explain minPriority', 'What a setting does'],
    ['lessons config set maxLessonsPerInjection 2', 'It applies from the next call'],
  ],
  async run({ words: [subcommand = 'get', name, value], project }, out) {
    for (const { file, key, meant } of await findMisspelledSettings())
      out.note(['yellow', 'ignored: '], `"${key}" in ${file}. Did you mean ${meant}?`);
    if (subcommand === 'set' && name && value !== undefined) {
      const setting = await setSetting(name, value, { project });
      out.result(setting, () => printValues([setting], out));
      return EXIT.done;
    }
    if ((subcommand !== 'get' && subcommand !== 'explain') || value !== undefined) {
      throw new LessonsError('usage', 'Use `lessons config get [NAME]`, `set NAME VALUE` or `explain [NAME]`');
    }
    const settings = name ? [await getSetting(name)] : await listSettings();
    const [first] = settings as [Setting];
    if (subcommand === 'explain') out.result(name ? first : settings, () => printExplanations(settings, out));
    else if (name) out.result(first.value, () => out.line(String(first.value)));
    else
      out.result(Object.fromEntries(settings.map((setting) => [setting.name, setting.value])), () =>
        printValues(settings, out),
      );
  },
});

function printValues(settings: Setting[], out: Output): void {
  out.table(
    settings.map(({ name, value, from, variable }) => [
      name,
      JSON.stringify(value),
      ['dim', from === 'environment' ? variable : from],
    ]),
  );
}

function printExplanations(settings: Setting[], out: Output): void {
  for (const setting of settings) {
    out.line(['bold', setting.name], ` = ${JSON.stringify(setting.value)} `, ['dim', `(${setting.from})`]);
    out.line(`  ${setting.description}`);
    out.line(['dim', `  Default: ${JSON.stringify(setting.default)}. Variable: ${setting.variable}.`]);
  }
}
