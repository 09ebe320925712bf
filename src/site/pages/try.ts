import type { SiteItem } from '../read-items.ts';
import { html, type Markup } from '../shared/html.ts';
import { TRY_PAGE, type TryInput, toTryInput } from '../shared/try-input.ts';
import { renderLayout, SCRIPT_FAILURE_NOTICE, type SiteContext } from './layout.ts';
import { renderExampleLink } from './triggers.ts';

type Field = [name: keyof TryInput, label: string];

const MODES: Record<string, [Field, ...Field[]]> = {
  Command: [['command', 'A command that the agent runs']],
  Prompt: [['prompt', 'What you ask the agent']],
  File: [
    ['path', 'The path of a file that the agent touches'],
    ['content', 'The text that it writes, if any'],
  ],
  Error: [['error', 'The output of a call that failed']],
  Finish: [
    ['edited', 'A file that the agent edited before it ended its turn'],
    ['ran', 'A command that succeeded after the edit, if any'],
  ],
};

const STATE_FIELDS: [...Field, choices?: string[]][] = [
  ['root', 'Project directory, for a full path'],
  ['home', 'Home directory, for a full path'],
  ['files', 'Files, one per line. For a file with text, write PATH: TEXT'],
  ['branch', 'Branch'],
  ['cwd', 'Working directory, from the project root'],
  ['dirty', 'Uncommitted changes', ['true', 'false']],
  ['os', 'Operating system', ['linux', 'macos', 'windows']],
];

function renderStateFields(): Markup {
  const inputs = STATE_FIELDS.map(([name, label, choices]) => {
    const options = choices?.map((choice) => html`<option>${choice}</option>`);
    return options
      ? html`<label>${label}<select name="${name}"><option value="">not known</option>${options}</select></label>`
      : html`<label>${label}<textarea name="${name}" rows="1" autocapitalize="off" spellcheck="false"></textarea></label>`;
  });
  return html`<details id="state"><summary>State of the project</summary>
<p>An empty directory field gets a default. Any other empty field is not known, which counts as matching for a guard.</p>${inputs}</details>`;
}

const MAX_SUGGESTIONS = 4;
const MAX_SUGGESTION_LENGTH = 60;

export function renderTryPage(site: SiteContext, items: readonly SiteItem[], dataDirectory: string): string {
  const examples = items
    .filter(({ item }) => item.status === 'active')
    .toSorted((a, b) => b.item.priority - a.item.priority)
    .flatMap(({ examples: { fires = [] } }) => fires.map(toTryInput))
    .filter((input) => Object.values(input).join().length <= MAX_SUGGESTION_LENGTH);
  const hasFinishRule = items.some(({ item }) => item.match.finish);
  const modes = Object.entries(MODES).filter(([mode]) => mode !== 'Finish' || hasFinishRule);
  const tabs = modes.map(
    ([mode], index) =>
      html`<label><input type="radio" name="mode" value="${mode}"${index === 0 && ' checked'}>${mode}</label>`,
  );
  const panels = modes.map(([mode, fields], index) => {
    const inputs = fields.map(
      ([name, label]) =>
        html`<label>${label}<textarea name="${name}" data-mode="${mode}" rows="2" autocapitalize="off" spellcheck="false"></textarea></label>`,
    );
    const modeExamples = examples.filter((input) => fields[0][0] in input);
    const step = Math.ceil(modeExamples.length / MAX_SUGGESTIONS);
    const links = modeExamples
      .filter((_, exampleIndex) => exampleIndex % step === 0)
      .map((input) => renderExampleLink(input, ''));
    return html`<div data-mode="${mode}"${index > 0 && ' hidden'}>${inputs}${links.length > 0 && html`<ul class="examples" aria-label="Examples">${links}</ul>`}</div>`;
  });
  return renderLayout(
    site,
    { path: TRY_PAGE, title: 'Try it', app: { script: 'try', data: dataDirectory } },
    html`<div class="narrow"><div class="heading"><h1>Try it</h1>
<p class="lead">See which lessons would fire, and why. What you type is only matched, here in your browser.</p></div>
<noscript><p>This page needs JavaScript. <code>lessons match</code> does the same in a terminal.</p></noscript>${SCRIPT_FAILURE_NOTICE}
<form id="try-form" class="panel requires-script"><fieldset class="modes" aria-label="Kind of input">${tabs}</fieldset>${panels}${renderStateFields()}</form>
<div aria-live="polite" id="summary"></div><div id="outcomes"></div></div>`,
  );
}
